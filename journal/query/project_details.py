"""A project's branches, and the files that its sessions changed most."""

import sqlite3
from typing import NamedTuple

from journal import paths
from journal.store import row_ids
from journal.store.database import select_named


class Branch(NamedTuple):
    name: str
    sessions: int
    last_active_at: str


class OftenChangedFile(NamedTuple):
    path: str
    sessions: int
    changes: int
    lines_added: int
    lines_removed: int


def branches(db: sqlite3.Connection, project_path: str, limit: int) -> list[Branch]:
    rows = select_named(
        db,
        """SELECT value AS name, count(*) AS sessions, max(ended_at) AS last_active_at
        FROM sessions
        CROSS JOIN session_labels AS label ON session_id = sessions.id AND label.kind = 'branch'
        WHERE project_id = (SELECT id FROM projects WHERE path = ?) AND sessions.id = root_id
        GROUP BY value ORDER BY last_active_at DESC, value LIMIT ?""",
        [project_path, limit],
    )
    return [Branch(**row) for row in rows]


def most_changed(db: sqlite3.Connection, project_path: str, limit: int) -> list[OftenChangedFile]:
    rows = select_named(
        db,
        f"""SELECT canonical_path, count(DISTINCT root_id) AS sessions, count(*) AS changes,
            sum(lines_added) AS lines_added, sum(lines_removed) AS lines_removed
        FROM sessions
        CROSS JOIN files ON {row_ids.sql_is_in_session("files.id", "number")}
        WHERE project_id = (SELECT id FROM projects WHERE path = ?) AND action <> 'read'
            AND NOT is_scratch AND files.id NOT IN (SELECT id FROM tool_calls WHERE is_copy)
        GROUP BY canonical_path ORDER BY changes DESC, canonical_path LIMIT ?""",
        [project_path, limit],
    )
    return [
        OftenChangedFile(
            path=paths.below(row["canonical_path"], project_path) or row["canonical_path"],
            sessions=row["sessions"],
            changes=row["changes"],
            lines_added=row["lines_added"],
            lines_removed=row["lines_removed"],
        )
        for row in rows
    ]
