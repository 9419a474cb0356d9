"""The columns and bars of the statistics table, shared by the terminal and the web page."""

from collections.abc import Callable
from typing import NamedTuple

from journal.formatting import display
from journal.query.stats import BY_TIME, Grouping, Stats, StatsRow


class StatsColumn(NamedTuple):
    heading: str
    format: Callable[[StatsRow], str]


def tokens(row: StatsRow) -> str:
    every = row.input_tokens + row.output_tokens + row.cache_read_tokens + row.cache_write_tokens
    return display.tokens(every, row.unrecorded)


_SESSIONS = StatsColumn("Sessions", lambda row: f"{row.sessions:,}")
_ACTIVE = StatsColumn("Active", lambda row: display.active_time(row.active_ms, row.unrecorded))
_CALLS = [
    StatsColumn("Calls", lambda row: f"{row.tool_calls:,}"),
    StatsColumn("Failed", lambda row: display.percent(row.failure_rate)),
]
_SPEND = [
    StatsColumn("Tokens", tokens),
    StatsColumn("Cached", lambda row: display.percent(row.cache_hit_rate)),
    StatsColumn(
        "Cost", lambda row: display.money(row.cost_usd, row.unpriced_models, row.unrecorded)
    ),
]


def columns(by: str) -> list[StatsColumn]:
    """Return the columns that make sense for a grouping."""
    if by == Grouping.TOOL:
        return [_SESSIONS, *_CALLS]
    if by == Grouping.MODEL:
        return [_SESSIONS, *_SPEND]
    # These have long names, which need the room.
    if by == Grouping.SESSION:
        return [_ACTIVE, _CALLS[0], _SPEND[0], _SPEND[-1]]
    if by == Grouping.BRANCH:
        return [_SESSIONS, _ACTIVE, _SPEND[0], _SPEND[-1]]
    return [_SESSIONS, _ACTIVE, *_CALLS, *_SPEND]


def limited(stats: Stats, limit: int | None, default: int | None) -> Stats:
    """Keep the costliest rows, or the latest. `default` is the limit for sessions and branches."""
    if limit is None and stats.by in (Grouping.SESSION, Grouping.BRANCH):
        limit = default
    if limit is None:
        return stats
    return stats._replace(rows=stats.rows[-limit:] if stats.by in BY_TIME else stats.rows[:limit])


def label(row: StatsRow) -> str:
    """Name a row: a session by its id and title, and a branch with its project."""
    if row.short_id:
        return f"{row.short_id} {row.title}"
    return f"{row.key} · {row.project}" if row.project else row.key


def bar_lengths(stats: Stats) -> list[float]:
    """Return each row's cost, or a tool's calls, as a fraction of the largest."""
    values = [
        row.tool_calls if stats.by == Grouping.TOOL else row.cost_usd or 0 for row in stats.rows
    ]
    longest = max(values, default=0) or 1
    return [value / longest for value in values]
