"""Keeping a forgotten session's prompts out of the prompt history, where other ids may have them.

Only hashes of the prompts are kept, in `forgotten_keys`.
"""

import json
import sqlite3
from datetime import datetime

from journal.agents import registry
from journal.agents.base import Agent
from journal.derive import history_sessions, transcript_reader
from journal.model.events import Record, Text
from journal.model.keys import key_of
from journal.model.kinds import FileRole
from journal.model.sessions import UNKNOWN_HISTORY_PREFIX, UNNAMED_HISTORY_PREFIX, SessionRef
from journal.model.sources import Snapshot
from journal.store import archive, archive_repair, erasure

# A line that is not understood is taken to be a prompt's if a string in it starts with this much.
_PROMPT_START_CHARS = 24


def prompt_key(timestamp: str, scope: str, text: str, hours_later: int = 0) -> int:
    """Hash a prompt with its hour.

    `scope` is the session that a line names, or else its encoded folder, or else empty.
    """
    hour = int(datetime.fromisoformat(timestamp).timestamp()) // 3600 + hours_later
    return key_of(f"{hour} {scope.lower()} {text}")


def spellings(prompt: str) -> set[str]:
    """Return a prompt, and the same without its spaces: a transcript adds some around a paste."""
    return {prompt, "".join(prompt.split())}


def unknown_line_keys(db: sqlite3.Connection, session_id: str, prompts: list[str]) -> list[int]:
    """Hash the lines that are not understood, and have this id or start one of these prompts."""
    starts = (
        json.dumps(text[:_PROMPT_START_CHARS], ensure_ascii=is_escaped).removesuffix('"')
        for text in filter(None, prompts)
        for is_escaped in (True, False)
    )
    signs = {sign.encode() for sign in (f'"{session_id}"', *starts)}
    return [
        key_of(line)
        for file in archive.undamaged(archive.of_sessions_starting(db, UNKNOWN_HISTORY_PREFIX))
        for line in archive.read_all(db, file).split(b"\n")
        if any(sign in line for sign in signs)
    ]


def remaining_lines(
    db: sqlite3.Connection,
    session: SessionRef,
    data: bytes,
    other: sqlite3.Connection | None = None,
) -> list[bytes]:
    """Split a session's lines of a prompt history, leaving out those of forgotten sessions.

    If the lines come from an `other` journal, their pastes are read from there.
    """
    lines = list(filter(None, data.split(b"\n")))
    if not erasure.has_keys(db):
        return lines
    return [
        line
        for line in lines
        if not _check_forgotten(db, session, line, _records(other or db, session, line))
    ]


def forgotten_pastes(
    db: sqlite3.Connection, other: sqlite3.Connection, session: SessionRef
) -> set[str]:
    """Name a session's pastes in the other journal that only lines forgotten here refer to."""
    files = archive.of_role(other, session.id, FileRole.HISTORY) if erasure.has_keys(db) else []
    data = b"\n".join(archive.read_all(other, file) for file in files)
    remaining = b"\n".join(remaining_lines(db, session, data, other))
    named, kept = (
        history_sessions.pastes_in(_records(other, session, lines)) for lines in (data, remaining)
    )
    return named - kept


def erase_from_archive(db: sqlite3.Connection, only: set[SessionRef] | None = None) -> None:
    """Take forgotten sessions' lines out of the history that is archived under other ids."""
    holders = {f.session for f in archive.everything(db) if f.role == FileRole.HISTORY}
    for session in holders if only is None else holders & only:
        contents, kept = {}, []
        for file in archive.undamaged(archive.of_role(db, session.id, FileRole.HISTORY)):
            lines = remaining_lines(db, session, archive.read_all(db, file))
            data = b"".join(line + b"\n" for line in lines)
            contents[file] = Snapshot.of_bytes(data, file.modified_at)
            kept += lines
        if any(content.size < file.size for file, content in contents.items()):
            records = _records(db, session, b"\n".join(kept))
            erasure.delete_pastes(db, session.id, kept=history_sessions.pastes_in(records))
            archive_repair.replace(db, contents)
            archive_repair.delete_retired(db, session.id)
            erasure.schedule_scrub(db)


def _records(db: sqlite3.Connection, session: SessionRef, data: bytes) -> list[Record]:
    history = registry.get(session.agent).prompt_history()
    return history.records(data, transcript_reader.paste_reader(db, session)) if history else []


def _check_forgotten(
    db: sqlite3.Connection, session: SessionRef, line: bytes, records: list[Record]
) -> bool:
    """A line with a paste is then remembered by its bytes, since the paste will be gone."""
    agent = registry.get(session.agent)
    keys = [key_of(line), *(key for record in records for key in _keys(agent, record))]
    owner = next(filter(None, (erasure.forgotten_owner(db, key) for key in keys)), None)
    if owner and history_sessions.pastes_in(records):
        erasure.remember_keys(db, owner, [key_of(line)])
    return owner is not None


def _keys(agent: Agent, record: Record) -> list[int]:
    """A prompt is typed a little before it is sent, so the hours on both sides count too."""
    scope = record.session_id or ""
    if scope.startswith(UNNAMED_HISTORY_PREFIX):
        scope = agent.launch_dirs.encode(record.cwd or "")
    return [
        prompt_key(record.timestamp, scope, text, hours_later)
        for event in record.events
        if isinstance(event, Text) and record.timestamp
        for text in spellings(event.text)
        for hours_later in (-1, 0, 1)
    ]
