"""Which branch a session had checked out at each of its entries."""

import sqlite3
from bisect import bisect_right
from typing import NamedTuple


class CheckedOut(NamedTuple):
    starts: list[int]  # the position from which each was checked out
    names: list[str | None]

    def at(self, position: int) -> str | None:
        return self.names[max(bisect_right(self.starts, position) - 1, 0)]


def of(db: sqlite3.Connection, session_id: str, last_branch: str | None) -> CheckedOut:
    """`last_branch` stands in where the session's rows name none."""
    rows = db.execute(
        "SELECT position, branch FROM branch_changes WHERE session_id = ? ORDER BY position",
        [session_id],
    ).fetchall()
    # A rebase detaches HEAD, and is still work on the branch from before it.
    rows = [row for row in rows if row[1] != "HEAD"] or [(0, last_branch)]
    return CheckedOut([start for start, _ in rows], [name for _, name in rows])


def of_single_branch_sessions(db: sqlite3.Connection) -> dict[int, str]:
    """Return the branch of each session that never changed it, or "", by the session's number."""
    return dict(
        db.execute(
            """SELECT number, coalesce(git_branch, '') FROM sessions
            WHERE (SELECT count(*) FROM branch_changes WHERE session_id = sessions.id) <= 1"""
        )
    )
