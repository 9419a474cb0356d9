"""Erasing the summaries of a forgotten session, which often lie in other sessions' files."""

import sqlite3
from hashlib import sha256

from journal.store import archive, derivations, erasure, state
from journal.store.archiver import Archiver
from journal.store.rows import RowWriter
from journal.transcript import lines, reader
from journal.transcript.events import Record, Summary


def erase_forgotten(db: sqlite3.Connection, writer: RowWriter) -> bool:
    """Blank each such line in the archive. Returns whether that left sessions to derive again."""
    holders = erasure.holders_of_forgotten_summaries(db)
    for session_id in holders:
        for file in archive.of_session(db, session_id):
            if file.role == "transcript":
                _list_erasures(db, file)
        Archiver(db).erase_lines(session_id)
    erased = {id_: derivations.start(db, id_).number for id_ in holders if erasure.has_any(db, id_)}
    if erased:
        writer.clear(erased)
        derivations.mark_stale(db, erased)
        state.put(db, state.SCRUB_OWED)
    return bool(erased)


def _list_erasures(db: sqlite3.Connection, file: archive.Generation) -> None:
    offset = 0
    for line, size, _ in lines.split_lines(archive.stream(db, file)):
        if line and b"leafUuid" in line:
            # Where records run together on one line, the others stay.
            for start, end in lines.spans(line):
                if owner := _forgotten_subject(db, line[start:end]):
                    digest = sha256(line[start:end]).digest()
                    erasure.add_erasure(
                        db, file.session_id, offset + start, end - start, digest, owner
                    )
        offset += size


def _forgotten_subject(db: sqlite3.Connection, data: bytes) -> str | None:
    for record in reader.read([data]):
        for event in record.events if isinstance(record, Record) else ():
            if isinstance(event, Summary):
                return erasure.forgotten_owner(db, event.leaf_key)
    return None
