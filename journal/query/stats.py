"""Totals of time, tokens and tool calls. They count every session, trivial ones too."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from enum import StrEnum
from operator import add
from typing import NamedTuple

from journal.model import gaps
from journal.model.kinds import Gap
from journal.query import branches, sessions, spending
from journal.query.dates import LOCAL_DAY, Span
from journal.query.filters import Filters, listed_roots, selected_roots
from journal.query.prices import PriceList, Spend, Tariff, Used
from journal.store import row_ids
from journal.store.totals import ENTRY_COUNTS, IS_DECLINED


class Grouping(StrEnum):
    DAY = "day"
    WEEK = "week"
    MONTH = "month"
    PROJECT = "project"
    MODEL = "model"
    TOOL = "tool"
    SESSION = "session"
    BRANCH = "branch"
    AGENT = "agent"


GROUPINGS = tuple(map(str, Grouping))
BY_TIME = (Grouping.DAY, Grouping.WEEK, Grouping.MONTH)
NO_BRANCH = "(none)"


class StatsRow(NamedTuple):
    key: str
    sessions: int
    active_ms: int
    prompts: int
    tool_calls: int
    failed_calls: int
    declined_calls: int
    failure_rate: float | None  # of the calls with a recorded result that were not declined
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    cache_write_1h_tokens: int
    web_searches: int
    cache_hit_rate: float | None  # the share of all input that was read from the cache
    cost_usd: float | None  # None where no model that was used has a price
    unpriced_models: list[str]
    project: str | None = None  # of a session or a branch
    title: str | None = None  # of a session, whose id is the key
    short_id: str | None = None
    unrecorded: frozenset[str] = frozenset()  # each `Gap` of any of its sessions


class Stats(NamedTuple):
    by: Grouping
    totals: StatsRow
    rows: list[StatsRow]


class DayActivity(NamedTuple):
    sessions: int
    active_ms: int
    unrecorded: frozenset[str]


class _Family(NamedTuple):
    root: int
    project: str
    root_id: str
    title: str
    agent: str
    unrecorded: frozenset[str]


class _Key(NamedTuple):
    name: str
    project: str = ""  # two projects may have branches of one name


class _Work(NamedTuple):
    active_ms: int = 0
    prompts: int = 0
    tool_calls: int = 0
    failed_calls: int = 0
    declined_calls: int = 0
    calls_without_results: int = 0


class _Tally:
    """The running totals of one row."""

    def __init__(self) -> None:
        self._families: set[_Family] = set()
        self._work = _Work()
        self._used: dict[Tariff, Used] = {}

    def add_work(self, families: set[_Family], work: _Work) -> None:
        self._families |= families
        self._work = _Work._make(map(add, self._work, work))

    def add_spent(self, family: _Family, tariff: Tariff, used: Used) -> None:
        self._families.add(family)
        so_far = self._used.get(tariff)
        self._used[tariff] = Used._make(map(add, so_far, used)) if so_far else used

    def to_row(self, key: str, prices: PriceList) -> StatsRow:
        work, spend = self._work, Spend()
        for tariff, used in self._used.items():
            spend = spend.plus(prices.spend(tariff, used))
        all_input = spend.tokens - spend.output_tokens
        judged_calls = work.tool_calls - work.declined_calls - work.calls_without_results
        is_unpriced = spend.unpriced_models and not spend.cost_usd
        return StatsRow(
            key=key,
            sessions=len(self._families),
            active_ms=work.active_ms,
            prompts=work.prompts,
            tool_calls=work.tool_calls,
            failed_calls=work.failed_calls,
            declined_calls=work.declined_calls,
            failure_rate=_share(work.failed_calls, judged_calls),
            input_tokens=spend.input_tokens,
            output_tokens=spend.output_tokens,
            cache_read_tokens=spend.cache_read_tokens,
            cache_write_tokens=spend.cache_write_tokens,
            cache_write_1h_tokens=spend.cache_write_1h_tokens,
            web_searches=spend.web_searches,
            cache_hit_rate=_share(spend.cache_read_tokens, all_input),
            cost_usd=None if is_unpriced else round(spend.cost_usd, 6),
            unpriced_models=sorted(spend.unpriced_models),
            unrecorded=gaps.of_sum(family.unrecorded for family in self._families),
        )


def totals(db: sqlite3.Connection, by: str, filters: Filters, prices: PriceList) -> Stats:
    """Add up the sessions that pass the filters. `by` is the value of a `Grouping`."""
    grouping = Grouping(by)
    families = _families(db, filters)
    overall, groups = _Tally(), defaultdict[_Key, _Tally](_Tally)
    span = [filters.days.start, filters.days.end]
    on_branch = branches.of_single_branch_sessions(db) if grouping == Grouping.BRANCH else {}

    def group(number: int, day: str) -> _Tally | None:
        key = _group_key(grouping, families[number], day, on_branch.get(number))
        return groups[key] if key else None

    for number, day, *counts in db.execute(
        f"""SELECT session, {LOCAL_DAY}, sum(active_ms), sum(prompts), sum(tool_calls),
            sum(failed_calls), sum(declined_calls)
        FROM activity WHERE slot >= ? AND slot < ? GROUP BY 1, 2""",
        span,
    ):
        if family := families.get(number):
            for tally in filter(None, [overall, group(number, day)]):
                tally.add_work({family}, _own_work(family, number, counts))

    for spent in spending.by_day(db, prices, "slot >= ? AND slot < ?", span):
        if family := families.get(spent.session):
            is_by_model = grouping == Grouping.MODEL
            own = (
                groups[_Key(spent.tariff.model)] if is_by_model else group(spent.session, spent.day)
            )
            for tally in filter(None, [overall, own]):
                tally.add_spent(family, spent.tariff, spent.used)

    if grouping == Grouping.TOOL:
        groups.update(_tally_tools(db, families, filters))
    elif grouping == Grouping.BRANCH:
        for number in families.keys() - on_branch.keys():
            _tally_branches(db, groups, number, families[number], filters.days, prices)
    rows = [
        groups[key].to_row(key.name, prices)._replace(project=key.project or None)
        for key in sorted(groups)
    ]
    if grouping == Grouping.SESSION:
        titles = {family.root_id: family.title for family in families.values()}
        rows = [
            row._replace(title=titles[row.key], short_id=sessions.short_id(db, row.key))
            for row in rows
        ]
    if grouping not in BY_TIME:
        rows.sort(key=lambda row: (-(row.cost_usd or 0), -row.tool_calls))
    return Stats(grouping, overall.to_row("total", prices), rows)


def calendar(db: sqlite3.Connection, filters: Filters) -> dict[date, DayActivity]:
    """Return each local day on which listed sessions did something."""
    where, values = listed_roots(db, filters)
    rows = db.execute(
        f"""SELECT {LOCAL_DAY}, count(DISTINCT session), sum(activity.active_ms),
            group_concat(s.unrecorded, ' ')
        FROM sessions AS s CROSS JOIN activity ON session = number WHERE {where} GROUP BY 1""",
        values,
    )
    return {
        date.fromisoformat(day): DayActivity(sessions, active_ms, gaps.parse(unrecorded))
        for day, sessions, active_ms, unrecorded in rows
    }


def _families(db: sqlite3.Connection, filters: Filters) -> dict[int, _Family]:
    """Return the families that pass the filters, by the number of each session in them."""
    where, values = selected_roots(db, filters)
    rows = db.execute(
        f"""SELECT own.number, s.number, name, s.id, s.title, s.agent, s.unrecorded
        FROM sessions AS s
        JOIN sessions AS own ON own.root_id = s.id JOIN projects ON projects.id = s.project_id
        WHERE {where}""",
        values,
    )
    return {number: _Family._make([*family, gaps.parse(lacks)]) for number, *family, lacks in rows}


def _own_work(family: _Family, number: int, counts: Sequence[int]) -> _Work:
    """A subagent works while its parent waits, so its time is counted there."""
    work = _Work(*counts)
    if Gap.RESULTS in family.unrecorded:
        work = work._replace(calls_without_results=work.tool_calls)
    return work if number == family.root else work._replace(active_ms=0)


def _group_key(grouping: Grouping, family: _Family, day: str, branch: str | None) -> _Key | None:
    """Return None where one day of one session may fall into several groups."""
    if grouping == Grouping.PROJECT:
        return _Key(family.project)
    if grouping == Grouping.AGENT:
        return _Key(family.agent)
    if grouping == Grouping.SESSION:
        return _Key(family.root_id, family.project)
    if grouping == Grouping.BRANCH:
        return None if branch is None else _branch_key(branch, family)
    if grouping == Grouping.WEEK:
        parsed = date.fromisoformat(day)
        return _Key(str(parsed - timedelta(days=parsed.weekday())))
    return _Key(day[:7] if grouping == Grouping.MONTH else day) if grouping in BY_TIME else None


def _branch_key(branch: str | None, family: _Family) -> _Key:
    return _Key(branch if branch and branch != "HEAD" else NO_BRANCH, family.project)


def _tally_branches(
    db: sqlite3.Connection,
    groups: dict[_Key, _Tally],
    number: int,
    family: _Family,
    days: Span,
    prices: PriceList,
) -> None:
    """Share out a session that changed branches, entry by entry."""
    sql = "SELECT id, started_at, git_branch FROM sessions WHERE number = ?"
    session_id, started_at, last_branch = db.execute(sql, [number]).fetchone()
    checked_out, is_in_days = branches.of(db, session_id, last_branch), days.test(started_at)
    first, last = row_ids.id_range(number)
    for position, timestamp, *counts in db.execute(ENTRY_COUNTS, {"first": first, "last": last}):
        if is_in_days(timestamp):
            tally = groups[_branch_key(checked_out.at(position), family)]
            tally.add_work({family}, _own_work(family, number, counts))
    for request in spending.by_position(db, prices, session_id, 0, row_ids.MAX_POSITION):
        if is_in_days(request.timestamp):
            tally = groups[_branch_key(checked_out.at(request.position), family)]
            tally.add_spent(family, request.tariff, request.used)


def _tally_tools(
    db: sqlite3.Connection, families: dict[int, _Family], filters: Filters
) -> dict[_Key, _Tally]:
    number = row_ids.sql_session_number("id")
    tallies: dict[_Key, _Tally] = defaultdict(_Tally)
    for tool, numbers, calls, errors, declined, without_results in db.execute(
        f"""SELECT name, json_group_array(DISTINCT {number}), count(*), sum(is_error),
            sum({IS_DECLINED}), sum({number} IN (SELECT value FROM json_each(?)))
        FROM tool_calls WHERE NOT is_copy
            AND (NOT ? OR {number} IN (SELECT value FROM json_each(?)))
            AND (NOT ? OR (timestamp >= ? AND timestamp < ?))
        GROUP BY name""",
        [
            json.dumps([n for n, family in families.items() if Gap.RESULTS in family.unrecorded]),
            filters.selects_some,
            json.dumps(list(families)),
            filters.days.is_bounded,
            filters.days.start,
            filters.days.end,
        ],
    ):
        users = {families[user] for user in json.loads(numbers) if user in families}
        work = _Work(
            tool_calls=calls,
            failed_calls=errors - declined,
            declined_calls=declined,
            calls_without_results=without_results,
        )
        tallies[_Key(tool)].add_work(users, work)
    return tallies


def _share(part: int, whole: int) -> float | None:
    return round(part / whole, 4) if whole else None
