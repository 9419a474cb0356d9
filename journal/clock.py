"""Stored times, which are UTC text, and the local days that people think in."""

from datetime import UTC, date, datetime, time


def stamp(moment: datetime) -> str:
    """The stored form of a time. It sorts as text."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def now() -> str:
    return stamp(datetime.now(UTC))


def from_epoch(seconds: float) -> str:
    return stamp(datetime.fromtimestamp(min(max(seconds, 0), 2**33), UTC))


def local(stored: str) -> datetime:
    return datetime.fromisoformat(stored).astimezone()


def start_of(day: date) -> str:
    """The stored form of a local day's first instant."""
    return stamp(datetime.combine(day, time()))
