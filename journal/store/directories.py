"""What each machine's disk said about a directory, kept so that a rebuild need not ask."""

import sqlite3
import unicodedata

from journal.model.sources import Directory
from journal.text import composed


def find(db: sqlite3.Connection, machine_id: str, path: str) -> Directory | None:
    """Earlier releases stored paths in whichever Unicode form they came."""
    row = db.execute(
        """SELECT kind, root, checkout FROM directories WHERE machine_id = ? AND path IN (?, ?)
        ORDER BY kind = 'unknown'""",
        [machine_id, path, unicodedata.normalize("NFD", path)],
    ).fetchone()
    if row is None:
        return None
    kind, root, checkout = row
    return Directory(kind, root and composed(root), checkout and composed(checkout))


def save(db: sqlite3.Connection, machine_id: str, path: str, seen: Directory) -> None:
    db.execute(
        "REPLACE INTO directories (machine_id, path, kind, root, checkout) VALUES (?, ?, ?, ?, ?)",
        [machine_id, path, seen.kind, seen.path, seen.checkout],
    )
