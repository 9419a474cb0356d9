"""A session's to-do list, going by the calls in its transcript."""

import re
import sqlite3

from journal import secrets
from journal.agents import registry
from journal.clock import END_OF_TIME
from journal.model.calls import CallKind, Todo, TodoStatus
from journal.query import sessions
from journal.query.dialogue import Dialogue
from journal.query.sessions import Session
from journal.store import planning_calls, row_ids, work_done
from journal.text import clean, one_line

_TEXT_CHARS = 200
_OPEN = (TodoStatus.IN_PROGRESS, TodoStatus.PENDING)
# An agent often does the last item on its list without ticking it off.
_COMMITTING = re.compile(r"(?i)commit(?: and push)?(?: (?:the|all))?(?: changes| fix| work)?")
_WRAPPING_UP = re.compile(r"(?i)commit.*|(?:push|open|create)\b.*\b(?:PR|pull request)")


def still_open(
    db: sqlite3.Connection, session: Session, dialogue: Dialogue, until: str = END_OF_TIME
) -> list[Todo]:
    """List them as they stood before a time, those in progress first. Secrets are masked."""
    own = planning_calls.of_kind(db, [dialogue.number], CallKind.TODOS)
    helpers = _helpers(db, session) if own else []
    calls = (
        planning_calls.of_kind(db, [dialogue.number, *helpers], CallKind.TODOS) if helpers else own
    )
    private: list[Todo] = []
    shared: dict[str, Todo] = {}
    for call in calls:
        if call.is_error or (call.timestamp or "") >= until:
            continue
        change = dialogue.agent.todo_change(call.tool, call.input, call.output or "")
        is_own = call.number == dialogue.number
        if change and change.is_whole_list and is_own:
            private, shared = [item for item in change.items if item.key is None], {}
        for item in change.items if change else ():
            old = shared.get(item.key or "")
            # Helpers tick off the session's tasks. Those that they add are their own affair.
            if item.key and (old or (is_own and item.text)):
                old = old or item
                shared[item.key] = Todo(item.key, item.text or old.text, item.status or old.status)
    still = [item for item in (*private, *shared.values()) if item.status in _OPEN]
    if any(_WRAPPING_UP.match(item.text) for item in still):
        landed = work_done.load(db, session.id).between(own[-1].position, row_ids.MAX_POSITION)
        if landed.pull_requests or landed.commits:
            done = _WRAPPING_UP if landed.pull_requests else _COMMITTING
            still = [item for item in still if not done.fullmatch(item.text)]
    return [
        item._replace(text=one_line(secrets.mask(clean(item.text)), _TEXT_CHARS))
        for status in _OPEN
        for item in still
        if item.status == status and item.text.strip()
    ]


def names_by_position(db: sqlite3.Connection, session: Session) -> dict[int, str]:
    """Name the task that a call changes, where the call has only its key. Secrets are masked."""
    agent, own = registry.get(session.agent), sessions.number(db, session.id)
    if not planning_calls.of_kind(db, [own], CallKind.TODOS):
        return {}
    root = sessions.find_root(db, session.id)
    sharing = {own, sessions.number(db, root.id), *_helpers(db, root)}
    known: dict[str, str] = {}
    names = {}
    for call in planning_calls.of_kind(db, sorted(sharing), CallKind.TODOS):
        change = agent.todo_change(call.tool, call.input, call.output or "")
        for key, text, _ in change.items if change else ():
            if key and text:
                known[key] = text
            elif key in known and call.number == own:
                names[call.position] = secrets.mask(known[key])
    return names


def _helpers(db: sqlite3.Connection, session: Session) -> list[int]:
    """Return the numbers of its subagents, and of the teammates that worked while it did."""
    sql = "SELECT number FROM sessions WHERE root_id = ?1 AND id <> ?1"
    rows = db.execute(sql, [session.id]).fetchall()
    if session.team:
        rows += db.execute(
            """SELECT number FROM sessions
            WHERE team = ? AND root_id <> ? AND ended_at >= ? AND started_at <= ?""",
            [session.team, session.id, session.started_at, session.ended_at],
        )
    return [number for (number,) in rows]
