"""Archiving `history.jsonl`, each session's lines apart so that they can be forgotten with it."""

import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO, NamedTuple

from journal import clock
from journal.agents.claude_code import layout, sidecars
from journal.agents.claude_code.layout import Placement
from journal.agents.common import jsonl
from journal.ingest.archiving import chunks_from, open_regular
from journal.ingest.exclusion import Gate
from journal.ingest.scan import signature
from journal.model.events import Record, Text
from journal.model.keys import key_of
from journal.store import (
    archive,
    archive_repair,
    database,
    derivations,
    erasure,
    journal_state,
    observations,
    problems,
)
from journal.store.archive_writer import ArchiveWriter, content_of, reader
from journal.store.observations import HistoryBookmark
from journal.store.problems import Problem
from journal.text import without_surrogates

# The file is read on from where it stopped if this much before that point is unchanged.
_CHECKED_BYTES = 64 * 1024
_HELD_BYTES = 16 * 2**20
# A line that is not understood is taken to be a prompt's if a string in it starts with this much.
_PROMPT_START_CHARS = 24


def prompt_key(timestamp: str, scope: str, text: str, hours_on: int = 0) -> int:
    """Knows a forgotten session's prompt in a line of history that is not under its id.

    `scope` is the session that the line names, else its encoded folder, else empty.
    """
    hour = int(datetime.fromisoformat(timestamp).timestamp()) // 3600 + hours_on
    return key_of(f"{hour} {scope.lower()} {text}")


def _forgotten_owner(db: sqlite3.Connection, record: Record) -> str | None:
    scope = record.session_id or ""
    if scope.startswith(layout.UNNAMED_HISTORY_PREFIX):
        scope = layout.encode(record.cwd or "")
    keys = (
        prompt_key(record.timestamp, scope, event.text, hours_on)
        for event in record.events
        if isinstance(event, Text) and record.timestamp
        for hours_on in (-1, 0, 1)
    )
    return next(filter(None, (erasure.forgotten_owner(db, key) for key in keys)), None)


def without_forgotten(db: sqlite3.Connection, data: bytes) -> list[bytes]:
    """The lines of an archived share of the history, less those of forgotten sessions."""

    def is_forgotten(line: bytes) -> bool:
        if found := sidecars.history_records(line):
            return any(_forgotten_owner(db, record) for _, record in found)
        return erasure.forgotten_owner(db, key_of(line)) is not None

    held = list(filter(None, data.split(b"\n")))
    return [line for line in held if not is_forgotten(line)] if erasure.has_keys(db) else held


def unknown_line_keys(db: sqlite3.Connection, session_id: str, prompts: list[str]) -> list[int]:
    """Of the lines that are not understood, those that have this id or start one of its prompts."""
    starts = (
        json.dumps(text[:_PROMPT_START_CHARS], ensure_ascii=is_escaped).removesuffix('"')
        for text in filter(None, prompts)
        for is_escaped in (True, False)
    )
    signs = {sign.encode() for sign in (f'"{session_id}"', *starts)}
    return [
        key_of(line)
        for file in archive.sound(archive.of_sessions_starting(db, layout.UNKNOWN_HISTORY_PREFIX))
        for line in archive.whole(db, file).split(b"\n")
        if any(sign in line for sign in signs)
    ]


def erase_forgotten(db: sqlite3.Connection) -> None:
    """Take forgotten sessions' lines out of the shares that are under other ids."""
    for session_id in {
        file.session_id for file in archive.everything(db) if file.role == "history"
    }:
        contents = {}
        for file in archive.sound(archive.of_role(db, session_id, "history")):
            data = b"".join(line + b"\n" for line in without_forgotten(db, archive.whole(db, file)))
            contents[file] = content_of(file, len(data), reader(data))
        if any(content.size < file.size for file, content in contents.items()):
            archive_repair.replace(db, contents)
            archive_repair.delete_retired(db, session_id)
            journal_state.put(db, journal_state.SCRUB_OWED)


