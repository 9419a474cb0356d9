"""The geometry of the charts, which a template draws as SVG."""

from collections.abc import Callable, Collection
from datetime import date
from typing import NamedTuple

from journal.formatting import display
from journal.query.stats import BY_TIME, Grouping, Stats, StatsRow

# A chart has room for at least this many columns, so that two or three do not fill its width.
_MIN_COLUMNS = 8
# The names of periods are this far apart at least, as a fraction of a chart's width.
_LABEL_GAP = 0.23
_GRID_LINES = (0.5, 1)


class ChartColumn(NamedTuple):
    start: float  # as a fraction of the chart's width
    width: float  # likewise
    height: float  # as a fraction of the tallest column
    row: StatsRow
    value: str
    is_labelled: bool


class Chart(NamedTuple):
    title: str
    grid: list[tuple[float, str]]  # heights, each with its value
    columns: list[ChartColumn]


def over_time(stats: Stats) -> list[Chart]:
    """Return charts of cost and active time, if the statistics are grouped by a period."""
    if stats.by not in BY_TIME or not stats.rows:
        return []
    charts = [
        _chart("Cost", stats, [row.cost_usd or 0 for row in stats.rows], _money),
        _chart("Active time", stats, [row.active_ms for row in stats.rows], _time),
    ]
    return [one for one in charts if any(col.value != display.UNKNOWN for col in one.columns)]


def _money(usd: float, unrecorded: Collection[str]) -> str:
    return display.money(usd, (), unrecorded)


def _time(milliseconds: float, unrecorded: Collection[str]) -> str:
    return display.active_time(int(milliseconds), unrecorded)


def _chart(
    title: str,
    stats: Stats,
    values: list[float],
    format_value: Callable[[float, Collection[str]], str],
) -> Chart:
    periods = [_period_number(stats.by, row.key) for row in stats.rows]
    span = periods[-1] - periods[0] + 1
    width = 1 / max(span, _MIN_COLUMNS)
    margin = (1 - span * width) / 2
    top = max(values)
    columns, labelled_at = [], -1.0
    for period, value, row in zip(periods, values, stats.rows, strict=True):
        start = margin + (period - periods[0]) * width
        if is_labelled := start - labelled_at >= _LABEL_GAP:
            labelled_at = start
        height = value / (top or 1)
        figure = format_value(value, row.unrecorded)
        columns.append(ChartColumn(start, width, height, row, figure, is_labelled))
    return Chart(title, [(share, format_value(share * top, ())) for share in _GRID_LINES], columns)


def _period_number(by: str, key: str) -> int:
    """Number the days, weeks or months consecutively, so that an idle one leaves a gap."""
    if by == Grouping.MONTH:
        year, _, month = key.partition("-")
        return int(year) * 12 + int(month)
    return date.fromisoformat(key).toordinal() // (7 if by == Grouping.WEEK else 1)
