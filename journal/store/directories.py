"""What each machine's disk said about a directory, kept so that a rebuild need not ask."""

import sqlite3
import unicodedata

from journal.model.sources import Directory, SeenRepository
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


def repositories(db: sqlite3.Connection, machine_id: str) -> list[SeenRepository]:
    """List those of every machine. `machine_id` is this one's."""
    rows = db.execute(
        """SELECT root, max(origin), machine_id = ?, max(is_gone) FROM directories
        WHERE kind = 'repository' GROUP BY root, machine_id ORDER BY root, max(origin)""",
        [machine_id],
    )
    return [SeenRepository(composed(root), *rest) for root, *rest in rows]


def save_origin(db: sqlite3.Connection, machine_id: str, root: str, origin: str | None) -> None:
    """None says that the repository is gone. It then keeps the origin that it had."""
    db.execute(
        """UPDATE directories SET origin = coalesce(?1, origin), is_gone = ?1 IS NULL
        WHERE machine_id = ?2 AND kind = 'repository' AND root IN (?3, ?4)
            AND (origin, is_gone) IS NOT (coalesce(?1, origin), ?1 IS NULL)""",
        [origin, machine_id, root, unicodedata.normalize("NFD", root)],
    )
