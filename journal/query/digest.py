"""What was done on each day. A session that spans days is on each, with that day's part."""

import json
import re
import sqlite3
from collections import defaultdict
from datetime import date
from typing import Any, NamedTuple

from journal import paths, secrets
from journal.query import filters as filtering
from journal.query import sessions
from journal.query.dates import LOCAL_DAY, Span
from journal.query.filters import Filters
from journal.query.prices import PriceList, Spend
from journal.query.session_details import Commit, PullRequest
from journal.query.sessions import Session
from journal.store.database import ROW_SPAN
from journal.store.row_ids import id_range
from journal.text import one_line

ASKED_LENGTH = 200
OUTCOME_LENGTH = 320


class ChangedFile(NamedTuple):
    path: str  # relative, where it lies in the project
    lines_added: int
    lines_removed: int


class SessionDay(NamedTuple):
    session_id: str
    title: str
    kind: str
    git_branch: str | None
    started_at: str  # that day
    active_ms: int
    cost_usd: float
    unpriced_models: list[str]
    asked: list[str]
    outcome: str | None
    files: list[ChangedFile]
    commits: list[Commit]
    pull_requests: list[PullRequest]
    notes: list[str]


class ProjectDay(NamedTuple):
    project: str
    path: str
    active_ms: int
    cost_usd: float
    sessions: list[SessionDay]


class Day(NamedTuple):
    date: date
    active_ms: int
    cost_usd: float  # with that of the sessions hidden as trivial
    unpriced_models: list[str]
    hidden_trivial: int
    projects: list[ProjectDay]


class _Part:
    """One session's family on one day."""

    def __init__(self) -> None:
        self.first_slot = "9"
        self.active_ms = 0
        self.spend = Spend()


def days(db: sqlite3.Connection, span: Span, filters: Filters, prices: PriceList) -> list[Day]:
    """The days in `span` on which anything happened, earliest first."""
    where, values = filtering.selected_roots(db, filters)
    members = f"""sessions AS s JOIN sessions AS own ON own.root_id = s.id CROSS JOIN {{}} AS totals
        ON session = own.number WHERE {where} AND slot >= ? AND slot < ?"""
    given = [*values, span.start, span.end]
    parts: dict[str, dict[str, _Part]] = defaultdict(lambda: defaultdict(_Part))
    for root, day, slot, active_ms in db.execute(
        f"""SELECT s.id, {LOCAL_DAY}, slot, totals.active_ms * (own.id = s.id)
        FROM {members.format("activity")}""",
        given,
    ):
        part = parts[day][root]
        part.first_slot = min(part.first_slot, slot)
        part.active_ms += active_ms
    for root, day, _, slot, model, is_long, _, *tokens in db.execute(
        f"SELECT s.id, {LOCAL_DAY}, totals.* FROM {members.format('spending')}", given
    ):
        part = parts[day][root]
        part.first_slot = min(part.first_slot, slot)
        part.spend = part.spend.plus(prices.spend(model, slot, is_long, *tokens))
    return [
        _day(db, date.fromisoformat(day), parts[day], filters.include_trivial)
        for day in sorted(parts)
    ]


def _day(db: sqlite3.Connection, day: date, parts: dict[str, _Part], include_trivial: bool) -> Day:
    found = sessions.by_ids(db, list(parts)).values()
    shown = [s for s in found if include_trivial or s.is_starred or not s.is_trivial]
    by_project: dict[tuple[str, str], list[SessionDay]] = defaultdict(list)
    for session in shown:
        work = _work(db, session, Span(day, day), parts[session.id])
        by_project[session.project, session.project_path].append(work)
    projects = [
        ProjectDay(
            name,
            path,
            sum(work.active_ms for work in works),
            round(sum(work.cost_usd for work in works), 6),
            sorted(works, key=lambda work: (work.started_at, work.session_id)),
        )
        for (name, path), works in by_project.items()
    ]
    return Day(
        day,
        sum(part.active_ms for part in parts.values()),
        round(sum(part.spend.cost_usd for part in parts.values()), 6),
        sorted({model for part in parts.values() for model in part.spend.unpriced_models}),
        len(parts) - len(shown),
        sorted(projects, key=lambda project: (-project.active_ms, project.project)),
    )


