"""The columns and bars of statistics, for the terminal and the web alike."""

from collections.abc import Callable

from journal.formatting import display
from journal.query.stats import Stats, StatsRow

Column = tuple[str, Callable[[StatsRow], str]]


def tokens(row: StatsRow) -> int:
    return row.input_tokens + row.output_tokens + row.cache_read_tokens + row.cache_write_tokens


_SESSIONS: Column = ("Sessions", lambda row: f"{row.sessions:,}")
_ACTIVE: Column = ("Active", lambda row: display.duration(row.active_ms))
_CALLS: list[Column] = [
    ("Calls", lambda row: f"{row.tool_calls:,}"),
    ("Failed", lambda row: display.percent(row.failure_rate)),
]
_SPEND: list[Column] = [
    ("Tokens", lambda row: display.short_number(tokens(row))),
    ("Cached", lambda row: display.percent(row.cache_hit_rate)),
    ("Cost", lambda row: display.money(row.cost_usd, row.unpriced_models)),
]


def columns(by: str) -> list[Column]:
    if by == "tool":
        return [_SESSIONS, *_CALLS]
    return [_SESSIONS, *_SPEND] if by == "model" else [_SESSIONS, _ACTIVE, *_CALLS, *_SPEND]


def bar_lengths(stats: Stats) -> list[float]:
    """Each row's calls or cost, as a share of the largest."""
    values = [row.tool_calls if stats.by == "tool" else row.cost_usd or 0 for row in stats.rows]
    longest = max(values, default=0) or 1
    return [value / longest for value in values]
