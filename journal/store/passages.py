"""The list of passages, which are the rows that say what a session was about."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from journal.model.keys import key_of
from journal.model.kinds import MessageKind
from journal.store.row_ids import id_range, row_id
from journal.store.vectors import MAX_CHARS


class Passage(NamedTuple):
    source: str  # the row's table
    row_id: int  # for a title, the number of its session
    text: str


class MessageStart(NamedTuple):
    id: int
    kind: MessageKind
    text: str


def restart_point(db: sqlite3.Connection, number: int, unchanged_to: int) -> int:
    """Return the id of the last message among the passages, up to a position. Else return 0."""
    (found,) = db.execute(
        """SELECT coalesce(max(row_id), 0) FROM passages
        WHERE session = ? AND source = 'messages' AND row_id <= ?""",
        [number, row_id(number, unchanged_to)],
    ).fetchone()
    return int(found)


def conversation(db: sqlite3.Connection, number: int, first_id: int) -> list[MessageStart]:
    """List what was said in a session from one message on, without thinking and most notices."""
    first, last = id_range(number)
    rows = db.execute(
        """SELECT id, kind, substr(text, 1, ?) FROM messages WHERE id BETWEEN ? AND ?
            AND (kind NOT IN ('thinking', 'command_output', 'notice') OR detail = 'plan')""",
        [MAX_CHARS, max(first, first_id), last],
    )
    return list(map(MessageStart._make, rows))


def replace(db: sqlite3.Connection, number: int, first_id: int, found: Iterable[Passage]) -> None:
    """Replace a session's passages, except for the messages before `first_id`."""
    db.execute(
        "DELETE FROM passages WHERE session = ? AND (source <> 'messages' OR row_id >= ?)",
        [number, first_id],
    )
    db.executemany(
        "INSERT INTO passages (session, source, row_id, text_key) VALUES (?, ?, ?, ?)",
        [(number, one.source, one.row_id, key_of(one.text[:MAX_CHARS])) for one in found],
    )
