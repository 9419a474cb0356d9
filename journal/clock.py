"""Converting between stored timestamps, which are UTC text, and local times."""

from datetime import UTC, date, datetime, time, timedelta

# This sorts after every stored time.
END_OF_TIME = "9"


def stamp(moment: datetime) -> str:
    """Return the stored form of a time, which sorts correctly as text."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def now() -> str:
    return stamp(datetime.now(UTC))


def from_epoch(seconds: float) -> str:
    """Return the stored form of a Unix time, clamped to a range that `datetime` accepts."""
    return stamp(datetime.fromtimestamp(min(max(seconds, 0), 2**33), UTC))


def shifted(stored: str, by: timedelta) -> str:
    return from_epoch(datetime.fromisoformat(stored).timestamp() + by.total_seconds())


def local(stored: str) -> datetime:
    return datetime.fromisoformat(stored).astimezone()


def start_of(day: date) -> str:
    """Return the stored form of the midnight that starts a local day."""
    return stamp(datetime.combine(day, time()))
