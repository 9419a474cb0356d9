"""One writer at a time.

The lock is an exclusive transaction on an empty database beside the journal. That works the same
on every system, costs no import, and ends with the process however that ends.
"""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from journal.errors import BusyError, JournalError

# Longer than any ingest takes, yet short enough that cron runs do not pile up for ever.
WAIT_SECONDS = 1800
_POLL_SECONDS = 0.05


@contextmanager
def held(journal: Path, *, wait: bool = True) -> Iterator[None]:
    path = f"{journal.resolve()}.lock"
    # Closing any descriptor of a file drops the process's locks on it, so open it only to make it.
    if not os.path.exists(path):
        try:
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        except OSError as error:
            raise JournalError(
                f"Cannot write in {journal.parent}: {error.strerror}. "
                "Make the folder writable, or choose another with --db."
            ) from error
    deadline = time.monotonic() + (WAIT_SECONDS if wait else 0)
    with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as lock:
        while not _take(lock):
            if time.monotonic() >= deadline:
                raise BusyError(
                    f"Another journal command is writing to {journal}. Try again later."
                )
            time.sleep(_POLL_SECONDS)
        yield


def _take(lock: sqlite3.Connection) -> bool:
    try:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        return False
    return True
