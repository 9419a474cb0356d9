"""Which agents a journal has sessions of. Every list asks, so the answer is kept ready."""

import sqlite3

from journal.agents import registry
from journal.agents.base import Agent
from journal.store import journal_state
from journal.store.journal_state import StateKey


def names(db: sqlite3.Connection) -> list[str]:
    """A journal from before this was kept has only the default agent's."""
    return (journal_state.get(db, StateKey.AGENTS) or registry.DEFAULT).split()


def loaded(db: sqlite3.Connection) -> list[Agent]:
    """Importing only these keeps start-up short."""
    return [registry.get(name) for name in names(db) if registry.knows(name)]


def update(db: sqlite3.Connection) -> None:
    rows = db.execute("SELECT DISTINCT agent FROM sessions ORDER BY agent")
    if (found := [name for (name,) in rows]) != names(db):
        journal_state.put(db, StateKey.AGENTS, " ".join(found))
