"""What was done on each day. A session that spans days is on each, with that day's part."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Container
from datetime import date
from functools import lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

from journal import secrets
from journal.clock import END_OF_TIME
from journal.model import gaps
from journal.model.kinds import SessionKind
from journal.outcomes import headlines
from journal.outcomes.headlines import ChangedFile
from journal.query import endings, outline, sessions, spending, work_in_git
from journal.query.dates import LOCAL_DAY, Span
from journal.query.dialogue import Dialogue
from journal.query.filters import Filters, selected_roots
from journal.query.prices import PriceList, Spend
from journal.query.session_details import Commit, PullRequest
from journal.query.sessions import Session
from journal.store import work_done

if TYPE_CHECKING:
    from journal.tracing.landings import Landings

ASKED_LENGTH = 200
_SESSIONS_KEPT = 32


class SessionDay(NamedTuple):
    session_id: str
    short_id: str
    title: str
    subtitle: str | None  # None where the session spans days, since it is about them all
    kind: SessionKind
    git_branch: str | None
    started_at: str  # that day
    active_ms: int
    cost_usd: float
    unpriced_models: list[str]
    asked: list[str]
    requests: list[str]  # those of `asked` that say something
    outcome: str | None
    files: list[ChangedFile]
    commits: list[Commit]
    pull_requests: list[PullRequest]
    notes: list[str]
    # These are the fields of `InGit`, for that day's edits.
    other_commits: list[Commit]
    uncommitted_files: list[str]
    is_never_committed: bool
    agent: str
    is_agent_shown: bool
    unrecorded: frozenset[str]


class ProjectDay(NamedTuple):
    project: str
    path: str
    active_ms: int
    cost_usd: float
    sessions: list[SessionDay]
    unrecorded: frozenset[str]


class Day(NamedTuple):
    date: date
    active_ms: int
    cost_usd: float  # with that of the sessions hidden as trivial
    unpriced_models: list[str]
    hidden_trivial: int
    projects: list[ProjectDay]
    unrecorded: frozenset[str]


class _DayTotals:
    """The time and tokens of one family on one day."""

    def __init__(self) -> None:
        self.first_slot = END_OF_TIME
        self.active_ms = 0
        self.spend = Spend()


def days(
    db: sqlite3.Connection,
    span: Span,
    filters: Filters,
    prices: PriceList,
    only: Container[str] | None = None,
    landings: "Landings | None" = None,
) -> list[Day]:
    """Return the days in `span` on which anything happened, earliest first.

    `only` has the ids of the sessions to take, if not all. Git is read only with `landings`.
    """
    where, values = selected_roots(db, filters)
    members = db.execute(
        f"""SELECT own.number, s.id, own.id = s.id FROM sessions AS s
        JOIN sessions AS own ON own.root_id = s.id WHERE {where}""",
        values,
    ).fetchall()
    root_ids = {
        number: root_id for number, root_id, _ in members if only is None or root_id in only
    }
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
    load = lru_cache(_SESSIONS_KEPT)(partial(_LoadedSession, db, landings))
    return [_day(db, date.fromisoformat(day), by_day[day], load, filters) for day in sorted(by_day)]


def _day(
    db: sqlite3.Connection,
    day: date,
    by_root: dict[str, _DayTotals],
    load: Callable[[Session], "_LoadedSession"],
    filters: Filters,
) -> Day:
    roots = sessions.by_ids(db, list(by_root)).values()
    shown = [root for root in roots if filters.shows(root.is_trivial, root.is_starred)]
    by_project: dict[tuple[str, str], list[SessionDay]] = defaultdict(list)
    for root in shown:
        work = load(root).on(Span(day, day), by_root[root.id])
        by_project[root.project, root.project_path].append(work)
    projects = [
        ProjectDay(
            project=name,
            path=path,
            active_ms=sum(work.active_ms for work in works),
            cost_usd=round(sum(work.cost_usd for work in works), 6),
            sessions=sorted(works, key=lambda work: (work.started_at, work.session_id)),
            unrecorded=gaps.of_sum(work.unrecorded for work in works),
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
        unrecorded=gaps.of_sum(root.unrecorded for root in roots),
    )


class _LoadedSession:
    """All that a session did, read once for however many days it spans."""

    def __init__(self, db: sqlite3.Connection, landings: "Landings | None", root: Session) -> None:
        self._db = db
        self._landings = landings
        self._root = root
        self._dialogue = Dialogue(db, sessions.number(db, root.id))
        self._said = self._dialogue.own()
        self._work = work_done.load(db, root.id)

    def on(self, day: Span, totals: _DayTotals) -> SessionDay:
        root, dialogue = self._root, self._dialogue
        is_on_day = day.test(default=root.started_at)
        said = [one for one in self._said if is_on_day(one.timestamp)]
        work = self._work.where(lambda item: is_on_day(item.timestamp))
        asked = [one for one in said if one.is_request and one.text]
        lines = {one: dialogue.request_line(one, ASKED_LENGTH) for one in asked}
        started_at = root.started_at
        if started_at < day.start:
            started_at = next((one.timestamp for one in asked if one.timestamp), totals.first_slot)
        return SessionDay(
            session_id=root.id,
            short_id=sessions.short_id(self._db, root.id),
            title=root.title,
            subtitle=root.subtitle if is_on_day(None) and is_on_day(root.ended_at) else None,
            kind=root.kind,
            git_branch=root.git_branch,
            started_at=started_at,
            active_ms=totals.active_ms,
            cost_usd=round(totals.spend.cost_usd, 6),
            unpriced_models=sorted(totals.spend.unpriced_models),
            asked=list(lines.values()),
            requests=[line for one, line in lines.items() if dialogue.says_something(one)],
            outcome=endings.of(self._db, root, dialogue, said, work, until=day.end),
            files=headlines.changed_files(work.edits, root.project_path),
            commits=outline.masked_commits(work.commits),
            pull_requests=outline.masked_pull_requests(work.pull_requests),
            notes=[secrets.mask(note) for note in root.notes],
            agent=root.agent,
            is_agent_shown=root.is_agent_shown,
            unrecorded=root.unrecorded,
            **work_in_git.of(self._landings, root, self._work, is_on_day)._asdict(),
        )
