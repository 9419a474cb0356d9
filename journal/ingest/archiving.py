"""Copying changed files into the archive."""

import os
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from journal import clock
from journal.agents.claude_code import layout, reader
from journal.agents.claude_code.layout import Placement
from journal.agents.common import jsonl
from journal.ingest.exclusion import Gate
from journal.ingest.scan import Found, signature
from journal.model.events import Record, Relocation
from journal.progress import Progress
from journal.store import (
    archive,
    archive_repair,
    database,
    derivations,
    observations,
    problems,
    sqlite_errors,
)
from journal.store.archive import DamagedArchiveError
from journal.store.archive_chunks import CHUNK_BYTES
from journal.store.archive_writer import ArchiveWriter, Content, Read
from journal.text import without_surrogates

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

COMMIT_BYTES = 128 * 2**20


class Counts(NamedTuple):
    files_read: int = 0
    bytes_read: int = 0
    files_excluded: int = 0


class FileArchiver:
    """Works inside the caller's transaction, and commits.

    Files share transactions. When one of those goes wrong, each of its files gets its own.
    """

    def __init__(self, db: sqlite3.Connection, gate: Gate, machine_id: str) -> None:
        self._db = db
        self._archiver = ArchiveWriter(db)
        self._gate = gate
        self._machine_id = machine_id
        self._marks_stale = True
        self.counts = Counts()
        self.families: set[str] = set()
        self.unreadable: set[str] = set()
        self.is_blocked = False  # by a damaged page, for some file

    def run(
        self, files: list[Found], progress: Progress, threads: "ThreadPoolExecutor | None" = None
    ) -> None:
        progress.start("Archiving", sum(file.size for file in files))
        database.commit_so_far(self._db)
        if self._gate.excludes_anything:
            # A family is kept out as a whole, so each member is tested before any is archived.
            files = [file for file in files if self._is_tested(file)]
            database.commit_so_far(self._db)
        for group in _groups(files):
            if self._failure_of(group, progress, threads):
                for file in group:
                    self._alone(file)

    def _is_tested(self, found: Found) -> bool:
        try:
            self._attempt(found, only_test=True)
        except Exception as error:
            database.start_over(self._db, error)
            self._give_up(found, error)
            return False
        return True

    def _failure_of(
        self, group: list[Found], progress: Progress, threads: "ThreadPoolExecutor | None" = None
    ) -> Exception | None:
        """Archive these and commit, or else leave all as it was and return why."""
        counts, self._archiver = self.counts, ArchiveWriter(self._db, threads)
        try:
            for file in group:
                self._attempt(file)
                progress.advance(file.size)
            self._archiver.flush()
            database.commit_so_far(self._db)
        except Exception as error:
            database.start_over(self._db, error)
            self.counts = counts
            return error.with_traceback(None)
        return None

    def _alone(self, found: Found) -> None:
        db = self._db
        while error := self._failure_of([found], Progress()):
            if isinstance(error, DamagedArchiveError) and archive_repair.find_damage(
                db, archive.of_file(db, *error.file.identity)
            ):
                continue
            if not (sqlite_errors.is_damage(error) and self._marks_stale):
                self._give_up(found, error)
                break
            # The fault may lie in a derived table. A repair derives every session again anyway.
            self._marks_stale = False
            problems.add_damaged_database(db, f"{found.path} cannot be indexed")
            database.commit_so_far(db)
        self._marks_stale = True

    def _give_up(self, found: Found, error: Exception) -> None:
        if sqlite_errors.is_damage(error):
            self.is_blocked = True
            problems.add_damaged_database(self._db, f"{found.path} cannot be added to it")
        else:
            self._note_unreadable(found, error)
        database.commit_so_far(self._db)

    def _note_unreadable(self, found: Found, error: Exception) -> None:
        self.unreadable.add(without_surrogates(found.path))
        problems.add_unreadable(self._db, found.path, sqlite_errors.reason(error))

    def _attempt(self, found: Found, only_test: bool = False) -> None:
        if self._gate.is_forgotten(found.place.session_id):
            return
        try:
            with open_regular(found.path) as file:
                self._archive(found, file, only_test)
        except FileNotFoundError:
            pass
        except OSError as error:
            self._note_unreadable(found, error)

    def _archive(self, found: Found, file: BinaryIO, only_test: bool) -> None:
        db, path = self._db, without_surrogates(found.path)
        status = os.fstat(file.fileno())
        # What has come since the scan was not tested against `exclude`. It waits for the next run.
        size = min(status.st_size, found.size) if self._gate.excludes_anything else status.st_size
        state = signature(status) if size == status.st_size else observations.UNSURE

        def read(start: int, length: int) -> bytes:
            file.seek(start)
            return file.read(max(min(length, size - start), 0))

        place = _with_parent(found.place, read)
        if place is None or self._gate.is_forgotten(place.session_id):
            return
        before = observations.last_sighting(db, self._machine_id, path, place.session_id)
        is_same_file = before and before.signature.startswith(f"{status.st_ino} ")
        if only_test:
            if place.role == "transcript":
                grew = before and is_same_file and before.size < size
                start = max(before.size - CHUNK_BYTES, 0) if before and grew else 0
                self._gate.is_excluded(place.session_id, _directories(read, start))
            return
        if self._gate.is_excluded(place.session_id):
            observations.saw_excluded(db, self._machine_id, path, place, state)
            self.counts = self.counts._replace(files_excluded=self.counts.files_excluded + 1)
            return
        is_suspect = place.role == "transcript" and self._gate.may_match_folder(place.launch_dir)
        if is_suspect and not any(_directories(read, 0)):
            # It waits until a record says where it works.
            return
        if self._marks_stale:
            derivations.mark_file_changed(db, place.session_id, place.role, place.name)
        content = Content(*place[:3], size, clock.from_epoch(status.st_mtime), read)
        added = self._archiver.add(content, before.file_id if before and is_same_file else None)
        observations.saw(db, self._machine_id, path, place, state, size, added.file_id)
        files_read, bytes_read, files_excluded = self.counts
        self.counts = Counts(files_read + 1, bytes_read + added.new_bytes, files_excluded)
        self.families.add(layout.family_of(place.session_id))


