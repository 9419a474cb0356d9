"""Finding the sessions that stopped with something left to do. In doubt, a session is finished."""

import sqlite3
from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import partial
from typing import NamedTuple

from journal.clock import END_OF_TIME
from journal.model.kinds import SessionKind
from journal.outcomes import headlines
from journal.query import session_links, sessions, stops, todos
from journal.query.dialogue import Dialogue
from journal.query.filters import Filters
from journal.query.session_links import Relation
from journal.query.sessions import Project, Session
from journal.query.stops import Stop, StopKind
from journal.store import work_done
from journal.text import count

_TODOS_NAMED = 3


class ReasonKind(StrEnum):
    TODOS = "todos"
    QUESTION = "question"
    INTERRUPT = "interrupt"
    PLAN = "plan"


class Reason(NamedTuple):
    kind: ReasonKind
    text: str  # a sentence
    items: list[str]  # the to-dos, or else the question, the request or the plan's name


class Unfinished(NamedTuple):
    session: Session
    reasons: list[Reason]


def latest_first(
    db: sqlite3.Connection, filters: Filters, memory: "Memory | None" = None
) -> Iterator[Unfinished]:
    """Sessions are read one by one, so take no more than are needed."""
    reasons_of = memory.reader(db) if memory else partial(reasons, db)
    for session in sessions.recent(db, filters._replace(include_trivial=True), None):
        found = reasons_of(session)
        # A short session matters too if it left a plan, to-dos or changes behind.
        matters = session.files_changed or are_lasting(found)
        if found and (matters or filters.shows(session.is_trivial, session.is_starred)):
            yield Unfinished(session, found)


class Memory:
    """Spares a server from reading every session again for each request.

    A finished session stays so until it goes on. Any later work in its project may finish another.
    """

    def __init__(self) -> None:
        self._known: dict[str, tuple[str, Project, list[Reason]]] = {}

    def reader(self, db: sqlite3.Connection) -> Callable[[Session], list[Reason]]:
        projects = {project.path: project for project in sessions.projects(db)}
        running_since = stops.running_since()

        def read(session: Session) -> list[Reason]:
            project = projects[session.project_path]
            ended_at, project_then, found = self._known.get(session.id, ("", project, []))
            if ended_at != session.ended_at or (found and project_then != project):
                found = reasons(db, session)
                if session.ended_at < running_since:
                    self._known[session.id] = session.ended_at, project, found
            return found

        return read


def are_lasting(found: list[Reason]) -> bool:
    return any(reason.kind in (ReasonKind.TODOS, ReasonKind.PLAN) for reason in found)


def reasons(db: sqlite3.Connection, session: Session, until: str = END_OF_TIME) -> list[Reason]:
    """Say what a session had left open before a time. Secrets are masked."""
    if session.kind != SessionKind.MAIN:
        return []
    dialogue = Dialogue(db, sessions.number(db, session.id))
    found = []
    stop = stops.of(db, dialogue)
    if (stop.timestamp or "") < until and (reason := _of_stop(db, session, stop)):
        found.append(reason)
    if items := [todo.text for todo in todos.still_open(db, session, dialogue, until)]:
        more = f"; and {len(items) - _TODOS_NAMED} more" if items[_TODOS_NAMED:] else ""
        text = f"{count(len(items), 'open to-do')}: {'; '.join(items[:_TODOS_NAMED])}{more}"
        found.append(Reason(ReasonKind.TODOS, text, items))
    if not found or _has_later_commit(db, session, until):
        return []
    # What another session went on with is that one's to finish.
    is_handed_on = any(
        link.relation in (Relation.FORK, Relation.CARRIED_OUT_IN)
        and link.ended_at > (stop.timestamp or "")
        for link in session_links.of(db, session, dialogue)
    )
    return [] if is_handed_on else found


def _has_later_commit(db: sqlite3.Connection, session: Session, until: str) -> bool:
    """Has a later session taken the work further on its branch?"""
    if not headlines.own_branch(session.git_branch):
        return False
    row = db.execute(
        """SELECT 1 FROM commits CROSS JOIN sessions ON sessions.id = session_id
        WHERE branch = ?1 AND timestamp < ?2 AND started_at > ?3
            AND project_id = (SELECT project_id FROM sessions WHERE id = ?4)""",
        [session.git_branch, until, session.ended_at, session.id],
    ).fetchone()
    return row is not None


def _of_stop(db: sqlite3.Connection, session: Session, stop: Stop) -> Reason | None:
    items = [stop.about] if stop.about else []
    if stop.kind == StopKind.PLAN:
        return Reason(ReasonKind.PLAN, ": ".join(["A plan that no session took up", *items]), items)
    if stop.kind == StopKind.QUESTION:
        return Reason(ReasonKind.QUESTION, f"An unanswered question: {stop.about}", items)
    if stop.kind in (StopKind.FINISHED, StopKind.COMMITTING) or stop.may_be_running:
        return None
    if stop.kind == StopKind.CUT_OFF and not _has_uncommitted_edits(db, session):
        return None
    return Reason(ReasonKind.INTERRUPT, stops.describe(stop).removesuffix("."), items)


def _has_uncommitted_edits(db: sqlite3.Connection, session: Session) -> bool:
    """A transcript that merely breaks off matters only if it leaves changes behind."""
    work = work_done.load(db, session.id)
    last_commit = max((commit.position for commit in work.commits), default=0)
    return any(edit.position > last_commit for edit in work.edits)
