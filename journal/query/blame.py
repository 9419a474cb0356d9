"""Finding the sessions that changed or read a file."""

import json
import sqlite3
from collections import defaultdict
from typing import NamedTuple

from journal import paths
from journal.model.kinds import FileAction
from journal.query import sessions
from journal.query.dialogue import Dialogue
from journal.query.filters import Condition, Filters, forks_without_origin, selected_roots
from journal.query.sessions import Session
from journal.store import row_ids
from journal.store.database import select_named

PROMPT_LENGTH = 300
_IN_LIST = "IN (SELECT value FROM json_each(?))"


class FileEvent(NamedTuple):
    action: FileAction
    path: str
    lines_added: int
    lines_removed: int
    timestamp: str | None
    session_id: str  # a subagent's, where one made the call
    tool_use_id: str
    prompt: str | None  # the last request before it that says something


class Blame(NamedTuple):
    session: Session
    touches: list[FileEvent]  # in order


def of_file(
    db: sqlite3.Connection, spellings: list[str], typed: str, filters: Filters, limit: int
) -> list[Blame]:
    """Return the families that touched a file, latest first.

    `spellings` are the absolute paths that the file may go by. Where none was touched, `typed` is
    tried as the end of a path: the project may be on another machine, or gone. Trivial sessions
    are included, since a change is a change.
    """
    is_spelled_so = f"path {_IN_LIST} OR canonical_path {_IN_LIST}"
    listed = json.dumps(spellings)
    rows = _file_rows(db, Condition(is_spelled_so, [listed, listed]), filters)
    ending = "/" + paths.slashed(paths.normal(typed)).replace("\\", "/")
    if not rows and not paths.is_absolute(typed) and not ending.startswith("/.."):
        ends_so = "substr(replace(canonical_path, '\\', '/'), -length(?)) = ?"
        rows = _file_rows(db, Condition(ends_so, [ending, ending]), filters)
    by_root = defaultdict(list)
    for row in rows:
        by_root[row["root_id"]].append(row)
    latest = sorted(by_root, key=lambda id_: by_root[id_][-1]["timestamp"] or "", reverse=True)
    roots = sessions.by_ids(db, latest[:limit])
    return [Blame(roots[id_], [_event(db, row) for row in by_root[id_]]) for id_ in latest[:limit]]


def _file_rows(
    db: sqlite3.Connection, is_the_file: Condition, filters: Filters
) -> list[sqlite3.Row]:
    where, values = selected_roots(db, filters)
    forks = json.dumps(list(forks_without_origin(db, filters)))
    return select_named(
        db,
        f"""SELECT own.root_id, files.id, action, canonical_path, lines_added, lines_removed,
            files.timestamp, files.session_id, tool_use_id
        FROM files CROSS JOIN tool_calls AS call ON call.id = files.id
        JOIN sessions AS own ON own.id = files.session_id
        JOIN sessions AS s ON s.id = own.root_id
        WHERE canonical_path IN (SELECT canonical_path FROM files WHERE {is_the_file.sql})
            AND (NOT is_copy OR own.number {_IN_LIST}) AND {where}
        ORDER BY files.timestamp, files.id""",
        [*is_the_file.values, forks, *values],
    ).fetchall()


def _event(db: sqlite3.Connection, row: sqlite3.Row) -> FileEvent:
    return FileEvent(
        action=row["action"],
        path=row["canonical_path"],
        lines_added=row["lines_added"],
        lines_removed=row["lines_removed"],
        timestamp=row["timestamp"],
        session_id=row["session_id"],
        tool_use_id=row["tool_use_id"],
        prompt=_prompt_behind(db, row["id"]),
    )


def _prompt_behind(db: sqlite3.Connection, call_id: int) -> str | None:
    """Return the prompt that led to a call.

    In a subagent that is the prompt before the call that started it, or else its own task.
    """
    (starting_call_id,) = db.execute(
        """SELECT min(id) FROM tool_calls
        WHERE subagent_id = (SELECT id FROM sessions WHERE number = ?)""",
        [row_ids.session_number(call_id)],
    ).fetchone()
    for row_id in filter(None, [starting_call_id, call_id]):
        dialogue = Dialogue(db, row_ids.session_number(row_id), with_rewound=True)
        if request := dialogue.request_behind(row_ids.position_of(row_id)):
            return dialogue.request_line(request, PROMPT_LENGTH)
    return None
