"""Erasing the summaries of a forgotten session, which often lie in other sessions' transcripts."""

import sqlite3
from hashlib import sha256

from journal.agents import registry
from journal.agents.base import Agent
from journal.agents.common import jsonl, run_reader
from journal.ingest.healing import Healer
from journal.model.events import Summary
from journal.model.kinds import FileRole, ProblemKind
from journal.store import archive, archive_repair, erasure, problems, sqlite_errors, staleness
from journal.store.archive import Generation
from journal.store.transactions import Attempt


def erase_from_archive(db: sqlite3.Connection, healer: Healer) -> bool:
    """Blank each out. Return whether that left sessions to derive again."""
    has_erased = False
    for session_id in erasure.holders_of_forgotten_summaries(db):
        with Attempt(db) as attempt:
            has_erased |= _erase_in(db, session_id, healer)
            problems.clear(db, ProblemKind.UNSCRUBBED, session_id)
        if attempt.error:
            message = (
                f"Session {session_id} still holds a summary of a forgotten session: "
                f"{sqlite_errors.reason(attempt.error)}."
            )
            problems.add(db, ProblemKind.UNSCRUBBED, session_id, message)
    return has_erased


def _erase_in(db: sqlite3.Connection, session_id: str, healer: Healer) -> bool:
    def transcripts() -> list[Generation]:
        return archive.of_role(db, session_id, FileRole.TRANSCRIPT)

    # Nothing can be blanked in a damaged frame, so what cannot be repaired has to go.
    healer.check(transcripts())
    healer.accept_losses(transcripts())
    files = transcripts()
    for file in files:
        _record_erasures(db, file)
    if not (erasure.has_erasures(db, session_id) or any(file.is_incomplete for file in files)):
        return False
    # The archive's writer blanks what is recorded, in all that it is given.
    archive_repair.replace(db, {file: archive.snapshot(db, file) for file in files})
    archive_repair.delete_retired(db, session_id)
    erasure.drop_forgotten_summaries(db, session_id)
    staleness.on_checkpoint_invalid(db, session_id)
    erasure.schedule_scrub(db)
    return True


def _record_erasures(db: sqlite3.Connection, file: Generation) -> None:
    agent, offset = registry.get(file.agent), 0
    for line, size, _ in jsonl.split_lines(archive.stream(db, file)):
        line = line or b""  # it is too long to have been read
        # Where records run together on one line, the others stay.
        for start, end in jsonl.object_spans(line):
            record = line[start:end]
            if subject := _forgotten_subject(db, agent, record):
                digest = sha256(record).digest()
                erasure.add_erasure(
                    db, file.session_id, offset + start, len(record), digest, subject
                )
        offset += size


def _forgotten_subject(db: sqlite3.Connection, agent: Agent, data: bytes) -> str | None:
    """Return a forgotten session that these bytes hold a summary of."""
    for record in run_reader.records(agent, [data]):
        for event in record.events:
            if isinstance(event, Summary) and (id_ := erasure.forgotten_owner(db, event.leaf_key)):
                return id_
    return None
