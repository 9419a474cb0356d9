"""Archiving `history.jsonl`, each session's lines apart so that they can be forgotten with it."""

import os
import sqlite3
from collections import defaultdict
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO

from journal import clock
from journal.ingest.archiving import chunks_from, open_regular
from journal.ingest.discover import signature
from journal.ingest.exclusion import Gate
from journal.store import derivations, erasure, observations, problems
from journal.store.archiver import Archiver
from journal.store.observations import HistoryBookmark
from journal.text import without_surrogates
from journal.transcript import layout, lines, sidecars
from journal.transcript.events import Record, Text, key_of
from journal.transcript.layout import Placement

# The file is read on from where it stopped if this much before that point is unchanged.
_CHECKED_BYTES = 64 * 1024
_HELD_BYTES = 16 * 2**20


def prompt_key(timestamp: str, scope: str, text: str, hours_on: int = 0) -> int:
    """Knows a forgotten session's prompt in a line of history that is not under its id.

    `scope` is the session that the line names, else its encoded folder, else empty.
    """
    hour = int(datetime.fromisoformat(timestamp).timestamp()) // 3600 + hours_on
    return key_of(f"{hour} {scope.lower()} {text}")


def forgotten_owner(db: sqlite3.Connection, record: Record) -> str | None:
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


class HistoryArchiver:
    def __init__(self, db: sqlite3.Connection, gate: Gate, machine_id: str, path: Path) -> None:
        self._db = db
        self._gate = gate
        self._machine_id = machine_id
        self._file_path = str(path)
        self._path = without_surrogates(str(path))
        self._held: dict[str, list[tuple[bytes, Record]]] = defaultdict(list)

    def run(self) -> None:
        with open_regular(self._file_path) as file:
            status = os.fstat(file.fileno())
            before = observations.history_bookmark(self._db, self._machine_id, self._path)
            start = before.offset if _digest(file, before.offset) == before.sha256 else 0
            offset = self._read(file, start)
            bookmark = HistoryBookmark(offset, signature(status), _digest(file, offset))
        observations.save_history_bookmark(self._db, self._machine_id, self._path, bookmark)

    def _read(self, file: BinaryIO, offset: int) -> int:
        def read(start: int, size: int) -> bytes:
            file.seek(start)
            return file.read(size)

        is_utf16 = lines.is_utf16(read(0, 2))
        chunks = lines.from_utf16(chunks_from(read, 0)) if is_utf16 else chunks_from(read, offset)
        stored_to = offset
        for data, size, is_whole in lines.split_lines(chunks):
            found = sidecars.history_records(data or b"")
            for line, record in found:
                self._held[record.session_id or ""].append((line, record))
            if is_whole and not found and (data is None or data.strip()):
                problems.note_shape(self._db, self._path, f"{self._path} has lines")
            offset += size if is_whole else 0
            if offset - stored_to > _HELD_BYTES:
                self._store()
                stored_to = offset
        self._store()
        return 0 if is_utf16 else offset

    def _store(self) -> None:
        db, archiver = self._db, Archiver(self._db)
        for session_id, entries in self._held.items():
            cwds = [record.cwd for _, record in entries if record.cwd]
            if self._gate.is_forgotten(session_id) or self._gate.is_excluded(session_id, cwds):
                continue
            kept = [line for line, record in entries if not forgotten_owner(db, record)]
            if not kept:
                continue
            last = max(record.timestamp or clock.now() for _, record in entries)
            if archiver.add_lines(session_id, layout.HISTORY_FILE, kept, last):
                derivations.mark_stale(db, [session_id])
            launch_dir = layout.encode(cwds[0]) if cwds else "unknown"
            place = Placement(session_id, "history", layout.HISTORY_FILE, launch_dir)
            observations.saw(db, self._machine_id, self._path, place, observations.GONE)
        self._held.clear()


def _digest(file: BinaryIO, offset: int) -> bytes:
    start = max(offset - _CHECKED_BYTES, 0)
    file.seek(start)
    return sha256(file.read(offset - start)).digest()
