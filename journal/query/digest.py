"""What was done on each day. A session that spans days is on each, with that day's part."""

import json
import re
import sqlite3
from collections import defaultdict
from datetime import date
from typing import Any, NamedTuple

from journal import paths, secrets
from journal.model.kinds import SessionKind
from journal.query import sessions, spending
from journal.query.dates import LOCAL_DAY, Span
from journal.query.filters import Filters, selected_roots
from journal.query.prices import PriceList, Spend
from journal.query.session_details import Commit, PullRequest
from journal.query.sessions import Session
from journal.store import row_ids
from journal.text import one_line

ASKED_LENGTH = 200
OUTCOME_LENGTH = 320

# Conditions on a row called `it`. One that has no time counts at the start of its session.
_ON_DAY = "coalesce(it.timestamp, :began) >= :start AND coalesce(it.timestamp, :began) < :end"
_IN_ROOT = f"{row_ids.sql_is_in_session('it.id', ':number')} AND NOT is_copy"
_FAMILY_IDS = "(SELECT id FROM sessions WHERE root_id = :root_id)"


class ChangedFile(NamedTuple):
    path: str  # relative, where it lies in the project
    lines_added: int
    lines_removed: int


class SessionDay(NamedTuple):
    session_id: str
    title: str
    kind: SessionKind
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


class _DayTotals:
    """The time and tokens of one family on one day."""

    def __init__(self) -> None:
        self.first_slot = "9"  # This sorts after every stored time.
        self.active_ms = 0
        self.spend = Spend()


def days(db: sqlite3.Connection, span: Span, filters: Filters, prices: PriceList) -> list[Day]:
    """Return the days in `span` on which anything happened, earliest first."""
    where, values = selected_roots(db, filters)
    members = db.execute(
        f"""SELECT own.number, s.id, own.id = s.id FROM sessions AS s
        JOIN sessions AS own ON own.root_id = s.id WHERE {where}""",
        values,
    ).fetchall()
    root_ids = {number: root_id for number, root_id, _ in members}
    roots = {number for number, _, is_root in members if is_root}
    in_span = "session IN (SELECT value FROM json_each(?)) AND slot >= ? AND slot < ?"
    bounds = [json.dumps(list(root_ids)), span.start, span.end]

    by_day: dict[str, dict[str, _DayTotals]] = defaultdict(lambda: defaultdict(_DayTotals))
    for number, day, slot, active_ms in db.execute(
        f"SELECT session, {LOCAL_DAY}, slot, active_ms FROM activity WHERE {in_span}", bounds
    ):
        totals = by_day[day][root_ids[number]]
        totals.first_slot = min(totals.first_slot, slot)
        # A subagent works while its parent waits, so its time is counted there.
        if number in roots:
            totals.active_ms += active_ms
    for spent in spending.by_day(db, prices, in_span, bounds):
        totals = by_day[spent.day][root_ids[spent.session]]
        totals.first_slot = min(totals.first_slot, spent.first_slot)
        totals.spend = totals.spend.plus(prices.spend(spent.tariff, spent.used))
    return [
        _day(db, date.fromisoformat(day), by_day[day], filters.include_trivial)
        for day in sorted(by_day)
    ]


def _day(
    db: sqlite3.Connection, day: date, by_root: dict[str, _DayTotals], include_trivial: bool
) -> Day:
    roots = sessions.by_ids(db, list(by_root)).values()
    shown = [root for root in roots if include_trivial or root.is_starred or not root.is_trivial]
    by_project: dict[tuple[str, str], list[SessionDay]] = defaultdict(list)
    for root in shown:
        work = _session_day(db, root, Span(day, day), by_root[root.id])
        by_project[root.project, root.project_path].append(work)
    projects = [
        ProjectDay(
            project=name,
            path=path,
            active_ms=sum(work.active_ms for work in works),
            cost_usd=round(sum(work.cost_usd for work in works), 6),
            sessions=sorted(works, key=lambda work: (work.started_at, work.session_id)),
        )
        for (name, path), works in by_project.items()
    ]
    spends = [totals.spend for totals in by_root.values()]
    return Day(
        date=day,
        active_ms=sum(totals.active_ms for totals in by_root.values()),
        cost_usd=round(sum(spend.cost_usd for spend in spends), 6),
        unpriced_models=sorted({model for spend in spends for model in spend.unpriced_models}),
        hidden_trivial=len(by_root) - len(shown),
        projects=sorted(projects, key=lambda project: (-project.active_ms, project.project)),
    )


