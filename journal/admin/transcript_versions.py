"""Which of a transcript's versions, on disk and in the archive, has the latest turns."""

import sqlite3
from contextlib import suppress
from pathlib import Path

from journal import files
from journal.agents.base import Agent
from journal.agents.common import disk, run_reader
from journal.model.events import Record, Text, ToolUse
from journal.model.kinds import FileRole, MessageKind
from journal.model.sources import Snapshot
from journal.store import archive
from journal.store.archive import Generation

# The last turn is nearly always within this much of the end.
_TAIL_BYTES = 2**20
# A file that has been emptied soon has notices, and commands such as the one to exit.
_TURN_KINDS = (MessageKind.PROMPT, MessageKind.REPLY)


def last_turn_on_disk(agent: Agent, path: Path) -> str:
    """Return the time of the last turn, which is empty if there is none."""
    with suppress(OSError), agent.open_file(str(path)) as snapshot:
        return _last_turn(agent, snapshot)
    return ""


def last_turn_in_archive(db: sqlite3.Connection, agent: Agent, file: Generation) -> str:
    with suppress(archive.DamagedArchiveError):
        return _last_turn(agent, archive.snapshot(db, file))
    return ""


def latest_in_archive(db: sqlite3.Connection, agent: Agent, session_id: str) -> Generation | None:
    generations = archive.of_role(db, session_id, FileRole.TRANSCRIPT)
    return max(
        generations, key=lambda f: (last_turn_in_archive(db, agent, f), f.size), default=None
    )


def put_back(agent: Agent, set_aside: Path) -> Path:
    """Copy a transcript that was set aside to its original name, where that is missing or empty."""
    target = original_path(agent, set_aside)
    with disk.snapshot_of_file(str(set_aside)) as snapshot:
        files.write(target, snapshot.stream(0), overwrite=target.is_file() and is_vacant(target))
    return target


def original_path(agent: Agent, copy: Path) -> Path:
    return copy.with_name(agent.original_name(copy.name))


def is_vacant(path: Path) -> bool:
    return not path.exists() or path.stat().st_size == 0


def catch_up(db: sqlite3.Connection, agent: Agent, path: Path, latest: Generation) -> bool:
    """Replace a file that lacks the latest turns, if that loses nothing. Return whether it did.

    A file that was cut short after those turns may have been so on purpose, and is left.
    """
    with disk.snapshot_of_file(str(path)) as there:
        holders = [f for f in archive.of_file(db, latest.key) if _is_start_of(db, there, f)]
        # An older version that was restored has a new time, but the archive knows it as older.
        times = [there.modified_at, *(f.modified_at for f in holders if latest not in holders)]
        may_go = min(times) < latest.modified_at or not _last_turn(agent, there)
    if not (holders and may_go) or archive.verify(db, latest):
        return False
    return files.write(path.resolve(), archive.stream(db, latest), overwrite=True)


def _is_start_of(db: sqlite3.Connection, snapshot: Snapshot, file: Generation) -> bool:
    if file.size < snapshot.size:
        return False
    offset = 0
    with suppress(archive.DamagedArchiveError):
        for piece in archive.stream(db, file._replace(size=snapshot.size)):
            if piece != snapshot.read(offset, len(piece)):
                return False
            offset += len(piece)
    return offset == snapshot.size


def _last_turn(agent: Agent, snapshot: Snapshot) -> str:
    for skippable in dict.fromkeys([max(snapshot.size - _TAIL_BYTES, 0), 0]):
        turns = filter(_is_turn, run_reader.records_in_snapshot(agent, snapshot, skippable))
        if latest := max((record.timestamp or "" for record in turns), default=""):
            return latest
    return ""


def _is_turn(record: Record) -> bool:
    return any(
        isinstance(event, ToolUse) or (isinstance(event, Text) and event.kind in _TURN_KINDS)
        for event in record.events
    )
