"""The geometry of a year's heatmap, which a template draws as SVG."""

from bisect import bisect_left
from datetime import date, timedelta
from typing import NamedTuple

from journal.model import gaps
from journal.query.dates import Span
from journal.query.stats import DayActivity

WEEKS = 53
SHADES = 4
# A month's name needs this many columns.
_LABEL_WEEKS = 2


class HeatmapCell(NamedTuple):
    week: int
    weekday: int
    day: date
    shade: int  # 0 if nothing happened
    activity: DayActivity | None
    is_selected: bool  # it is within the filters' dates


class Heatmap(NamedTuple):
    cells: list[HeatmapCell]
    months: list[HeatmapCell]  # the first Monday of each
    active_days: int
    active_ms: int
    last: date
    year: int | None  # None for the 53 weeks up to the latest work
    years: list[int]  # all that have any work
    unrecorded: frozenset[str]


def lay_out(activity: dict[date, DayActivity], selected: Span, year: int | None) -> Heatmap | None:
    """Lay out a calendar year, or else the latest weeks, unless the selected days are earlier."""
    if not activity:
        return None
    years, last = sorted({day.year for day in activity}), max(activity)
    first = last - timedelta(days=last.weekday(), weeks=WEEKS - 1)
    if year not in years:
        is_earlier = selected.last and selected.last < first and selected.last.year in years
        year = selected.last.year if selected.last and is_earlier else None
    if year:
        first, last = date(year, 1, 1), date(year, 12, 31)
    times = sorted(work.active_ms for day, work in activity.items() if first <= day <= last)
    cells = []
    for offset in range((last - first).days + 1):
        day = first + timedelta(days=offset)
        work = activity.get(day)
        # Shades go by rank, so that one very long day does not make all the others pale.
        shade = 1 + bisect_left(times, work.active_ms) * SHADES // len(times) if work else 0
        week, weekday = divmod(offset + first.weekday(), 7)
        is_selected = (selected.first or day) <= day <= (selected.last or day)
        cells.append(HeatmapCell(week, weekday, day, shade, work, is_selected))
    months = [
        cell
        for cell in cells
        if cell.weekday == 0 and cell.day.day <= 7 and cell.week <= WEEKS - _LABEL_WEEKS
    ]
    unrecorded = gaps.of_sum(one.activity.unrecorded for one in cells if one.activity)
    return Heatmap(cells, months, len(times), sum(times), last, year, years, unrecorded)
