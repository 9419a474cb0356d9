"""Opening a journal, and refusing a file that is not one or is from a later release."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from journal.errors import BusyError, JournalError
from journal.store import lock, migrations, state
from journal.transcript import PARSER_VERSION

# A row's id is its session's number times this, plus its position. An index hit thus names its
# session without a look at the row, and a session's rows lie together on disk.
ROW_SPAN = 100_000_000
BUSY_SECONDS = 120.0


def id_range(number: int) -> tuple[int, int]:
    """The first and last id that the rows of a session can have."""
    return number * ROW_SPAN, (number + 1) * ROW_SPAN - 1


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection that cannot write, and sees the journal as it was at its first read."""
    with opened(path) as db:
        db.execute("PRAGMA query_only = ON")
        db.execute("BEGIN")
        yield db


@contextmanager
def writing(path: Path, *, create: bool = False, wait: bool = True) -> Iterator[sqlite3.Connection]:
    """A connection that holds the journal's lock."""
    if create:
        _create_file(path)
    with _connection(path) as db:
        _is_current(db, path)
        with lock.held(path, wait=wait):
            if not _is_current(db, path):
                migrations.apply(db)
            db.execute("PRAGMA journal_mode = WAL")
            db.execute("PRAGMA journal_size_limit = 67108864")
            db.execute("PRAGMA cache_size = -24000")
            if not wait:
                db.execute("PRAGMA busy_timeout = 200")
            yield db


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection without the lock, for reads and for writes that need no more than a moment."""
    with _connection(path) as db:
        if not _is_current(db, path):
            with lock.held(path):
                if not _is_current(db, path):
                    migrations.apply(db)
        yield db


@contextmanager
def other_journal(path: Path) -> Iterator[sqlite3.Connection]:
    """A journal that is not ours to change, not even by the files that SQLite puts beside it."""
    is_in_use = os.path.exists(f"{path.resolve()}-wal")
    with _connection(path, "mode=ro" if is_in_use else "immutable=1") as db:
        db.execute("BEGIN")
        _is_current(db, path)
        if not migrations.applied(db):
            raise JournalError(f"{path} is empty: it holds no journal.")
        yield db


def is_journal(path: Path) -> bool:
    """Is this a journal that this release can read as it is?"""
    try:
        with _connection(path, "mode=ro") as db:
            return _is_current(db, path)
    except JournalError:
        return False


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    # A deferred transaction can fail at once when it first writes. This one waits its turn.
    db.execute("BEGIN IMMEDIATE")
    try:
        yield
        db.execute("COMMIT")
    except BaseException:
        if db.in_transaction:
            db.execute("ROLLBACK")
        raise


def commit_so_far(db: sqlite3.Connection) -> None:
    """Inside `transaction`, keep the work done until now whatever happens next."""
    db.execute("COMMIT")
    db.execute("BEGIN IMMEDIATE")


def connect(path: Path, mode: str = "mode=rw") -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?{mode}"
    return sqlite3.connect(uri, uri=True, timeout=BUSY_SECONDS, isolation_level=None)


@contextmanager
def _connection(path: Path, mode: str = "mode=rw") -> Iterator[sqlite3.Connection]:
    if not os.path.isfile(path):
        if os.path.exists(path):
            raise JournalError(f"{path} is not a file. Name the journal's own file.")
        raise JournalError(f"There is no journal at {path}. `journal ingest` makes one.")
    try:
        db = connect(path, mode)
        try:
            yield db
        finally:
            db.close()
    except sqlite3.Error as error:
        raise _explained(error, path) from error


def _create_file(path: Path) -> None:
    """SQLite gives the WAL files the mode of the database, so that one must be right first."""
    if os.path.exists(path):
        return
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    except OSError as error:
        reason = "a part of that path is a file" if isinstance(error, FileExistsError) else None
        raise JournalError(
            f"Cannot create the journal in {path.parent}: {reason or error.strerror}. "
            "Choose another place with --db."
        ) from error


def _is_current(db: sqlite3.Connection, path: Path) -> bool:
    applied, known = migrations.applied(db), migrations.names()
    if not applied:
        tables = "SELECT 1 FROM sqlite_master WHERE tbl_name <> '_sqlite_migrations'"
        if db.execute(tables).fetchone():
            raise JournalError(
                f"{path} is a database, but not a journal. Choose another with --db."
            )
        return False
    if (
        not applied <= set(known)
        or db.execute("PRAGMA user_version").fetchone()[0] > len(known)
        or int(state.get(db, state.PARSER) or 0) > PARSER_VERSION
    ):
        raise JournalError(
            f"{path} was written by a newer release of journal, and is left untouched. "
            "Upgrade claude-code-journal to open it."
        )
    return len(applied) == len(known)


def _explained(error: sqlite3.Error, path: Path) -> JournalError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code == sqlite3.SQLITE_NOTADB:
        return JournalError(
            f"{path} is not a database, and is left as it is. Choose another with --db."
        )
    if code == sqlite3.SQLITE_BUSY:
        return BusyError(f"Another program is writing to {path}. Try again when it is done.")
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return JournalError(
            f"Cannot write to {path}: {error}. If the disk is full, free some space and run this "
            "again. What was stored is safe."
        )
    if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
        return JournalError(
            f"Cannot use {path}: {error}. Check that you may write to it and to its folder."
        )
    if code == sqlite3.SQLITE_CORRUPT:
        return JournalError(f"{path} is damaged: {error}. See `journal doctor --deep`.")
    return JournalError(f"{path}: {error}.")
