"""A project's branches, and the files that its sessions changed most."""

import sqlite3
from typing import NamedTuple

from journal import paths
from journal.query.filters import Filters, listed_roots, selected_roots
from journal.store import row_ids
from journal.store.call_history import IS_OWN_CHANGE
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


def branches(db: sqlite3.Connection, filters: Filters, limit: int) -> list[Branch]:
    """Count for each branch the sessions that the filters would list if they named it."""
    where, values = listed_roots(db, filters._replace(branch=None))
    rows = select_named(
        db,
        f"""SELECT label.value AS name, count(*) AS sessions, max(ended_at) AS last_active_at
        FROM sessions AS s
        CROSS JOIN session_labels AS label ON label.session_id = s.id AND label.kind = 'branch'
        WHERE {where} GROUP BY 1 ORDER BY last_active_at DESC, 1 LIMIT ?""",
        [*values, limit],
    )
    return [Branch(**row) for row in rows]


def most_changed(
    db: sqlite3.Connection, project_path: str, filters: Filters, limit: int
) -> list[OftenChangedFile]:
    """Trivial sessions count here, as they do in blame."""
    where, values = selected_roots(db, filters)
    rows = select_named(
        db,
        f"""SELECT canonical_path, count(DISTINCT s.id) AS sessions, count(*) AS changes,
            sum(lines_added) AS lines_added, sum(lines_removed) AS lines_removed
        FROM sessions AS s CROSS JOIN sessions AS own ON own.root_id = s.id
        CROSS JOIN touched_files AS files ON {row_ids.sql_is_in_session("files.id", "own.number")}
        WHERE {where} AND {IS_OWN_CHANGE}
        GROUP BY canonical_path ORDER BY changes DESC, canonical_path LIMIT ?""",
        [*values, limit],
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
