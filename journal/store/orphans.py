"""Making the derived tables agree with each other again, after some of their rows have gone.

Deriving replaces one session at a time. That needs each row to have an owner, and the indexes to
hold just what the rows say.
"""

import sqlite3

from journal.agents.claude_code.layout import family_of
from journal.store import tables
from journal.store.database import ROW_SPAN
from journal.store.search_index import SearchIndex
from journal.store.tables import Kind

# Whose rows are worth keeping for their own sake, each with the SQL for its id and its number.
_OWNERS = {
    "sessions": "id, number",
    "messages": f"session_id, id / {ROW_SPAN}",
    "tool_calls": f"session_id, id / {ROW_SPAN}",
}


def restore(db: sqlite3.Connection) -> None:
    """Call this before deriving everything again. It does not commit."""
    for name, owner in _OWNERS.items():
        for session_id, number in db.execute(f"SELECT DISTINCT {owner} FROM {name}").fetchall():
            # Facts that cannot be decoded say that there are rows, and to go by those.
            db.execute(
                """INSERT INTO derivations (number, session_id, family, facts) VALUES (?, ?, ?, x'')
                ON CONFLICT DO UPDATE SET facts = coalesce(facts, x'')""",
                [number, session_id, family_of(session_id)],
            )
    for table in tables.of_kind(Kind.DERIVED):
        if table.stage:
            db.execute(f"DELETE FROM {table.name} WHERE {_has_no_owner(db, table.name)}")
    for name in ("files", "subagent_calls"):
        db.execute(f"DELETE FROM {name} WHERE id NOT IN (SELECT id FROM tool_calls)")
    db.execute(
        """UPDATE tool_calls SET subagent_id = NULL
        WHERE subagent_id IS NOT NULL AND subagent_id NOT IN (SELECT id FROM sessions)"""
    )
    SearchIndex(db).purge()


def _has_no_owner(db: sqlite3.Connection, table: str) -> str:
    owned = "NOT IN (SELECT {} FROM derivations WHERE facts IS NOT NULL)".format
    if table in _OWNERS:
        return f"({_OWNERS[table]}) {owned('session_id, number')}"
    if "session" in tables.columns(db, table):
        return f"session {owned('number')}"
    return f"session_id {owned('session_id')}"
