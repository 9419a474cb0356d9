"""Searchable text that belongs to a session without being in its transcript."""

import sqlite3
from typing import NamedTuple

from journal import cjk
from journal.model.kinds import DocumentKind
from journal.store.row_ids import id_range
from journal.store.search_index import SearchIndex

# Each kind has its own range of a session's positions.
_POSITIONS_PER_KIND = 1_000_000
_FIRST_POSITIONS = {kind: n * _POSITIONS_PER_KIND for n, kind in enumerate(DocumentKind)}


class DatedText(NamedTuple):
    timestamp: str
    text: str


def replace(
    db: sqlite3.Connection,
    index: SearchIndex,
    session_id: str,
    kind: DocumentKind,
    texts: list[DatedText],
) -> None:
    """Make these a session's documents of one kind."""
    session = db.execute("SELECT number FROM sessions WHERE id = ?", [session_id]).fetchone()
    if session is None:
        return
    first = _FIRST_POSITIONS[kind]
    ids = id_range(session[0], first, first + _POSITIONS_PER_KIND - 1)
    stored = db.execute("SELECT timestamp, text FROM documents WHERE id BETWEEN ? AND ?", ids)
    if stored.fetchall() == texts:
        return
    index.remove("documents", *ids)
    db.execute("DELETE FROM documents WHERE id BETWEEN ? AND ?", ids)
    for row_id, (timestamp, text) in enumerate(texts, start=ids[0]):
        db.execute(
            """INSERT INTO documents (id, session_id, kind, timestamp, text, terms)
            VALUES (?, ?, ?, ?, ?, ?)""",
            [row_id, session_id, kind, timestamp, text, cjk.terms(text)],
        )
        index.add("documents", [row_id])


def has_any(db: sqlite3.Connection, session_id: str, kind: DocumentKind) -> bool:
    sql = "SELECT 1 FROM documents WHERE session_id = ? AND kind = ?"
    return db.execute(sql, [session_id, kind]).fetchone() is not None


def copy_notes(db: sqlite3.Connection, index: SearchIndex, session_id: str) -> None:
    """Make a session's notes searchable."""
    notes = db.execute(
        """SELECT marked_at, value FROM current_marks
        WHERE session_id = ? AND kind = 'note' ORDER BY 1, 2""",
        [session_id],
    )
    replace(db, index, session_id, DocumentKind.NOTE, list(map(DatedText._make, notes)))