def _groups(files: list[Found]) -> Iterator[list[Found]]:
    group, size = [], 0
    for file in files:
        group.append(file)
        size += file.size
        if size >= COMMIT_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


@contextmanager
def open_regular(path: str) -> Iterator[BinaryIO]:
    """Never waits, even if a named pipe has taken the file's place since it was listed."""
    flags = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
    with open(os.open(path, flags), "rb") as file:
        if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            raise FileNotFoundError(path)
        yield file


def chunks_from(read: Read, start: int) -> Iterator[bytes]:
    while chunk := read(start, CHUNK_BYTES):
        yield chunk
        start += len(chunk)


def _records(read: Read, start: int = 0) -> Iterator[Record]:
    is_utf16 = jsonl.is_utf16(read(0, 2))
    chunks = jsonl.from_utf16(chunks_from(read, 0)) if is_utf16 else chunks_from(read, start)
    return (item for item in reader.read(chunks) if isinstance(item, Record))


def _directories(read: Read, start: int) -> Iterator[str]:
    for record in _records(read, start):
        if record.cwd:
            yield record.cwd
        yield from (event.cwd for event in record.events if isinstance(event, Relocation))


def _with_parent(place: Placement, read: Read) -> Placement | None:
    """In the old layout only a subagent's records name its parent. None until it has one."""
    if layout.kind_of(place.session_id) == "main" or layout.parent_of(place.session_id):
        return place
    first = next((record for record in _records(read) if record.uuid or record.session_id), None)
    if first is None:
        return None
    if first.session_id is None or first.session_id == place.session_id:
        return place
    return place._replace(session_id=layout.subagent_id(place.session_id, first.session_id))
