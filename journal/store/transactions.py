"""The one place that begins, commits and rolls back.

A command runs inside one `transaction`. Work that may fail on its own goes in an `Attempt`, which
commits on both sides of it, so that its failure undoes nothing else. Other modules never commit.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from types import TracebackType
from typing import Self

from journal.store import database, sqlite_errors

# Files and sessions share an attempt, which is quick, up to this many bytes of transcript. An
# interrupted ingest loses about that much work.
ARCHIVE_COMMIT_BYTES = 128 * 2**20
DERIVE_COMMIT_BYTES = 48 * 2**20


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    _begin(db)
    try:
        yield
        db.execute("COMMIT")
    except BaseException:
        _roll_back(db)
        raise


class Attempt:
    """Inside `transaction`, a block that is committed if it succeeds and undone if it fails.

    Its exception is kept in `error`, unless it is one that all other work would meet too, such as a
    full disk. An attempt inside another commits what the outer one has done so far.
    """

    def __init__(self, db: sqlite3.Connection, commit_bytes: int = 0) -> None:
        self._db = db
        self._bytes_left = commit_bytes
        self.error: Exception | None = None

    def add_work(self, size: int) -> None:
        self._bytes_left -= size

    @property
    def is_full(self) -> bool:
        """Has the block done enough work that it should end at its next safe point?"""
        return self._bytes_left <= 0

    def __enter__(self) -> Self:
        _commit_so_far(self._db)
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> bool:
        if error is None:
            try:
                _commit_so_far(self._db)
            except sqlite3.Error as failed_commit:
                error = failed_commit
        if not isinstance(error, Exception):
            return False
        if sqlite_errors.is_fatal(error):
            raise error
        _roll_back(self._db)
        _begin(self._db)
        # The traceback's frames may hold the very memory that ran out.
        self.error = error.with_traceback(None)
        return True


@contextmanager
def committed_at_once(db: sqlite3.Connection) -> Iterator[None]:
    """Inside `transaction`, a block that no later failure may undo."""
    yield
    _commit_so_far(db)


@contextmanager
def second_connection(db: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
    """Inside `transaction`, commit and give a connection for reading what may be damaged.

    Once a statement has met a damaged page, SQLite lets its transaction write nothing more.
    """
    _commit_so_far(db)
    with closing(database.connect(database.path_of(db), "mode=ro")) as second:
        yield second


def _begin(db: sqlite3.Connection) -> None:
    # A deferred transaction can fail at once when it first writes. This one waits its turn.
    db.execute("BEGIN IMMEDIATE")


def _commit_so_far(db: sqlite3.Connection) -> None:
    db.execute("COMMIT")
    _begin(db)


def _roll_back(db: sqlite3.Connection) -> None:
    if db.in_transaction:
        db.execute("ROLLBACK")
