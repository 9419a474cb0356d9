"""The geometry of the heatmap and the charts, which the templates draw as SVG."""

from bisect import bisect_left
from datetime import date, timedelta
from typing import NamedTuple

from journal.formatting import display
from journal.query.stats import DayActivity, Stats

WEEKS = 53
SHADES = 4


class Cell(NamedTuple):
    week: int
    weekday: int
    day: date
    shade: int  # 0 where nothing happened
    activity: DayActivity | None


class Heatmap(NamedTuple):
    cells: list[Cell]
    months: list[tuple[int, str]]  # the week that each starts in
    active_days: int
    active_ms: int
    last: date


class Column(NamedTuple):
    start: float  # of the chart's width, as is `width`
    width: float
    height: float  # of the tallest
    label: str


class Chart(NamedTuple):
    title: str
    top: str
    first: str
    last: str
    columns: list[Column]


def heatmap(activity: dict[date, DayActivity]) -> Heatmap | None:
    """The year up to the last day on which anything happened."""
    if not activity:
        return None
    last = max(activity)
    first = last - timedelta(days=last.weekday(), weeks=WEEKS - 1)
    times = sorted(one.active_ms for day, one in activity.items() if day >= first)
    cells = []
    for offset in range((last - first).days + 1):
        day = first + timedelta(days=offset)
        done = activity.get(day)
        # By rank, so that one very long day does not wash out the rest.
        shade = 1 + bisect_left(times, done.active_ms) * SHADES // len(times) if done else 0
        cells.append(Cell(*divmod(offset, 7), day, shade, done))
    starts = (cell for cell in cells if cell.weekday == 0 and cell.day.day <= 7)
    months = [(cell.week, f"{cell.day:%b}") for cell in starts if cell.week < WEEKS - 1]
    return Heatmap(cells, months, len(times), sum(times), last)


def over_time(stats: Stats) -> list[Chart]:
    if stats.by not in ("day", "week", "month") or not stats.rows:
        return []
    steps = [_step(stats.by, row.key) for row in stats.rows]
    # A few columns stay columns rather than fill the chart.
    span = steps[-1] - steps[0] + 1
    width = 1 / max(span, 8)
    margin = (1 - span * width) / 2
    measures = (
        ("Cost", [row.cost_usd or 0 for row in stats.rows], display.money),
        (
            "Active time",
            [row.active_ms for row in stats.rows],
            lambda ms: display.duration(int(ms)),
        ),
    )
    found = []
    for title, values, show in measures:
        top = max(values)
        columns = [
            Column(
                margin + (step - steps[0]) * width,
                width,
                value / (top or 1),
                f"{row.key}: {show(value)}",
            )
            for step, value, row in zip(steps, values, stats.rows, strict=True)
        ]
        found.append(Chart(title, show(top), stats.rows[0].key, stats.rows[-1].key, columns))
    return found


def _step(by: str, key: str) -> int:
    if by == "month":
        return int(key[:4]) * 12 + int(key[5:])
    return date.fromisoformat(key).toordinal() // (7 if by == "week" else 1)
