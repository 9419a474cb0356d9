"""The lock that lets one process write at a time.

The lock is an exclusive transaction on an empty database beside the journal. That works the same
on every system, costs no import, and ends with the process however that ends.
"""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from journal.errors import BusyError, JournalError

# Longer than any ingest takes, yet short enough that cron runs do not pile up for ever.
WAIT_SECONDS = 1800
_POLL_SECONDS = 0.05


@contextmanager
def held(
    journal: Path,
    seconds: float = WAIT_SECONDS,
    *,
    asks_to_yield: bool = False,
    until: Callable[[], bool] = lambda: False,
) -> Iterator[None]:
    """Wait up to `seconds` for the lock. With `asks_to_yield`, ask its holder to step aside.

    Once `until` says that the lock is no longer needed, the block runs without it.
    """
    path = _path(journal)
    # Closing any descriptor of a file drops the process's locks on it, so open it only to make it.
    if not os.path.exists(path):
        try:
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        except OSError as error:
            raise JournalError(
                f"Cannot write in {journal.parent}: {error.strerror}. "
                "Make the folder writable, or choose another."
            ) from error
    deadline = time.monotonic() + seconds
    with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as lock:
        while not (_take(lock) or until()):
            if asks_to_yield:
                os.utime(path)
            if time.monotonic() >= deadline:
                raise BusyError(
                    f"Another journal command is writing to {journal}. Try again later."
                )
            time.sleep(_POLL_SECONDS)
        yield


def held_for_embedding(journal: Path, seconds: float) -> AbstractContextManager[None]:
    """Take a second lock, which only keeps two processes from embedding the same passages."""
    return held(Path(f"{journal.resolve()}.vectors"), seconds)


def exists(journal: Path) -> bool:
    """Has anything ever taken this journal's lock?"""
    return os.path.exists(_path(journal))


class YieldRequests:
    """Tells the lock's holder, in a long job that can pause, that another process is waiting."""

    def __init__(self, journal: Path) -> None:
        self._path = _path(journal)
        self._last_touched = os.stat(self._path).st_mtime_ns

    def is_pending(self) -> bool:
        return os.stat(self._path).st_mtime_ns != self._last_touched

    @staticmethod
    def wait_for_other() -> None:
        """Call this between letting the lock go and taking it again."""
        time.sleep(3 * _POLL_SECONDS)


def _path(journal: Path) -> str:
    return f"{journal.resolve()}.lock"


def _take(lock: sqlite3.Connection) -> bool:
    try:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        return False
    return True
