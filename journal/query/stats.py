"""Totals of time, tokens and tool calls. They count every session, trivial ones too."""

import json
import sqlite3
from collections import defaultdict
from datetime import date, timedelta
from typing import NamedTuple

from journal.query import filters as filtering
from journal.query.dates import LOCAL_DAY
from journal.query.filters import Filters
from journal.query.prices import TOKEN_SUMS, PriceList, Spend
from journal.store.database import ROW_SPAN

GROUPINGS = ("day", "week", "month", "project", "model", "tool")


class StatsRow(NamedTuple):
    key: str
    sessions: int
    active_ms: int
    prompts: int
    tool_calls: int
    failed_calls: int
    failure_rate: float | None
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    cache_write_1h_tokens: int
    cache_hit_rate: float | None  # the share of all input that was read from the cache
    cost_usd: float | None  # None where no model that was used has a price
    unpriced_models: list[str]


class Stats(NamedTuple):
    by: str
    totals: StatsRow
    rows: list[StatsRow]


class _Tally:
    def __init__(self) -> None:
        self.sessions: set[int] = set()
        self.counts = [0, 0, 0, 0]  # active_ms, prompts, tool calls, failed calls
        self.tokens: dict[tuple[str, str, bool], list[int]] = {}

    def add_work(self, session: int, counts: list[int]) -> None:
        self.sessions.add(session)
        self.counts = [a + b for a, b in zip(self.counts, counts, strict=True)]

    def add_tokens(self, session: int, priced_as: tuple[str, str, bool], tokens: list[int]) -> None:
        self.sessions.add(session)
        held = self.tokens.get(priced_as)
        self.tokens[priced_as] = (
            [a + b for a, b in zip(held, tokens, strict=True)] if held else tokens
        )

    def figures(self, key: str, prices: PriceList) -> StatsRow:
        spend = Spend()
        for priced_as, tokens in self.tokens.items():
            spend = spend.plus(prices.spend(*priced_as, *tokens))
        active_ms, prompts, calls, failed = self.counts
        read_in = spend.tokens - spend.output_tokens
        return StatsRow(
            *(key, len(self.sessions), active_ms, prompts, calls, failed),
            round(failed / calls, 4) if calls else None,
            *spend[:5],
            round(spend.cache_read_tokens / read_in, 4) if read_in else None,
            None if spend.unpriced_models and not spend.cost_usd else round(spend.cost_usd, 6),
            sorted(spend.unpriced_models),
        )


def _period(by: str, day: str) -> str:
    if by == "week":
        return str((whole := date.fromisoformat(day)) - timedelta(days=whole.weekday()))
    return day[:7] if by == "month" else day


def totals(db: sqlite3.Connection, by: str, filters: Filters, prices: PriceList) -> Stats:
    where, values = filtering.selected_roots(db, filters)
    owners = {
        number: (root, project)
        for number, root, project in db.execute(
            f"""SELECT own.number, s.number, name FROM sessions AS s
            JOIN sessions AS own ON own.root_id = s.id JOIN projects ON projects.id = s.project_id
            WHERE {where}""",
            values,
        )
    }
    whole, groups = _Tally(), defaultdict[str, _Tally](_Tally)
    span = [filters.days.start, filters.days.end]

    def key(number: int, day: str) -> str:
        return owners[number][1] if by == "project" else _period(by, day)

    for number, day, *counts in db.execute(
        f"""SELECT session, {LOCAL_DAY}, sum(active_ms), sum(prompts), sum(tool_calls),
            sum(failed_calls)
        FROM activity WHERE slot >= ? AND slot < ? GROUP BY 1, 2""",
        span,
    ):
        if number in owners:
            root = owners[number][0]
            # A subagent works while its parent waits, so its time is counted there.
            counts[0] *= number == root
            whole.add_work(root, counts)
            if by not in ("model", "tool"):
                groups[key(number, day)].add_work(root, counts)
    for number, day, priced_on, model, is_long, *tokens in db.execute(
        f"""SELECT session, {LOCAL_DAY}, substr(slot, 1, 10), model, is_long_context, {TOKEN_SUMS}
        FROM spending WHERE slot >= ? AND slot < ? GROUP BY 1, 2, 3, 4, 5""",
        span,
    ):
        if number in owners:
            spent = owners[number][0], (model, priced_on, is_long), tokens
            whole.add_tokens(*spent)
            if by != "tool":
                groups[model if by == "model" else key(number, day)].add_tokens(*spent)
    if by == "tool":
        for name, numbers, calls, failed in _tool_counts(db, list(owners), filters):
            groups[name].sessions = {owners[number][0] for number in json.loads(numbers)}
            groups[name].counts = [0, 0, calls, failed]

    rows = [groups[name].figures(name, prices) for name in sorted(groups)]
    if by in ("project", "model", "tool"):
        rows.sort(key=lambda row: (-(row.cost_usd or 0), -row.tool_calls))
    return Stats(by, whole.figures("total", prices), rows)


def _tool_counts(
    db: sqlite3.Connection, numbers: list[int], filters: Filters
) -> list[tuple[str, str, int, int]]:
    """Each tool with the sessions that used it, as JSON, and its calls and failures."""
    is_dated = filters.days.first or filters.days.last
    return db.execute(
        f"""SELECT name, json_group_array(DISTINCT id / {ROW_SPAN}), count(*), sum(is_error)
        FROM tool_calls WHERE NOT is_copy AND id / {ROW_SPAN} IN (SELECT value FROM json_each(?))
            AND (NOT ? OR (timestamp >= ? AND timestamp < ?))
        GROUP BY name""",
        [json.dumps(numbers), bool(is_dated), filters.days.start, filters.days.end],
    ).fetchall()


class DayActivity(NamedTuple):
    sessions: int
    active_ms: int


def calendar(db: sqlite3.Connection, filters: Filters) -> dict[date, DayActivity]:
    """Each local day on which listed sessions did something."""
    where, values = filtering.listed_roots(db, filters)
    rows = db.execute(
        f"""SELECT {LOCAL_DAY}, count(DISTINCT session), sum(activity.active_ms) FROM sessions AS s
        CROSS JOIN activity ON session = number WHERE {where} GROUP BY 1""",
        values,
    )
    return {date.fromisoformat(day): DayActivity(*counts) for day, *counts in rows}
