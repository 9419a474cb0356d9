"""The sources that each machine has read, and how far it has read each prompt history."""

import sqlite3
from typing import NamedTuple


class HistoryBookmark(NamedTuple):
    """How far a prompt history was read."""

    offset: int = 0
    signature: str | None = None
    sha256: bytes | None = None  # of the bytes just before the offset


def paths(db: sqlite3.Connection, machine_id: str) -> set[str]:
    sql = "SELECT path FROM sources WHERE machine_id = ?"
    return {path for (path,) in db.execute(sql, [machine_id])}


def once_default(db: sqlite3.Connection, machine_id: str) -> list[str]:
    sql = "SELECT path FROM sources WHERE machine_id = ? AND was_default ORDER BY path"
    return [path for (path,) in db.execute(sql, [machine_id])]


def add(db: sqlite3.Connection, machine_id: str, source: str, *, is_default: bool) -> None:
    db.execute(
        """INSERT INTO sources (machine_id, path, was_default) VALUES (?, ?, ?)
        ON CONFLICT DO UPDATE SET was_default = 1 WHERE excluded.was_default AND NOT was_default""",
        [machine_id, source, is_default],
    )


def remove(db: sqlite3.Connection, machine_id: str, source: str) -> None:
    db.execute("DELETE FROM sources WHERE machine_id = ? AND path = ?", [machine_id, source])


def history_bookmark(db: sqlite3.Connection, machine_id: str, path: str) -> HistoryBookmark:
    row = db.execute(
        """SELECT history_offset, history_signature, history_sha256 FROM sources
        WHERE machine_id = ? AND path = ?""",
        [machine_id, path],
    ).fetchone()
    return HistoryBookmark._make(row) if row else HistoryBookmark()


def save_history_bookmark(
    db: sqlite3.Connection, machine_id: str, path: str, bookmark: HistoryBookmark
) -> None:
    db.execute(
        """REPLACE INTO sources (machine_id, path, history_offset, history_signature,
            history_sha256) VALUES (?, ?, ?, ?, ?)""",
        [machine_id, path, bookmark.offset, bookmark.signature, bookmark.sha256],
    )


def reset_history_bookmarks(db: sqlite3.Connection) -> None:
    """Make the next ingest read each prompt history from its start."""
    db.execute("UPDATE sources SET history_offset = 0, history_signature = NULL")
