"""Which agents a journal has sessions of. Every list asks, so the answer is kept ready."""

import sqlite3

from journal.store import journal_state
from journal.store.journal_state import StateKey


def names(db: sqlite3.Connection) -> list[str]:
    """A journal whose sessions have not changed since this was first kept gives none."""
    return (journal_state.get(db, StateKey.AGENTS) or "").split()


def update(db: sqlite3.Connection) -> None:
    rows = db.execute("SELECT DISTINCT agent FROM sessions ORDER BY agent")
    if (found := [name for (name,) in rows]) != names(db):
        journal_state.put(db, StateKey.AGENTS, " ".join(found))
