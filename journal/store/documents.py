"""Searchable text that belongs to a session without being in its transcript."""

import sqlite3

from journal import cjk
from journal.store.database import ROW_SPAN
from journal.store.search_index import SearchIndex

# Each kind has its own stretch of the session's ids.
_KINDS = ("plan", "tasks", "note")
_STRETCH = 1_000_000


def replace(
    db: sqlite3.Connection,
    index: SearchIndex,
    session_id: str,
    kind: str,
    texts: list[tuple[str, str]],
) -> None:
    """Make a session's documents of one kind be `texts`, each given after its time."""
    session = db.execute("SELECT number FROM sessions WHERE id = ?", [session_id]).fetchone()
    if session is None:
        return
    first = session[0] * ROW_SPAN + _KINDS.index(kind) * _STRETCH
    span = (first, first + _STRETCH - 1)
    stored = db.execute("SELECT timestamp, text FROM documents WHERE id BETWEEN ? AND ?", span)
    if stored.fetchall() == texts:
        return
    index.remove("documents", *span)
    db.execute("DELETE FROM documents WHERE id BETWEEN ? AND ?", span)
    rows = [
        (row_id, session_id, kind, timestamp, text, cjk.terms(text))
        for row_id, (timestamp, text) in enumerate(texts, start=first)
    ]
    columns = "id, session_id, kind, timestamp, text, terms"
    db.executemany(f"INSERT INTO documents ({columns}) VALUES (?, ?, ?, ?, ?, ?)", rows)
    index.add("documents", [row[0] for row in rows])


def has_any(db: sqlite3.Connection, session_id: str, kind: str) -> bool:
    sql = "SELECT 1 FROM documents WHERE session_id = ? AND kind = ?"
    return db.execute(sql, [session_id, kind]).fetchone() is not None


def copy_notes(db: sqlite3.Connection, index: SearchIndex, session_id: str) -> None:
    notes = db.execute(
        """SELECT marked_at, value FROM current_marks
        WHERE session_id = ? AND kind = 'note' ORDER BY 1, 2""",
        [session_id],
    ).fetchall()
    replace(db, index, session_id, "note", notes)
