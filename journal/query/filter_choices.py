"""The values that the filters can take in this journal."""

import sqlite3

from journal.query.filters import branch_label


def tags(db: sqlite3.Connection) -> list[str]:
    return _names(db, "SELECT value FROM current_marks WHERE kind = 'tag'")


def branches(db: sqlite3.Connection, pattern: str = "*") -> list[str]:
    is_branch, patterns = branch_label(pattern)
    return _names(db, f"SELECT DISTINCT value FROM session_labels WHERE {is_branch}", *patterns)


def machines(db: sqlite3.Connection) -> list[str]:
    return _names(db, "SELECT name FROM machines")


def tools(db: sqlite3.Connection) -> list[str]:
    return _names(db, "SELECT DISTINCT name FROM tool_calls")


def _names(db: sqlite3.Connection, sql: str, *values: str) -> list[str]:
    return sorted({name for (name,) in db.execute(sql, values)}, key=str.casefold)