def read(db: sqlite3.Connection, gate: Gate, machine_id: str, path: Path) -> Exception | None:
    """Archive what is new in the file, and commit. Returns what kept any of it out."""
    database.commit_so_far(db)
    passed_over: dict[str, Exception] = {}
    while True:
        job = _Archiver(db, gate, machine_id, path, passed_over.keys())
        try:
            job.run()
            database.commit_so_far(db)
            return next(iter(passed_over.values()), None)
        except Exception as error:
            database.start_over(db, error)
            if job.session_id is None:
                return error
            if archive_repair.find_damage(db, archive.of_role(db, job.session_id, "history")):
                # From its start, the file gives that session's share again as it was.
                observations.reread_history(db)
                derivations.mark_stale(db, [job.session_id])
                database.commit_so_far(db)
            else:
                passed_over[job.session_id] = error


class _Line(NamedTuple):
    data: bytes
    timestamp: str | None
    cwds: list[str]


class _Archiver:
    def __init__(
        self,
        db: sqlite3.Connection,
        gate: Gate,
        machine_id: str,
        path: Path,
        passed_over: Collection[str],
    ) -> None:
        self._db = db
        self._gate = gate
        self._machine_id = machine_id
        self._file_path = str(path)
        self._path = without_surrogates(str(path))
        self._passed_over = passed_over
        self._held: dict[str, list[_Line]] = defaultdict(list)
        self.session_id: str | None = None  # whose lines are being stored

    def run(self) -> None:
        with open_regular(self._file_path) as file:
            status = os.fstat(file.fileno())
            before = observations.history_bookmark(self._db, self._machine_id, self._path)
            start = before.offset if _digest(file, before.offset) == before.sha256 else 0
            offset = self._read(file, start)
            bookmark = HistoryBookmark(offset, signature(status), _digest(file, offset))
        # The next run must meet again the lines that this one passed over.
        if not self._passed_over:
            observations.save_history_bookmark(self._db, self._machine_id, self._path, bookmark)

    def _read(self, file: BinaryIO, offset: int) -> int:
        def read(start: int, size: int) -> bytes:
            file.seek(start)
            return file.read(size)

        is_utf16 = jsonl.is_utf16(read(0, 2))
        chunks = jsonl.from_utf16(chunks_from(read, 0)) if is_utf16 else chunks_from(read, offset)
        stored_to = offset
        for data, size, is_whole in jsonl.split_lines(chunks):
            if data is None:
                self._report(f"a line {jsonl.TOO_LONG}, which is not archived")
            else:
                self._hold(data, is_whole)
            offset += size if is_whole else 0
            if offset - stored_to > _HELD_BYTES:
                self._store()
                stored_to = offset
        self._store()
        return 0 if is_utf16 else offset

    def _hold(self, data: bytes, is_whole: bool) -> None:
        found = sidecars.history_records(data)
        for line, record in found:
            cwds = [record.cwd] if record.cwd else []
            self._held[record.session_id or ""].append(_Line(line, record.timestamp, cwds))
        if is_whole and (unknown := sidecars.unknown_history(data, (line for line, _ in found))):
            self._held[unknown.session_id].append(_Line(unknown.data, None, unknown.cwds))
            self._report("lines that journal does not understand: archived, but not searched")

    def _report(self, what: str) -> None:
        problems.add(self._db, Problem("unknown_shape", self._path, 0, f"{self._path} has {what}."))

    def _store(self) -> None:
        for session_id, entries in self._held.items():
            if session_id not in self._passed_over:
                self.session_id = session_id
                self._store_share(session_id, entries)
        self.session_id = None
        self._held.clear()

    def _store_share(self, session_id: str, entries: list[_Line]) -> None:
        db, cwds = self._db, [cwd for entry in entries for cwd in entry.cwds]
        if self._gate.is_forgotten(session_id) or self._gate.is_excluded(session_id, cwds):
            return
        if not (kept := without_forgotten(db, b"\n".join(entry.data for entry in entries))):
            return
        last = max(filter(None, (entry.timestamp for entry in entries)), default=clock.now())
        if ArchiveWriter(db).add_lines(session_id, layout.HISTORY_FILE, kept, last):
            derivations.mark_stale(db, [session_id])
        launch_dir = layout.encode(cwds[0]) if cwds else "unknown"
        place = Placement(session_id, "history", layout.HISTORY_FILE, launch_dir)
        observations.saw(db, self._machine_id, self._path, place, observations.GONE)


def _digest(file: BinaryIO, offset: int) -> bytes:
    start = max(offset - _CHECKED_BYTES, 0)
    file.seek(start)
    return sha256(file.read(offset - start)).digest()
