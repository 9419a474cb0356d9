"""The sessions that changed or read a file."""

import json
import sqlite3
from collections import defaultdict
from typing import NamedTuple

from journal import paths, secrets
from journal.agents.claude_code import tools
from journal.query import filters as filtering
from journal.query import sessions
from journal.query.filters import Filters
from journal.query.sessions import Session
from journal.store.database import ROW_SPAN
from journal.text import one_line

PROMPT_LENGTH = 300


class FileEvent(NamedTuple):
    action: str  # read, edit or write
    path: str
    lines_added: int
    lines_removed: int
    timestamp: str | None
    session_id: str  # a subagent's, where one made the call
    tool_use_id: str
    prompt: str | None  # the last thing that a person typed before it


class Blame(NamedTuple):
    session: Session
    touches: list[FileEvent]  # in order


def of_file(
    db: sqlite3.Connection, spellings: list[str], typed: str, filters: Filters, limit: int
) -> list[Blame]:
    """Newest first. `spellings` are the absolute paths that the file may go by.

    Where none was touched, `typed` is tried as the end of a path: the project may be on another
    machine, or gone. Trivial sessions are included, since a change is a change.
    """
    listed = "IN (SELECT value FROM json_each(?))"
    tests = [(f"path {listed} OR canonical_path {listed}", [json.dumps(spellings)] * 2)]
    ending = "/" + paths.slashed(paths.normal(typed)).replace("\\", "/")
    if not paths.is_absolute(typed) and not ending.startswith("/.."):
        tests.append(("substr(replace(canonical_path, '\\', '/'), -length(?)) = ?", [ending] * 2))
    where, values = filtering.selected_roots(db, filters)
    forks = json.dumps(list(filtering.forks_without_origin(db, filters)))
    for test, given in tests:
        rows = db.execute(
            f"""SELECT s.id, files.id, action, canonical_path, lines_added, lines_removed,
                files.timestamp, files.session_id, tool_use_id
            FROM files CROSS JOIN tool_calls AS call ON call.id = files.id
            JOIN sessions AS own ON own.id = files.session_id
            JOIN sessions AS s ON s.id = own.root_id
            WHERE canonical_path IN (SELECT canonical_path FROM files WHERE {test})
                AND (NOT is_copy OR own.number {listed}) AND {where}
            ORDER BY files.timestamp, files.id""",
            [*given, forks, *values],
        ).fetchall()
        if rows:
            break
    by_session = defaultdict(list)
    for row in rows:
        by_session[row[0]].append(row[1:])
    latest = sorted(by_session, key=lambda id_: by_session[id_][-1][5] or "", reverse=True)[:limit]
    found = sessions.by_ids(db, latest)
    return [Blame(found[id_], [_touch(db, *row) for row in by_session[id_]]) for id_ in latest]


def _touch(db: sqlite3.Connection, row_id: int, *columns: object) -> FileEvent:
    return FileEvent._make([*columns, _prompt_before(db, row_id)])


def _prompt_before(db: sqlite3.Connection, row_id: int) -> str | None:
    """In a subagent, the prompt that led to the call that started it, else its task."""
    started_by = db.execute(
        """SELECT min(id) FROM tool_calls
        WHERE subagent_id = (SELECT id FROM sessions WHERE number = ?)""",
        [row_id // ROW_SPAN],
    ).fetchone()[0]
    for at in filter(None, [started_by, row_id]):
        typed = db.execute(
            """SELECT kind, text FROM messages WHERE id BETWEEN ? AND ?
            AND (+kind IN ('prompt', 'command') OR (+kind = 'task' AND session_id LIKE 'agent-%'))
            ORDER BY id DESC""",
            [at - at % ROW_SPAN, at],
        )
        for kind, text in typed:
            if kind != "command" or not (text.startswith("!") or tools.is_housekeeping(text)):
                return one_line(secrets.mask(text), PROMPT_LENGTH)
    return None
