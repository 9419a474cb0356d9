"""The clones that sessions were filed by, each with its project."""

import sqlite3
from collections.abc import Iterable

from journal import paths
from journal.clock import END_OF_TIME
from journal.model.sources import Clone


def every(db: sqlite3.Connection) -> set[Clone]:
    return set(map(Clone._make, db.execute("SELECT path, origin, project_path, since FROM clones")))


def replace(db: sqlite3.Connection, clones: Iterable[Clone]) -> None:
    db.execute("DELETE FROM clones")
    sql = "INSERT INTO clones (path, origin, project_path, since) VALUES (?, ?, ?, ?)"
    db.executemany(sql, sorted(clones))


def folded(clones: Iterable[Clone], at: str = END_OF_TIME) -> dict[str, str]:
    """Map each that is filed under another path to that path, for a session that ended then."""
    filed_elsewhere = (one for one in clones if one.path != one.project_path)
    return {one.path: one.project_path for one in filed_elsewhere if one.since <= at}


def in_each(db: sqlite3.Connection, path: str) -> list[str]:
    """Return what a file or folder in one clone is called in each of its project's."""
    clones = sorted(every(db))
    holding = [one for one in clones if paths.below(path, one.path) is not None]
    if not holding:
        return [path]
    own = max(holding, key=lambda one: len(one.path))
    inside = paths.below(path, own.path) or ""
    return [paths.join(one.path, inside) for one in clones if one.project_path == own.project_path]
