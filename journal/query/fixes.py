"""What was done between a command's failure and the next time that it passed in its session."""

import re
import sqlite3
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from journal import paths, secrets
from journal.model.calls import SUMMARY_LENGTH, CallKind, CallView
from journal.query.failures import Failure, Fix, FixStep
from journal.store import call_history, row_ids
from journal.text import one_line

# Where errors are sent changes nothing about whether a command passes.
_MERGED_ERRORS = re.compile(r" 2>&1(?= |$)")
_SESSIONS_KEPT = 4


class _Change(NamedTuple):
    kind: CallKind
    subject: str  # a file, a command or a subagent's task
    lines_added: int = 0
    lines_removed: int = 0


class _Call(NamedTuple):
    id: int
    anchor: str
    timestamp: str | None
    is_error: bool
    has_worked: bool | None
    files: list[_Change]
    view: CallView
    command: str  # spelled so that it can be compared


class Fixes:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._calls = lru_cache(_SESSIONS_KEPT)(self._calls_of)

    def of(self, call_id: int) -> Failure | None:
        """Return None unless the call, which failed, is a shell command."""
        calls = [
            call for call in self._calls(row_ids.session_number(call_id)) if call.id >= call_id
        ]
        if not (calls and calls[0].id == call_id and calls[0].command):
            return None
        failed, *later = calls
        command = secrets.mask(failed.view.command.strip())
        for index, call in enumerate(later):
            if call.has_worked and call.command == failed.command:
                between = (one for one in later[:index] if not one.view.is_poll)
                others = (one for one in between if one.command != failed.command)
                steps = [step for one in others for step in _steps(one)]
                return Failure(command, Fix(call.anchor, call.timestamp, steps))
        return Failure(command, None)

    def _calls_of(self, number: int) -> list[_Call]:
        """List the calls that ran and could change something: commands, edits and subagents."""
        agent, project_path = self._db.execute(
            """SELECT agent, path FROM sessions JOIN projects ON projects.id = project_id
            WHERE number = ?""",
            [number],
        ).fetchone()
        files = defaultdict(list)
        for id_, path, added, removed in self._db.execute(
            """SELECT id, coalesce(canonical_path, path), lines_added, lines_removed
            FROM touched_files WHERE id BETWEEN ? AND ? AND action <> 'read' ORDER BY id, part""",
            row_ids.id_range(number),
        ):
            name = paths.below(path, project_path) or path
            files[id_].append(_Change(CallKind.EDIT, name, added, removed))
        rows = self._db.execute(
            """SELECT call.id, tool_use_id, call.timestamp, is_error, typeof(output) <> 'null',
                name, input
            FROM tool_calls AS call LEFT JOIN files USING (id)
            WHERE call.id BETWEEN ? AND ? AND NOT is_declined AND action IS NOT 'read'""",
            row_ids.id_range(number),
        )
        calls = []
        for id_, anchor, at, is_error, has_result, tool, stored in rows:
            view = call_history.view_of(agent, tool, stored)
            if id_ in files or view.kind in (CallKind.COMMAND, CallKind.SUBAGENT):
                call = _Call(
                    id=id_,
                    anchor=anchor,
                    timestamp=at,
                    is_error=bool(is_error),
                    has_worked=call_history.has_worked(
                        self._db, agent, view, id_, has_result=has_result, is_error=is_error
                    ),
                    files=files.get(id_, []),
                    view=view,
                    command=_MERGED_ERRORS.sub("", " ".join(view.command.split())),
                )
                calls.append(call)
        return calls


def _steps(call: _Call) -> list[FixStep]:
    """A patch gives a step for each of its files. A script may both patch and run commands."""
    view, changes = call.view, list(call.files)
    if view.command or not changes:
        changes.append(_Change(view.kind, view.command or view.description or view.task))
    return [
        FixStep(
            kind=change.kind,
            summary=one_line(secrets.mask(change.subject[: secrets.SCANNED_CHARS]), SUMMARY_LENGTH),
            anchor=call.anchor,
            is_error=call.is_error,
            lines_added=change.lines_added,
            lines_removed=change.lines_removed,
        )
        for change in changes
    ]
