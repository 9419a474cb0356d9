"""Archiving an agent's prompt history, each session's lines apart so that they can go with it."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection
from hashlib import sha256

from journal import clock, decoding
from journal.agents.base import Agent
from journal.agents.capabilities import HistoryLine, PromptHistory
from journal.agents.common import disk, jsonl
from journal.ingest import forgotten_history
from journal.ingest.exclusion import Exclusions
from journal.model.kinds import FileRole, ProblemKind
from journal.model.sessions import SessionRef
from journal.model.sources import FileKey, Snapshot, Unit
from journal.store import archive, archive_repair, known_sources, problems, sightings, staleness
from journal.store.archive_writer import ArchiveWriter
from journal.store.known_sources import HistoryBookmark
from journal.store.transactions import Attempt
from journal.text import without_surrogates

# The file is read on from where it stopped if this much before that point is unchanged.
_CHECKED_BYTES = 64 * 1024
_BUFFER_BYTES = 16 * 2**20


def archive_new_lines(
    db: sqlite3.Connection, exclusions: Exclusions, machine_id: str, agent: Agent, path: str
) -> Exception | None:
    """Return the error that kept any line out. One session's failure does not stop the others."""
    history = agent.prompt_history()
    assert history
    failures: dict[str, Exception] = {}
    while True:
        job = _HistoryArchiver(db, exclusions, machine_id, agent, history, path, failures.keys())
        with Attempt(db) as attempt:
            job.run()
        if attempt.error is None:
            return next(iter(failures.values()), None)
        if job.storing is None:
            return attempt.error
        if archive_repair.find_damage(db, archive.of_file(db, job.storing)):
            # From its start, the file gives that session's lines again as they were.
            known_sources.reset_history_bookmarks(db)
            staleness.on_file_changed(db, job.storing)
        else:
            failures[job.storing.session.id] = attempt.error


class _HistoryArchiver:
    def __init__(
        self,
        db: sqlite3.Connection,
        exclusions: Exclusions,
        machine_id: str,
        agent: Agent,
        history: PromptHistory,
        path: str,
        skipped_ids: Collection[str],
    ) -> None:
        self._db = db
        self._exclusions = exclusions
        self._machine_id = machine_id
        self._launch_dirs = agent.launch_dirs
        self._history = history
        self._path = path
        self._stored_path = without_surrogates(path)
        self._skipped_ids = skipped_ids
        self._buffer: dict[SessionRef, list[HistoryLine]] = defaultdict(list)
        self.storing: FileKey | None = None  # whose lines are being stored at this moment

    def run(self) -> None:
        db, machine_id = self._db, self._machine_id
        with disk.snapshot_of_file(self._path) as file:
            before = known_sources.history_bookmark(db, machine_id, self._stored_path)
            is_unchanged = _digest_before(file, before.offset) == before.sha256
            offset = self._read(file, before.offset if is_unchanged else 0)
            bookmark = HistoryBookmark(offset, file.signature, _digest_before(file, offset))
        # The next run must meet again the lines that this one skipped.
        if not self._skipped_ids:
            known_sources.save_history_bookmark(db, machine_id, self._stored_path, bookmark)

    def _read(self, file: Snapshot, offset: int) -> int:
        """Return the offset in the file that the next run can start from."""
        flushed_to = offset
        pieces = decoding.as_utf8(file.stream, offset)
        for line, size, is_whole in jsonl.split_lines(pieces):
            if line is None:
                self._report(f"a line {jsonl.TOO_LONG}, which is not archived")
            for part in self._history.split(line, is_whole) if line else ():
                self._buffer[part.session].append(part)
                if part.record is None:
                    self._report(
                        "lines that journal does not understand: archived, but not searched"
                    )
            if is_whole:
                offset += size
            if offset - flushed_to > _BUFFER_BYTES:
                self._flush()
                flushed_to = offset
        self._flush()
        return offset if decoding.is_utf8(file.read(0, 4)) else 0

    def _report(self, what: str) -> None:
        path = self._stored_path
        problems.add(self._db, ProblemKind.UNKNOWN_SHAPE, path, f"{path} has {what}.")

    def _flush(self) -> None:
        for session, lines in self._buffer.items():
            if session.id not in self._skipped_ids:
                self.storing = FileKey(session, FileRole.HISTORY, self._history.FILE_NAME)
                self._store(self.storing, lines)
        self.storing = None
        self._buffer.clear()

    def _store(self, key: FileKey, lines: list[HistoryLine]) -> None:
        db, session = self._db, key.session
        cwds = [cwd for line in lines for cwd in line.cwds]
        if self._exclusions.is_forgotten(session) or self._exclusions.is_excluded(session, cwds):
            return
        data = b"\n".join(line.data for line in lines)
        if not (kept := forgotten_history.remaining_lines(db, session, data)):
            return
        times = (line.record.timestamp for line in lines if line.record)
        if ArchiveWriter(db).add_lines(key, kept, max(filter(None, times), default=clock.now())):
            staleness.on_file_changed(db, key)
        launch_dir = self._launch_dirs.encode(cwds[0]) if cwds else "unknown"
        # These lines are no file of their own, so a scan must never wait for them.
        unit = Unit(self._path, *key, signature=sightings.GONE, launch_dir=launch_dir)
        sightings.record(db, self._machine_id, unit)


def _digest_before(file: Snapshot, offset: int) -> bytes:
    start = max(offset - _CHECKED_BYTES, 0)
    return sha256(file.read(start, offset - start)).digest()
