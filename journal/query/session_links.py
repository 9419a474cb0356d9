"""Linking a fork to its origin, and a planning session to the one that carried the plan out."""

import sqlite3
from enum import StrEnum
from typing import NamedTuple

from journal.model.calls import CallKind
from journal.model.kinds import Claim, SessionKind
from journal.outcomes import plans
from journal.query import sessions
from journal.query.dialogue import Dialogue
from journal.query.sessions import Session
from journal.store import planning_calls, row_ids

# A plan that is handed to a session is among its first entries.
_OPENING_POSITIONS = 20
# So many of a project's sessions, before or after one, are looked at for the other end of a plan.
_NEIGHBOURS = 200


class Relation(StrEnum):
    ORIGIN = "origin"  # this one is a fork or a continuation of it
    FORK = "fork"
    PLANNED_IN = "planned_in"
    CARRIED_OUT_IN = "carried_out_in"


class Link(NamedTuple):
    relation: Relation
    session_id: str
    short_id: str
    title: str
    ended_at: str


def of(db: sqlite3.Connection, session: Session, dialogue: Dialogue) -> list[Link]:
    if session.kind != SessionKind.MAIN:
        return []
    relations = _forks_and_origins(db, session)
    relations |= dict.fromkeys(_planners(db, session, dialogue), Relation.PLANNED_IN)
    relations |= dict.fromkeys(_implementers(db, session, dialogue), Relation.CARRIED_OUT_IN)
    found = sorted(sessions.by_ids(db, list(relations)).values(), key=lambda s: (s.ended_at, s.id))
    return [
        Link(relations[one.id], one.id, sessions.short_id(db, one.id), one.title, one.ended_at)
        for one in found
    ]


def _forks_and_origins(db: sqlite3.Connection, session: Session) -> dict[str, Relation]:
    # Of two sessions with the same replies, the origin has the better claim, or else ended first.
    sharing = db.execute(
        f"""SELECT DISTINCT other.session_id,
            (other.claim, ended_at, other.session_id) < (own.claim, :ended_at, :id)
        FROM shared_usage AS own CROSS JOIN shared_usage AS other USING (message_id)
        CROSS JOIN sessions ON sessions.id = other.session_id
        WHERE own.session_id = :id AND other.session_id <> :id AND kind = 'main'
            AND ({Claim.NAMED} IN (other.claim, own.claim) OR NOT EXISTS (
                SELECT 1 FROM shared_usage
                WHERE message_id = own.message_id AND claim = {Claim.NAMED}))
        UNION ALL
        SELECT value, 1 FROM session_labels WHERE session_id = :id AND kind = 'origin'
        UNION ALL
        SELECT session_id, 0 FROM session_labels WHERE kind = 'origin' AND value = :id""",
        {"id": session.id, "ended_at": session.ended_at},
    )
    return {id_: Relation.ORIGIN if is_origin else Relation.FORK for id_, is_origin in sharing}


def _planners(db: sqlite3.Connection, session: Session, dialogue: Dialogue) -> list[str]:
    """Return the latest session before it that proposed the plan that it opens with."""
    plan = _opening_plan(db, dialogue, dialogue.number)
    for session_id, number in _neighbours(db, session, is_later=False) if plan else ():
        if any(plans.are_same(plan, one) for one in _proposed_plans(db, dialogue, number)):
            return [session_id]
    return []


def _implementers(db: sqlite3.Connection, session: Session, dialogue: Dialogue) -> list[str]:
    """Return the later sessions that open with one of its plans, or act on its plan's file."""
    if not (proposed := _proposed_plans(db, dialogue, dialogue.number)):
        return []
    written = _plan_files(db, dialogue.number, is_read=False)
    return [
        session_id
        for session_id, number in _neighbours(db, session, is_later=True)
        if (
            (plan := _opening_plan(db, dialogue, number))
            and any(plans.are_same(plan, one) for one in proposed)
        )
        or (
            written
            and written & _plan_files(db, number, is_read=True)
            and _changed_files(db, number)
        )
    ]


def _neighbours(
    db: sqlite3.Connection, session: Session, *, is_later: bool
) -> list[tuple[str, int]]:
    """List the ids and numbers of its project's sessions on one side of it, the nearest first."""
    return db.execute(
        f"""SELECT id, number FROM sessions
        WHERE project_id = (SELECT project_id FROM sessions WHERE id = :id) AND kind = 'main'
            AND agent = :agent AND started_at {">" if is_later else "<"} :start
        ORDER BY started_at {"" if is_later else "DESC"}, id LIMIT {_NEIGHBOURS}""",
        {"id": session.id, "agent": session.agent, "start": session.started_at},
    ).fetchall()


def _opening_plan(db: sqlite3.Connection, dialogue: Dialogue, number: int) -> str:
    row = db.execute(
        "SELECT text FROM messages WHERE id BETWEEN ? AND ? AND detail = 'plan'",
        row_ids.id_range(number, last=_OPENING_POSITIONS),
    ).fetchone()
    return dialogue.agent.plan_in(row[0]) if row else ""


def _proposed_plans(db: sqlite3.Connection, dialogue: Dialogue, number: int) -> list[str]:
    calls = planning_calls.of_kind(db, [number], CallKind.PLAN)
    return [dialogue.agent.describe(call.tool, call.input).plan for call in calls]


def _plan_files(db: sqlite3.Connection, number: int, *, is_read: bool) -> set[str]:
    """Return the plan files that a session read, or else those that it changed."""
    rows = db.execute(
        f"""SELECT canonical_path FROM files WHERE id BETWEEN ? AND ? AND is_scratch
        AND action {"=" if is_read else "<>"} 'read' AND canonical_path LIKE '%plans_%.md'""",
        row_ids.id_range(number),
    )
    return {path for (path,) in rows}


def _changed_files(db: sqlite3.Connection, number: int) -> int:
    sql = "SELECT files_changed FROM sessions WHERE number = ?"
    return int(db.execute(sql, [number]).fetchone()[0])
