"""The geometry of the heatmap and the charts, which the templates draw as SVG."""

from bisect import bisect_left
from collections.abc import Callable
from datetime import date, timedelta
from typing import NamedTuple

from journal.formatting import display
from journal.query.stats import BY_TIME, DayActivity, Grouping, Stats

WEEKS = 53
SHADES = 4
# A chart has room for at least this many columns, so that two or three do not fill its width.
_MIN_COLUMNS = 8


class HeatmapCell(NamedTuple):
    week: int
    weekday: int
    day: date
    shade: int  # 0 if nothing happened
    activity: DayActivity | None


class MonthLabel(NamedTuple):
    week: int  # that of the month's first Monday
    name: str


class Heatmap(NamedTuple):
    cells: list[HeatmapCell]
    months: list[MonthLabel]
    active_days: int
    active_ms: int
    last: date


class ChartColumn(NamedTuple):
    start: float  # as a fraction of the chart's width
    width: float  # likewise
    height: float  # as a fraction of the tallest column
    label: str


class Chart(NamedTuple):
    title: str
    top: str  # the largest value, formatted
    first: str  # the first and last periods
    last: str
    columns: list[ChartColumn]


def heatmap(activity: dict[date, DayActivity]) -> Heatmap | None:
    """Lay out the year that ends on the last active day."""
    if not activity:
        return None
    last = max(activity)
    first = last - timedelta(days=last.weekday(), weeks=WEEKS - 1)
    times = sorted(work.active_ms for day, work in activity.items() if day >= first)
    cells = []
    for offset in range((last - first).days + 1):
        day = first + timedelta(days=offset)
        work = activity.get(day)
        # Shades go by rank, so that one very long day does not make all the others pale.
        shade = 1 + bisect_left(times, work.active_ms) * SHADES // len(times) if work else 0
        week, weekday = divmod(offset, 7)
        cells.append(HeatmapCell(week=week, weekday=weekday, day=day, shade=shade, activity=work))
    months = [
        MonthLabel(cell.week, f"{cell.day:%b}")
        for cell in cells
        if cell.weekday == 0 and cell.day.day <= 7 and cell.week < WEEKS - 1
    ]
    return Heatmap(
        cells=cells, months=months, active_days=len(times), active_ms=sum(times), last=last
    )


def over_time(stats: Stats) -> list[Chart]:
    """Return charts of cost and active time, if the statistics are grouped by a period."""
    if stats.by not in BY_TIME or not stats.rows:
        return []
    costs = [row.cost_usd or 0 for row in stats.rows]
    times: list[float] = [row.active_ms for row in stats.rows]
    return [
        _chart("Cost", stats, costs, display.money),
        _chart("Active time", stats, times, lambda ms: display.duration(int(ms))),
    ]


def _chart(
    title: str, stats: Stats, values: list[float], format_value: Callable[[float], str]
) -> Chart:
    periods = [_period_number(stats.by, row.key) for row in stats.rows]
    span = periods[-1] - periods[0] + 1
    width = 1 / max(span, _MIN_COLUMNS)
    margin = (1 - span * width) / 2
    top = max(values)
    columns = [
        ChartColumn(
            start=margin + (period - periods[0]) * width,
            width=width,
            height=value / (top or 1),
            label=f"{row.key}: {format_value(value)}",
        )
        for period, value, row in zip(periods, values, stats.rows, strict=True)
    ]
    first, last = stats.rows[0].key, stats.rows[-1].key
    return Chart(title=title, top=format_value(top), first=first, last=last, columns=columns)


def _period_number(by: str, key: str) -> int:
    """Number the days, weeks or months consecutively, so that an idle one leaves a gap."""
    if by == Grouping.MONTH:
        year, _, month = key.partition("-")
        return int(year) * 12 + int(month)
    return date.fromisoformat(key).toordinal() // (7 if by == Grouping.WEEK else 1)
