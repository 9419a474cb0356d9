"""How a session began and how it ended, for a preview."""

import sqlite3
from typing import NamedTuple

from journal import secrets
from journal.query import sessions
from journal.store import row_ids
from journal.text import one_line

# Enough to fill the preview of a large terminal.
EXCERPT_LENGTH = 1500
# A secret that starts in the excerpt is detected only if its end is read too.
_CHARS_READ = 15_000


class SessionEnds(NamedTuple):
    """Each is on one line, with secrets masked. It is empty if the session has none."""

    opening_request: str
    last_reply: str


def load(db: sqlite3.Connection, session_id: str) -> SessionEnds:
    span = row_ids.id_range(sessions.number(db, session_id))

    def excerpt(condition: str, order: str) -> str:
        row = db.execute(
            f"""SELECT substr(text, 1, ?) FROM messages WHERE id BETWEEN ? AND ?
            AND {condition} AND text <> '' AND NOT is_rewound ORDER BY {order} LIMIT 1""",
            [_CHARS_READ, *span],
        ).fetchone()
        return one_line(secrets.mask(row[0]), EXCERPT_LENGTH) if row else ""

    # A command with no arguments, such as /clear, says nothing about the session.
    is_request = "(+kind IN ('prompt', 'task') OR (+kind = 'command' AND text LIKE '% %'))"
    return SessionEnds(
        opening_request=excerpt(is_request, "id"),
        last_reply=excerpt("+kind = 'reply' AND NOT is_sidechain", "id DESC"),
    )
