"""Parsing days and spans of days as people name them, in local time."""

import re
from collections.abc import Callable
from datetime import date, timedelta
from typing import NamedTuple

from journal import clock
from journal.clock import END_OF_TIME
from journal.errors import JournalError

# In SQL, the day that a row of `activity` or `spending` counts on.
LOCAL_DAY = "date(slot, 'localtime')"
EXAMPLES = "2026-03-01, yesterday, monday, 3d, 2w, 6m, last-week, last-month, 2026-W07 or 2026-02"
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_AGO = re.compile(r"(?P<amount>[0-9]{1,5}) ?(?P<unit>[dwmy])")
_MONTH = re.compile(r"([0-9]{4})-([0-9]{2})")
_WEEK = re.compile(r"([0-9]{4})-?w([0-9]{1,2})")
# Not every system can make a local time of a day outside these.
_EARLIEST, _LATEST = date(1971, 1, 1), date(2999, 1, 1)


class Span(NamedTuple):
    """Whole local days. Either end may be open."""

    first: date | None = None
    last: date | None = None

    @property
    def is_bounded(self) -> bool:
        return bool(self.first or self.last)

    @property
    def start(self) -> str:
        """The first stored time in the span. An open end sorts outside every stored time."""
        return clock.start_of(self.first) if self.first else "0"

    @property
    def end(self) -> str:
        """The first stored time after the span."""
        return clock.start_of(self.last + timedelta(days=1)) if self.last else END_OF_TIME

    def within(self, other: "Span") -> "Span":
        """Return the days that both have. Where there are none, it ends before it starts."""
        first = max(filter(None, [self.first, other.first]), default=None)
        return Span(first, min(filter(None, [self.last, other.last]), default=None))

    def test(self, default: str) -> Callable[[str | None], bool]:
        """Return a test of whether a stored time, or else `default`, is in the span."""
        start, end = self.start, self.end
        return lambda timestamp: start <= (timestamp or default) < end


def day(text: str) -> date:
    """Return the day that `text` names, or the first of those that it does."""
    return _days(text, date.today())[0]


def between(since: str | None, until: str | None) -> Span:
    return Span(day(since) if since else None, _days(until, date.today())[1] if until else None)


def span(text: str) -> Span:
    """Parse what `day` takes, `week`, `month`, `3d` (from then until today), or `FIRST..LAST`."""
    today = date.today()
    word = text.strip().lower()
    if word == "week":
        return Span(today - timedelta(days=6), today)
    if word == "month":
        return Span(_months_before(today, 1) + timedelta(days=1), today)
    first, dots, last = word.partition("..")
    if not dots:
        start, end = _days(word, today)
        return Span(start, today if _AGO.fullmatch(word) else end)
    found = Span(_days(first, today)[0], _days(last or "today", today)[1])
    if found.start >= found.end:
        raise JournalError(f"{text} ends before it starts. Put the earlier day first.")
    return found


def _days(text: str, today: date) -> tuple[date, date]:
    """Return the first and the last day of a day, a week or a month."""
    word = text.strip().lower()
    try:
        if period := _period(word, today):
            first, last = period
        else:
            first = last = _relative(word, today) or date.fromisoformat(word.upper())
    except (ValueError, OverflowError):
        raise JournalError(f"{text!r} is not a date. Use {EXAMPLES}.") from None
    return min(max(first, _EARLIEST), _LATEST), min(max(last, _EARLIEST), _LATEST)


def _period(word: str, today: date) -> tuple[date, date] | None:
    """Parse a calendar week, from Monday to Sunday, or a calendar month."""
    word = re.sub(r"^(last|this)[ _]", r"\1-", word)
    if word in ("this-week", "last-week"):
        first = today - timedelta(days=today.weekday() + (7 if word == "last-week" else 0))
    elif week := _WEEK.fullmatch(word):
        first = date.fromisocalendar(int(week[1]), int(week[2]), 1)
    else:
        return _month(word, today)
    return first, first + timedelta(days=6)


def _month(word: str, today: date) -> tuple[date, date] | None:
    if word in ("this-month", "last-month"):
        first = _months_before(today, 1 if word == "last-month" else 0).replace(day=1)
    elif month := _MONTH.fullmatch(word):
        first = date(int(month[1]), int(month[2]), 1)
    else:
        return None
    return first, _months_before(first, -1) - timedelta(days=1)


def _relative(word: str, today: date) -> date | None:
    if word == "today":
        return today
    if word == "yesterday":
        return today - timedelta(days=1)
    for number, name in enumerate(_WEEKDAYS):
        if word in (name, name[:3]):
            return today - timedelta(days=(today.weekday() - number) % 7)
    if ago := _AGO.fullmatch(word):
        amount, unit = int(ago["amount"]), ago["unit"]
        if unit in "dw":
            return today - timedelta(days=amount * (7 if unit == "w" else 1))
        return _months_before(today, amount * (12 if unit == "y" else 1))
    return None


def _months_before(today: date, months: int) -> date:
    year, month = divmod(today.year * 12 + today.month - months, 12)
    last_of_month = date(year, month + 1, 1) - timedelta(days=1)
    return last_of_month.replace(day=min(today.day, last_of_month.day))
