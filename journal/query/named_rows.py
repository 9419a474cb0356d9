"""Reading rows whose columns go by name."""

import sqlite3
from collections.abc import Mapping, Sequence


def select_named(
    db: sqlite3.Connection, sql: str, values: Sequence[object] | Mapping[str, object] = ()
) -> sqlite3.Cursor:
    """Run a query that gives `sqlite3.Row`s. The connection, which is shared, keeps its tuples."""
    cursor = db.cursor()
    cursor.row_factory = sqlite3.Row
    return cursor.execute(sql, values)
