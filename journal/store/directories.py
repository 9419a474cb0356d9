"""What each machine's disk said about a directory, kept so that a rebuild need not ask."""

import sqlite3

from journal.model.sources import Directory


def find(db: sqlite3.Connection, machine_id: str, path: str) -> Directory | None:
    sql = "SELECT kind, root, checkout FROM directories WHERE machine_id = ? AND path = ?"
    row = db.execute(sql, [machine_id, path]).fetchone()
    return Directory._make(row) if row else None


def save(db: sqlite3.Connection, machine_id: str, path: str, seen: Directory) -> None:
    db.execute(
        "REPLACE INTO directories (machine_id, path, kind, root, checkout) VALUES (?, ?, ?, ?, ?)",
        [machine_id, path, seen.kind, seen.path, seen.checkout],
    )
