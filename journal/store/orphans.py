"""Making the derived tables agree with each other again, after some of their rows have gone.

Deriving replaces one session at a time. That needs each row to have an owner, and the indexes to
hold just what the rows say.
"""

import sqlite3

from journal.store import session_refs, session_rowids, tables
from journal.store.row_ids import sql_session_number
from journal.store.row_writer import CALL_PARTS
from journal.store.search_index import SearchIndex
from journal.store.tables import Owner, Stage, Table

# Rows of these tables are worth keeping for their own sake. Each has the SQL for the id and the
# number of a row's session.
_WORTH_KEEPING = {
    "sessions": "id, number",
    "messages": f"session_id, {sql_session_number('id')}",
    "tool_calls": f"session_id, {sql_session_number('id')}",
}


def adopt_or_delete(db: sqlite3.Connection) -> None:
    """Give orphaned rows a derivation, or delete them. Call this before a rebuild."""
    for name, owner in _WORTH_KEEPING.items():
        for session_id, number in db.execute(f"SELECT DISTINCT {owner} FROM {name}").fetchall():
            # Facts that cannot be decoded say that there are rows, and to go by those.
            db.execute(
                """INSERT INTO derivations (number, session_id, family, facts) VALUES (?, ?, ?, x'')
                ON CONFLICT DO UPDATE SET facts = coalesce(facts, x'')""",
                [number, session_id, session_refs.get(db, session_id).family_id],
            )
    for table in tables.of_stage(*Stage):
        db.execute(f"DELETE FROM {table.name} WHERE {_has_no_owner(table)}")
    for name in CALL_PARTS:
        db.execute(f"DELETE FROM {name} WHERE id NOT IN (SELECT id FROM tool_calls)")
    db.execute(
        """UPDATE tool_calls SET subagent_id = NULL
        WHERE subagent_id IS NOT NULL AND subagent_id NOT IN (SELECT id FROM sessions)"""
    )
    session_rowids.align_all(db)
    SearchIndex(db).rebuild()


def _has_no_owner(table: Table) -> str:
    if table.name in _WORTH_KEEPING:
        own, theirs = _WORTH_KEEPING[table.name], "session_id, number"
    elif table.owner == Owner.SESSION_NUMBER:
        own, theirs = "session", "number"
    else:
        own, theirs = "session_id", "session_id"
    return f"({own}) NOT IN (SELECT {theirs} FROM derivations WHERE facts IS NOT NULL)"
