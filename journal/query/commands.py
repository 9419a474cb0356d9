"""The shell commands that were run, each once, with how they fared."""

import json
import re
import sqlite3
from collections import defaultdict
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from journal import secrets
from journal.model.calls import CallKind
from journal.outcomes import shell
from journal.query.filters import Filters, forks_without_origin, selected_roots
from journal.store import call_history, row_ids
from journal.text import folded, without_surrogates

# JSON spells these as they are, and LIKE ignores their case, so SQL can look for a word of them.
_PLAIN_CHARS = frozenset(map(chr, range(32, 127))) - set('"\\')


class CommandOrder(StrEnum):
    DATE = "date"  # by when it last worked
    COUNT = "count"  # by how often it did


class Command(NamedTuple):
    command: str  # whole, with secrets masked
    runs: int
    worked: int
    failed: int  # a run in the background, or one with no recorded result, is neither
    last_worked_at: str | None
    last_run_at: str
    # Where it last worked, or else where it last ran.
    project: str
    session_id: str
    anchor: str


class Commands(NamedTuple):
    total: int
    commands: list[Command]


class _Run(NamedTuple):
    timestamp: str
    call_id: int
    has_worked: bool
    has_failed: bool
    is_poll: bool  # no run of its own, but it may tell how one ended


def matching(
    db: sqlite3.Connection,
    query: str,
    filters: Filters,
    order: CommandOrder,
    limit: int,
    offset: int = 0,
) -> Commands:
    """Each word or "phrase" of the query must be somewhere in a command, in any case.

    Those that run what it names come first, and of each kind those that never worked come last.
    Trivial sessions count, since one may be a single command.
    """
    words = [
        a or b for a, b in re.findall(r'"([^"]+)"(?!\S)|(\S+)', folded(without_surrogates(query)))
    ]
    runs = _runs(db, words, filters)
    # A secret is not searched, or an answer would tell that a guess at it is right.
    runs = {text: own for text, own in runs.items() if all(map(folded(text).__contains__, words))}

    def rank(text: str) -> tuple[object, ...]:
        worked = [run for run in runs[text] if run.has_worked]
        often = (len(worked), _count(runs[text])) if order == CommandOrder.COUNT else ()
        return _runs_them(text, words), bool(worked), often, max(worked or runs[text])

    page = sorted(runs, key=rank, reverse=True)[offset:][:limit]
    return Commands(len(runs), [_command(db, text, runs[text]) for text in page])


def _runs_them(command: str, words: list[str]) -> bool:
    """Are they whole words of what it runs, and not just in a message or a here-document?"""
    programs = shell.programs(folded(command), "") if words else ()
    line = " ".join(word for one in programs for word in one.words if not word.split()[1:])
    return all(re.search(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", line) for word in words)


def _runs(db: sqlite3.Connection, words: list[str], filters: Filters) -> dict[str, list[_Run]]:
    """A call that was declined never ran."""
    where, values = selected_roots(db, filters)
    plain = [word for word in words if _PLAIN_CHARS.issuperset(word) and len(word) < 1000][:20]
    rows = db.execute(
        f"""SELECT coalesce(timestamp, own.started_at) AS at, call.id, is_error,
            typeof(output) <> 'null', own.agent, name, input
        FROM tool_calls AS call INDEXED BY tool_calls_name
        CROSS JOIN sessions AS own ON own.number = {row_ids.sql_session_number("call.id")}
        CROSS JOIN sessions AS s ON s.id = own.root_id
        WHERE name IN (SELECT value FROM json_each(?)) AND at >= ? AND at < ? AND NOT is_declined
            AND (NOT is_copy OR own.number IN (SELECT value FROM json_each(?))) AND {where}
            {"AND input LIKE ? " * len(plain)}""",
        [
            json.dumps(call_history.command_tools(db)),
            filters.days.start,
            filters.days.end,
            json.dumps(list(forks_without_origin(db, filters))),
            *values,
            *(f"%{word}%" for word in plain),
        ],
    )
    runs, masked = defaultdict(list), cache(secrets.mask)
    for timestamp, call_id, is_error, has_result, agent, tool, stored_input in rows:
        view = call_history.view_of(agent, tool, stored_input)
        if view.kind == CallKind.COMMAND and (text := view.command.strip()):
            has_worked = call_history.has_worked(
                db, agent, view, call_id, has_result=has_result, is_error=is_error
            )
            run = _Run(timestamp, call_id, has_worked is True, has_worked is False, view.is_poll)
            runs[masked(without_surrogates(text))].append(run)
    return runs


def _count(runs: list[_Run]) -> int:
    return sum(not run.is_poll for run in runs) or 1


def _command(db: sqlite3.Connection, text: str, runs: list[_Run]) -> Command:
    worked = [run for run in runs if run.has_worked]
    project, session_id, anchor = db.execute(
        """SELECT projects.name, session_id, tool_use_id FROM tool_calls AS call
        JOIN sessions ON sessions.id = session_id JOIN projects ON projects.id = project_id
        WHERE call.id = ?""",
        [max(worked or runs).call_id],
    ).fetchone()
    return Command(
        command=text,
        runs=_count(runs),
        worked=len(worked),
        failed=sum(run.has_failed for run in runs),
        last_worked_at=max(worked).timestamp if worked else None,
        last_run_at=max(runs).timestamp,
        project=project,
        session_id=session_id,
        anchor=anchor,
    )
