"""Reading what a session and its subagents made: commits, pull requests and edits."""

import sqlite3
from bisect import bisect_right
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from journal.store import row_ids

# Each member of the family, with the position of the call that started it if it is a subagent.
_MEMBERS = """members AS MATERIALIZED (
    SELECT own.session_id, number, own.session_id = :id AS is_self,
        (SELECT min(position) FROM tool_calls
            WHERE subagent_id = own.session_id AND +session_id = :id) AS started_by
    FROM derivations AS own WHERE own.session_id = :id OR family = :id)"""
_POSITION = "iif(is_self, {}, coalesce(started_by, 0))"
_WANTED = "(:with_copies OR NOT is_copy)"


class MadeCommit(NamedTuple):
    position: int  # in the session. A subagent's work has that of the call that started it
    timestamp: str | None
    sha: str | None
    subject: str
    branch: str | None


class LinkedPullRequest(NamedTuple):
    position: int
    timestamp: str | None
    url: str
    repository: str | None
    number: int | None
    title: str | None
    branch: str | None


class FileEdit(NamedTuple):
    position: int
    timestamp: str | None
    path: str
    lines_added: int
    lines_removed: int


Item = MadeCommit | LinkedPullRequest | FileEdit
_One = TypeVar("_One", bound=Item)


class Work(NamedTuple):
    """Each list is in order of time."""

    commits: list[MadeCommit]
    pull_requests: list[LinkedPullRequest]
    edits: list[FileEdit]  # without those of scratch files

    def where(self, test: Callable[[Item], bool]) -> "Work":
        return Work(
            commits=list(filter(test, self.commits)),
            pull_requests=list(filter(test, self.pull_requests)),
            edits=list(filter(test, self.edits)),
        )

    def between(self, first: int, last: int) -> "Work":
        return self.where(lambda item: first <= item.position <= last)

    def split(self, starts: list[int]) -> list["Work"]:
        """Return the work from each of some sorted positions up to the next."""
        commits, pull_requests = _split(self.commits, starts), _split(self.pull_requests, starts)
        return list(map(Work, commits, pull_requests, _split(self.edits, starts)))


def _split(items: list[_One], starts: list[int]) -> list[list[_One]]:
    parts: list[list[_One]] = [[] for _ in starts]
    for item in items:
        if index := bisect_right(starts, item.position):
            parts[index - 1].append(item)
    return parts


def load(db: sqlite3.Connection, session_id: str, *, with_copies: bool = False) -> Work:
    """What a fork only repeats is its origin's work, and is left out unless asked for."""
    values = {"id": session_id, "with_copies": with_copies}
    commits = db.execute(
        f"""WITH {_MEMBERS}
        SELECT {_POSITION.format("it.position")}, it.timestamp, sha, subject, branch FROM members
        CROSS JOIN commits AS it ON it.session_id = members.session_id
        CROSS JOIN tool_calls AS call ON call.id = {row_ids.sql_row_id("number", "it.position")}
        WHERE {_WANTED} ORDER BY it.timestamp, it.session_id, it.position, it.rowid""",
        values,
    )
    linked = db.execute(
        f"""WITH {_MEMBERS}
        SELECT {_POSITION.format("it.position")}, it.timestamp, url, repository, it.number, title,
            branch
        FROM members CROSS JOIN pull_requests AS it ON it.session_id = members.session_id
        LEFT JOIN tool_calls AS call
            ON call.id = {row_ids.sql_row_id("members.number", "it.position")}
        WHERE call.id IS NULL OR {_WANTED} ORDER BY it.timestamp, url, it.session_id""",
        values,
    )
    pull_requests: dict[str, LinkedPullRequest] = {}
    for one in map(LinkedPullRequest._make, linked):
        if one.title or one.url not in pull_requests:
            pull_requests[one.url] = one
    edits = db.execute(
        f"""WITH {_MEMBERS}
        SELECT {_POSITION.format("call.position")}, it.timestamp, coalesce(canonical_path, path),
            lines_added, lines_removed
        FROM members CROSS JOIN touched_files AS it
            ON {row_ids.sql_is_in_session("it.id", "number")}
        CROSS JOIN tool_calls AS call ON call.id = it.id
        WHERE action <> 'read' AND NOT is_scratch AND {_WANTED}
        ORDER BY it.timestamp, it.session_id, it.id, part""",
        values,
    )
    return Work(
        commits=list(map(MadeCommit._make, commits)),
        pull_requests=list(pull_requests.values()),
        edits=list(map(FileEdit._make, edits)),
    )


def has_own_task(db: sqlite3.Connection, number: int) -> bool:
    sql = "SELECT 1 FROM messages WHERE id BETWEEN ? AND ? AND +kind = 'task' AND NOT is_copy"
    return db.execute(sql, row_ids.id_range(number)).fetchone() is not None
