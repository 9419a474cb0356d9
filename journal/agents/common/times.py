"""Reading the times that transcripts hold."""

from datetime import UTC, datetime

from journal import clock

# Times outside this span of epoch seconds are mistakes, and some systems cannot make them local.
_EARLIEST, _LATEST = 86_400, 2**33


def parse_time(written: object) -> tuple[str | None, int]:
    """Return a record's `timestamp` and `epoch_ms`, or (None, 0) if this is not a time.

    It may be ISO 8601 text, or seconds or milliseconds since the epoch.
    """
    if isinstance(written, str):
        try:
            parsed = datetime.fromisoformat(written)
            seconds = (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()
        except (ValueError, OverflowError):
            return None, 0
    elif isinstance(written, int | float) and written < _LATEST * 1000:
        seconds = written / 1000 if written > _LATEST else written
    else:
        return None, 0
    if not _EARLIEST <= seconds < _LATEST:
        return None, 0
    # Nearly always it is in the stored form already, which its punctuation shows.
    if isinstance(written, str) and written[4:20:3] == "--T::." and written[23:] == "Z":
        return written, round(seconds * 1000)
    return clock.from_epoch(seconds), round(seconds * 1000)
