"""Taking sessions out of the journal, and bringing up to date those that depended on them."""

import sqlite3

from journal.config import Config
from journal.derive.finalizer import Finalizer
from journal.model.sessions import SessionRef
from journal.store import derivations, erasure, session_writer
from journal.store.row_writer import RowWriter
from journal.store.search_index import SearchIndex


def remove_sessions(
    db: sqlite3.Connection, config: Config, machine_id: str, sessions: list[SessionRef]
) -> None:
    """Delete their rows, files and marks."""
    numbers = {one.id: derivations.find_or_create(db, one).number for one in sessions}
    writer = RowWriter(db)
    for session_id, number in numbers.items():
        writer.clear(session_id, number)
        session_writer.remove(db, writer.index, session_id, number)
    erasure.delete_sessions(db, numbers)
    # Nothing says any longer whose subagents they were, so their parents are named here.
    changes = writer.flush() | {one.family_id: 0 for one in sessions}
    Finalizer(db, writer.index, config, machine_id).finalize(changes)


def remove_unused_directories(db: sqlite3.Connection, config: Config, machine_id: str) -> None:
    """A project whose path was one of them takes that of another clone."""
    erasure.delete_unused_directories(db)
    Finalizer(db, SearchIndex(db), config, machine_id).finalize({})
