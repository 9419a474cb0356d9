"""What each machine's disk said about a directory, kept so that a rebuild need not ask."""

import sqlite3
import unicodedata

from journal.model.sources import Directory, Remote, SeenRepository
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
        """SELECT root, max(origin), machine_id = ?, max(is_gone),
            coalesce(iif(max(is_reused), max(created_at), NULL), '') FROM directories
        WHERE kind = 'repository' GROUP BY root, machine_id ORDER BY root, max(origin)""",
        [machine_id],
    )
    return [SeenRepository(composed(root), *rest) for root, *rest in rows]


def save_remote(db: sqlite3.Connection, machine_id: str, root: str, remote: Remote | None) -> None:
    """None says that the repository is gone. It then keeps the origin that it had."""
    values = {"machine": machine_id, "root": root, "other": unicodedata.normalize("NFD", root)}
    is_it = "machine_id = :machine AND kind = 'repository' AND root IN (:root, :other)"
    if remote is None:
        db.execute(f"UPDATE directories SET is_gone = 1 WHERE {is_it} AND NOT is_gone", values)
        return
    db.execute(
        f"""UPDATE directories SET origin = :origin, is_gone = 0,
            created_at = iif(origin IS :origin, created_at, :created_at),
            is_reused = is_reused OR coalesce(origin <> :origin AND created_at <> :created_at, 0)
        WHERE {is_it} AND (is_gone OR origin IS NOT :origin)""",
        values | remote._asdict(),
    )
