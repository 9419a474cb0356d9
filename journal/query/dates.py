"""Parsing days and spans of days as people name them, in local time."""

import re
from datetime import date, timedelta
from typing import NamedTuple

from journal import clock
from journal.errors import JournalError

# In SQL, the day that a row of `activity` or `spending` counts on.
LOCAL_DAY = "date(slot, 'localtime')"
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_AGO = re.compile(r"(?P<amount>[0-9]{1,5}) ?(?P<unit>[dwmy])")
# Not every system can make a local time of a day outside these.
_EARLIEST, _LATEST = date(1971, 1, 1), date(2999, 1, 1)


class Span(NamedTuple):
    """Whole local days. Either end may be open."""

    first: date | None = None
    last: date | None = None

    @property
    def start(self) -> str:
        """The first stored time in the span. An open end sorts outside every stored time."""
        return clock.start_of(self.first) if self.first else "0"

    @property
    def end(self) -> str:
        """The first stored time after the span."""
        return clock.start_of(self.last + timedelta(days=1)) if self.last else "9"


def day(text: str, today: date | None = None) -> date:
    """Parse an ISO date, `today`, `yesterday`, a weekday, or a time ago such as `3d`."""
    today = today or date.today()
    word = text.strip().lower()
    try:
        found = _relative(word, today) or date.fromisoformat(word)
    except (ValueError, OverflowError):
        raise JournalError(
            f"{text!r} is not a date. Use 2026-03-01, today, yesterday, monday, 3d, 2w or 6m."
        ) from None
    return min(max(found, _EARLIEST), _LATEST)


def between(since: str | None, until: str | None) -> Span:
    return Span(day(since) if since else None, day(until) if until else None)


def span(text: str, today: date | None = None) -> Span:
    """Parse one day, `week`, `month`, `3d` (from then until today), or `FIRST..LAST`."""
    today = today or date.today()
    word = text.strip().lower()
    if word == "week":
        return Span(today - timedelta(days=6), today)
    if word == "month":
        return Span(_months_before(today, 1) + timedelta(days=1), today)
    first, dots, last = word.partition("..")
    if not dots:
        return Span(day(word, today), today if _AGO.fullmatch(word) else day(word, today))
    found = Span(day(first, today), day(last or "today", today))
    if found.start >= found.end:
        raise JournalError(f"{text} ends before it starts. Put the earlier day first.")
    return found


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
