"""One project as a whole."""

import sqlite3
from typing import NamedTuple

from journal import paths
from journal.store.database import ROW_SPAN


class Branch(NamedTuple):
    name: str
    sessions: int
    last_active_at: str


class OftenChanged(NamedTuple):
    path: str
    sessions: int
    changes: int
    lines_added: int
    lines_removed: int


def branches(db: sqlite3.Connection, project_path: str, limit: int) -> list[Branch]:
    rows = db.execute(
        """SELECT value, count(*), max(ended_at) FROM sessions
        CROSS JOIN session_labels AS label ON session_id = sessions.id AND label.kind = 'branch'
        WHERE project_id = (SELECT id FROM projects WHERE path = ?) AND sessions.id = root_id
        GROUP BY value ORDER BY 3 DESC, 1 LIMIT ?""",
        [project_path, limit],
    )
    return [Branch(*row) for row in rows]


def most_changed(db: sqlite3.Connection, project_path: str, limit: int) -> list[OftenChanged]:
    rows = db.execute(
        f"""SELECT canonical_path, count(DISTINCT root_id), count(*), sum(lines_added),
            sum(lines_removed)
        FROM sessions
        CROSS JOIN files ON files.id BETWEEN number * {ROW_SPAN} AND (number + 1) * {ROW_SPAN} - 1
        WHERE project_id = (SELECT id FROM projects WHERE path = ?) AND action <> 'read'
            AND files.id NOT IN (SELECT id FROM tool_calls WHERE is_copy)
        GROUP BY 1 ORDER BY 3 DESC, 1 LIMIT ?""",
        [project_path, limit],
    )
    return [OftenChanged(paths.below(path, project_path) or path, *rest) for path, *rest in rows]
