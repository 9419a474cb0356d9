"""Totals of time, tokens and tool calls. They count every session, trivial ones too."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable
from datetime import date, timedelta
from functools import cache
from typing import NamedTuple

from journal import clock
from journal.query import filters as filtering
from journal.query.filters import Filters
from journal.query.prices import PriceList, Spend
from journal.store.database import ROW_SPAN

GROUPINGS = ("day", "week", "month", "project", "model", "tool")


class Figures(NamedTuple):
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
    totals: Figures
    rows: list[Figures]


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

    def figures(self, key: str, prices: PriceList) -> Figures:
        spend = Spend()
        for priced_as, tokens in self.tokens.items():
            spend = spend.plus(prices.spend(*priced_as, *tokens))
        active_ms, prompts, calls, failed = self.counts
        read_in = spend.tokens - spend.output_tokens
        return Figures(
            *(key, len(self.sessions), active_ms, prompts, calls, failed),
            round(failed / calls, 4) if calls else None,
            *spend[:5],
            round(spend.cache_read_tokens / read_in, 4) if read_in else None,
            None if spend.unpriced_models and not spend.cost_usd else round(spend.cost_usd, 6),
            sorted(spend.unpriced_models),
        )


@cache
def _period(by: str, day: date) -> str:
    if by == "week":
        return str(day - timedelta(days=day.weekday()))
    return str(day)[:7] if by == "month" else str(day)


def local_days() -> Callable[[str], date]:
    """A quick way from many stored times to their days, for as long as the time zone stays."""
    return cache(lambda slot: clock.local(slot).date())


def totals(db: sqlite3.Connection, by: str, filters: Filters, prices: PriceList) -> Stats:
    where, values = filtering.selecting(db, filters)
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
    day_of, span = local_days(), [filters.days.start, filters.days.end]

    def key(number: int, slot: str) -> str:
        return owners[number][1] if by == "project" else _period(by, day_of(slot))

    for number, slot, *counts in db.execute(
        "SELECT * FROM activity WHERE slot >= ? AND slot < ?", span
    ):
        if number in owners:
            root = owners[number][0]
            # A subagent works while its parent waits, so its time is counted there.
            counts[0] *= number == root
            whole.add_work(root, counts)
            if by not in ("model", "tool"):
                groups[key(number, slot)].add_work(root, counts)
    for number, slot, model, is_long, _, *tokens in db.execute(
        "SELECT * FROM spending WHERE slot >= ? AND slot < ?", span
    ):
        if number in owners:
            spent = owners[number][0], (model, slot[:10], is_long), tokens
            whole.add_tokens(*spent)
            if by != "tool":
                groups[model if by == "model" else key(number, slot)].add_tokens(*spent)
    if by == "tool":
        for name, number, calls, failed in _tool_counts(db, filters):
            if number in owners:
                groups[name].add_work(owners[number][0], [0, 0, calls, failed])
    rows = [groups[name].figures(name, prices) for name in sorted(groups)]
    if by in ("project", "model", "tool"):
        rows.sort(key=lambda row: (-(row.cost_usd or 0), -row.tool_calls))
    return Stats(by, whole.figures("total", prices), rows)


def _tool_counts(db: sqlite3.Connection, filters: Filters) -> list[tuple[str, int, int, int]]:
    is_dated = filters.days.first or filters.days.last
    return db.execute(
        f"""SELECT name, id / {ROW_SPAN}, count(*), sum(is_error) FROM tool_calls
        WHERE NOT is_copy {"AND timestamp >= ? AND timestamp < ?" if is_dated else ""}
        GROUP BY 1, 2""",
        [filters.days.start, filters.days.end] if is_dated else [],
    ).fetchall()


class DayActivity(NamedTuple):
    sessions: int
    active_ms: int


def calendar(db: sqlite3.Connection, filters: Filters) -> dict[date, DayActivity]:
    """Each local day on which listed sessions did something."""
    where, values = filtering.listing(db, filters)
    seen: dict[date, set[int]] = defaultdict(set)
    active: dict[date, int] = defaultdict(int)
    day_of = local_days()
    for number, slot, active_ms in db.execute(
        f"""SELECT session, slot, activity.active_ms FROM sessions AS s
        CROSS JOIN activity ON session = number WHERE {where}""",
        values,
    ):
        seen[day_of(slot)].add(number)
        active[day_of(slot)] += active_ms
    return {day: DayActivity(len(numbers), active[day]) for day, numbers in seen.items()}
