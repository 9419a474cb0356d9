"""Erasing the summaries of a forgotten session, which often lie in other sessions' files."""

import sqlite3
from hashlib import sha256

from journal.agents.claude_code import reader
from journal.agents.common import jsonl
from journal.ingest.healing import Healer
from journal.model.events import Record, Summary
from journal.store import (
    archive,
    archive_repair,
    database,
    derivations,
    erasure,
    journal_state,
    problems,
    sqlite_errors,
)
from journal.store.archive_writer import copy_of
from journal.store.problems import Problem


def erase_forgotten(db: sqlite3.Connection, healer: Healer) -> bool:
    """Blank each such line in the archive. Returns whether that left sessions to derive again."""
    erased = False
    for session_id in erasure.holders_of_forgotten_summaries(db):
        try:
            erased |= _erase_in(db, session_id, healer)
            problems.drop(db, "unscrubbed", session_id)
        except Exception as error:
            database.start_over(db, error)
            message = (
                f"Session {session_id} still holds a summary of a forgotten session: "
                f"{sqlite_errors.reason(error)}."
            )
            problems.add(db, Problem("unscrubbed", session_id, 0, message))
        database.commit_so_far(db)
    return erased


def _erase_in(db: sqlite3.Connection, session_id: str, healer: Healer) -> bool:
    # Nothing can be blanked in a damaged frame, so what cannot be mended has to go.
    healer.check(archive.of_role(db, session_id, "transcript"))
    healer.accept_losses(archive.of_role(db, session_id, "transcript"))
    files = archive.of_role(db, session_id, "transcript")
    for file in files:
        _list_erasures(db, file)
    is_gone = any(file.is_incomplete for file in files)
    if not (erasure.has_any(db, session_id) or is_gone):
        return False
    # The archiver blanks what is listed in all that it is given.
    archive_repair.replace(db, {file: copy_of(db, file) for file in files})
    archive_repair.delete_retired(db, session_id)
    erasure.drop_forgotten_summaries(db, session_id)
    derivations.read_again(db, [session_id])
    journal_state.put(db, journal_state.SCRUB_OWED)
    return True


def _list_erasures(db: sqlite3.Connection, file: archive.Generation) -> None:
    offset = 0
    for line, size, _ in jsonl.split_lines(archive.stream(db, file)):
        if line and b"leafUuid" in line:
            # Where records run together on one line, the others stay.
            for start, end in jsonl.spans(line):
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