def _session_day(
    db: sqlite3.Connection, root: Session, day: Span, totals: _DayTotals
) -> SessionDay:
    values = {
        "start": day.start,
        "end": day.end,
        "began": root.started_at,
        "root_id": root.id,
        "number": sessions.number(db, root.id),
    }

    def select(sql: str) -> list[Any]:
        return db.execute(sql, values).fetchall()

    asked = select(
        f"""SELECT text, timestamp FROM messages AS it WHERE {_IN_ROOT} AND {_ON_DAY}
        AND NOT is_rewound AND (+kind = 'prompt' OR (+kind = 'command' AND text LIKE '/% %'))
        ORDER BY id"""
    )
    last_reply = select(
        f"""SELECT text FROM messages AS it WHERE {_IN_ROOT} AND {_ON_DAY} AND NOT is_sidechain
        AND (+kind = 'reply' OR detail = 'away') ORDER BY id DESC LIMIT 1"""
    )
    files = select(
        f"""SELECT canonical_path, sum(lines_added), sum(lines_removed) FROM sessions
        CROSS JOIN files AS it ON {row_ids.sql_is_in_session("it.id", "number")}
        CROSS JOIN tool_calls AS call ON call.id = it.id
        WHERE sessions.id IN {_FAMILY_IDS} AND {_ON_DAY} AND action <> 'read' AND NOT is_copy
        GROUP BY 1 ORDER BY sum(lines_added + lines_removed) DESC, 1"""
    )
    commits = select(
        f"""SELECT sha, subject FROM commits AS it JOIN tool_calls USING (session_id, position)
        WHERE it.session_id IN {_FAMILY_IDS} AND {_ON_DAY} AND NOT is_copy ORDER BY it.timestamp"""
    )
    pull_requests = select(
        f"""SELECT url, repository, number FROM pull_requests AS it
        WHERE it.session_id IN {_FAMILY_IDS} AND {_ON_DAY} GROUP BY url ORDER BY min(timestamp)"""
    )
    started_at = root.started_at
    if started_at < day.start:
        started_at = next((timestamp for _, timestamp in asked if timestamp), totals.first_slot)
    return SessionDay(
        session_id=root.id,
        title=root.title,
        kind=root.kind,
        git_branch=root.git_branch,
        started_at=started_at,
        active_ms=totals.active_ms,
        cost_usd=round(totals.spend.cost_usd, 6),
        unpriced_models=sorted(totals.spend.unpriced_models),
        asked=[one_line(secrets.mask(text), ASKED_LENGTH) for text, _ in asked if text],
        outcome=next((_shorten_reply(text) for (text,) in last_reply), None),
        files=[
            ChangedFile(secrets.mask(paths.below(path, root.project_path) or path), added, removed)
            for path, added, removed in files
        ],
        commits=[Commit(sha, secrets.mask(subject)) for sha, subject in commits],
        pull_requests=[
            PullRequest(secrets.mask(url), repository, number)
            for url, repository, number in pull_requests
        ],
        notes=[secrets.mask(note) for note in root.notes],
    )


def _shorten_reply(reply: str) -> str:
    """Return a reply's first sentences, without code blocks, tables and Markdown's marks."""
    prose = "\n".join(secrets.mask(reply).split("```")[::2])
    lines = [line.strip() for line in prose.splitlines()]
    kept = [re.sub(r"^(?:#+|[-*>]|[0-9]+\.) +", "", line) for line in lines if line[:1] not in "|"]
    kept = [line.replace("**", "") for line in kept if line.strip("-_* ")]
    ended = [line if line[-1] in ".:!?。" else f"{line}." for line in kept[:-1] if line] + kept[-1:]
    text = one_line(" ".join(ended) or secrets.mask(reply), OUTCOME_LENGTH)
    last_stop = text.rfind(". ")
    return text[: last_stop + 1] if text.endswith("…") and last_stop > OUTCOME_LENGTH // 3 else text