def _work(db: sqlite3.Connection, session: Session, span: Span, part: _Part) -> SessionDay:
    family = db.execute(
        "SELECT id, number FROM sessions WHERE root_id = ?", [session.id]
    ).fetchall()
    names = {
        "start": span.start,
        "end": span.end,
        "began": session.started_at,
        "ids": json.dumps([id_ for id_, _ in family]),
    }
    names["first"], names["last"] = map(str, id_range(sessions.number(db, session.id)))

    def rows(sql: str) -> list[Any]:
        that_day = (
            "coalesce(it.timestamp, :began) >= :start AND coalesce(it.timestamp, :began) < :end"
        )
        own = "it.id BETWEEN CAST(:first AS INTEGER) AND CAST(:last AS INTEGER) AND NOT is_copy"
        family = "it.session_id IN (SELECT value FROM json_each(:ids))"
        return db.execute(sql.format(that_day=that_day, own=own, family=family), names).fetchall()

    asked = rows(
        """SELECT text, timestamp FROM messages AS it WHERE {own} AND {that_day} AND NOT is_rewound
        AND (+kind = 'prompt' OR (+kind = 'command' AND text LIKE '/% %')) ORDER BY id"""
    )
    endings = rows(
        """SELECT kind, text FROM messages AS it WHERE {own} AND {that_day} AND NOT is_sidechain
        AND (+kind = 'reply' OR detail = 'away') ORDER BY id DESC LIMIT 1"""
    )
    files = rows(
        f"""SELECT canonical_path, sum(lines_added), sum(lines_removed) FROM sessions
        CROSS JOIN files AS it
            ON it.id BETWEEN number * {ROW_SPAN} AND (number + 1) * {ROW_SPAN} - 1
        CROSS JOIN tool_calls AS call ON call.id = it.id
        WHERE sessions.id IN (SELECT value FROM json_each(:ids)) AND {{that_day}}
            AND action <> 'read' AND NOT is_copy
        GROUP BY 1 ORDER BY sum(lines_added + lines_removed) DESC, 1"""
    )
    commits = rows(
        """SELECT sha, subject FROM commits AS it JOIN tool_calls USING (session_id, position)
        WHERE {family} AND {that_day} AND NOT is_copy ORDER BY it.timestamp"""
    )
    pull_requests = rows(
        """SELECT url, repository, number FROM pull_requests AS it WHERE {family} AND {that_day}
        GROUP BY url ORDER BY min(timestamp)"""
    )
    first_asked = next((timestamp for _, timestamp in asked if timestamp), None)
    return SessionDay(
        session.id,
        session.title,
        session.kind,
        session.git_branch,
        session.started_at if session.started_at >= span.start else first_asked or part.first_slot,
        part.active_ms,
        round(part.spend.cost_usd, 6),
        sorted(part.spend.unpriced_models),
        [one_line(secrets.mask(text), ASKED_LENGTH) for text, _ in asked if text],
        _shortened(endings[0][1]) if endings else None,
        [
            ChangedFile(secrets.mask(paths.below(path, session.project_path) or path), *counts)
            for path, *counts in files
        ],
        [Commit(sha, secrets.mask(subject)) for sha, subject in commits],
        [PullRequest(secrets.mask(url), *rest) for url, *rest in pull_requests],
        [secrets.mask(note) for note in session.notes],
    )


def _shortened(reply: str) -> str:
    """Its prose, without code blocks, tables and Markdown's marks, up to the end of a sentence."""
    prose = "\n".join(secrets.mask(reply).split("```")[::2])
    lines = [line.strip() for line in prose.splitlines()]
    kept = [re.sub(r"^(?:#+|[-*>]|[0-9]+\.) +", "", line) for line in lines if line[:1] not in "|"]
    kept = [line.replace("**", "") for line in kept if line.strip("-_* ")]
    ended = [line if line[-1] in ".:!?。" else f"{line}." for line in kept[:-1] if line] + kept[-1:]
    text = one_line(" ".join(ended) or secrets.mask(reply), OUTCOME_LENGTH)
    last_stop = text.rfind(". ")
    return text[: last_stop + 1] if text.endswith("…") and last_stop > OUTCOME_LENGTH // 3 else text
