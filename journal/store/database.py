"""Opening a journal, and refusing a file that is not one or is from a later release."""

import os
import sqlite3
import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from journal.errors import JournalError
from journal.store import journal_state, lock, migrations, reader_versions, sqlite_errors
from journal.store.journal_state import StateKey

if TYPE_CHECKING:
    import sqlite_utils

BUSY_SECONDS = 120.0
# For RETURNING, and an upsert with no conflict target.
OLDEST_SQLITE = (3, 35)
# An upgrade steps aside for the hook between sessions, so the hook waits this long for it.
_UPGRADE_WAIT_SECONDS = 2.0


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """Open a connection that cannot write, and sees the journal as it was at its first read.

    An older journal is migrated only if ingests use it. Any other is read through a copy.
    """
    with connection(path, "mode=rw" if _is_writable(path) else _read_only_mode(path)) as db:
        if not _is_current(db, path):
            if migrations.applied(db) and not _is_live_journal(db, path):
                status = path.stat()
                yield _cached_copy(path, status.st_ino, status.st_mtime_ns)
                return
            _migrate(db, path)
        db.execute("PRAGMA query_only = ON")
        db.execute("BEGIN")
        yield db


@contextmanager
def writing(path: Path, *, create: bool = False, wait: bool = True) -> Iterator[sqlite3.Connection]:
    """Open a connection that holds the journal's lock."""
    if create:
        _create_file(path)
    with connection(path) as db:
        is_current = _is_current(db, path)
        seconds: float = lock.WAIT_SECONDS if wait else 0
        if not wait and (not is_current or reader_versions.is_upgrading(db)):
            seconds = _UPGRADE_WAIT_SECONDS
    # It is opened again, since a repair may put another file in its place while this waits.
    with lock.held(path, seconds, asks_to_yield=not wait), connection(path) as db:
        if not _is_current(db, path):
            migrations.apply(db)
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA journal_size_limit = 67108864")
        db.execute("PRAGMA cache_size = -24000")
        if not wait:
            db.execute("PRAGMA busy_timeout = 200")
        yield db


@contextmanager
def without_lock(path: Path) -> Iterator[sqlite3.Connection]:
    """Open a connection for a small write, such as a star, that need not wait for an ingest."""
    from journal.store import temp_databases

    if temp_databases.is_being_replaced(path):
        with lock.held(path):
            pass
    with connection(path) as db:
        if not _is_current(db, path):
            _migrate(db, path)
        yield db


@contextmanager
def other_journal(path: Path) -> Iterator[sqlite3.Connection]:
    """Open a journal that must not change. Even SQLite's own files are not made beside it."""
    with connection(path, _read_only_mode(path)) as db:
        db.execute("BEGIN")
        if _is_current(db, path):
            yield db
        elif migrations.applied(db):
            with closing(_private_copy(db)) as copy:
                yield copy
        else:
            raise JournalError(f"{path} is empty: it holds no journal.")


@contextmanager
def checking(path: Path) -> Iterator[sqlite3.Connection]:
    """Open a journal for checks that SQLite counts as writes. For a backup, open a copy."""
    with connection(path, _read_only_mode(path)) as db:
        _is_current(db, path)
        if not _is_live_journal(db, path):
            with closing(_private_copy(db)) as copy:
                yield copy
            return
    with writing(path) as db:
        yield db


def with_sqlite_utils(db: sqlite3.Connection) -> "sqlite_utils.Database":
    """Wrap a connection. The import takes as long as a search, so keep this off the hot paths."""
    import sqlite_utils

    return sqlite_utils.Database(db, execute_plugins=False)


def path_of(db: sqlite3.Connection) -> Path:
    (name,) = db.execute("SELECT CAST(file AS BLOB) FROM pragma_database_list").fetchone()
    return Path(os.fsdecode(name))


def is_journal(path: Path) -> bool:
    """Is this a journal that this release can read?"""
    try:
        with connection(path, "mode=ro") as db:
            return _is_current(db, path) or bool(migrations.applied(db))
    except JournalError:
        return False


def connect(path: Path, mode: str = "mode=rw") -> sqlite3.Connection:
    require_sqlite()
    uri = f"{uri_of(path.absolute())}?{mode}"
    return sqlite3.connect(uri, uri=True, timeout=BUSY_SECONDS, isolation_level=None)


def uri_of(path: PurePath) -> str:
    """SQLite refuses a URI that has a host, so a UNC path's server goes in the URI's path."""
    uri = path.as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)


def require_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        needed, found = (
            ".".join(map(str, v)) for v in (OLDEST_SQLITE, sqlite3.sqlite_version_info)
        )
        raise JournalError(
            f"journal needs SQLite {needed} or later, and this Python has {found}. "
            "Install journal with a newer Python, such as one from `uv python install`."
        )


@contextmanager
def connection(path: Path, mode: str = "mode=rw") -> Iterator[sqlite3.Connection]:
    """Open a file of any format, with no lock. SQLite's errors are raised as JournalError."""
    if not os.path.isfile(path):
        if os.path.exists(path):
            raise JournalError(f"{path} is not a file. Name the journal's own file.")
        raise JournalError(f"There is no journal at {path}. `journal ingest` makes one.")
    try:
        with closing(connect(path, mode)) as db:
            try:
                yield db
            except sqlite_errors.DAMAGE_SYMPTOMS as error:
                if not sqlite_errors.is_damage(error) and sqlite_errors.has_damaged_pages(db):
                    raise sqlite_errors.damaged(path, "some of its rows are invalid") from error
                raise
    except sqlite3.Error as error:
        raise sqlite_errors.to_journal_error(error, path) from error


def _is_writable(path: Path) -> bool:
    may_write = os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)
    # Root may write anything, but a file that was made read-only is meant to stay as it is.
    return may_write and bool(path.stat().st_mode & stat.S_IWUSR)


def _read_only_mode(path: Path) -> str:
    """SQLite puts files beside a database in WAL mode, unless told that nothing changes it."""
    return "mode=ro" if os.path.exists(f"{path.resolve()}-wal") else "immutable=1"


def _is_live_journal(db: sqlite3.Connection, path: Path) -> bool:
    """Do ingests write to this very file? A copy made by hand has no lock beside it."""
    return (
        _is_writable(path) and lock.exists(path) and not journal_state.get(db, StateKey.IS_BACKUP)
    )


def _migrate(db: sqlite3.Connection, path: Path) -> None:
    """An ingest that has the lock migrates first, so this need not wait for all of its work."""
    with lock.held(path, until=lambda: _is_current(db, path)):
        if not _is_current(db, path):
            migrations.apply(db)


def _private_copy(db: sqlite3.Connection) -> sqlite3.Connection:
    """Return a migrated copy, in a temporary file that has no name and goes with the process."""
    copy = sqlite3.connect("", isolation_level=None, check_same_thread=False)
    try:
        db.backup(copy)
        migrations.apply(copy)
    except sqlite3.Error as error:
        copy.close()
        if sqlite_errors.is_out_of_space(error):
            raise JournalError(
                f"{path_of(db)} is read through a temporary copy, and there is no room for one. "
                "Set TMPDIR to a folder that has room."
            ) from error
        raise
    return copy


@lru_cache(maxsize=1)
def _cached_copy(path: Path, inode: int, modified_ns: int) -> sqlite3.Connection:
    """Keep the copy, since a server reads the same file again for each request."""
    with connection(path, _read_only_mode(path)) as db:
        copy = _private_copy(db)
    copy.execute("PRAGMA query_only = ON")
    return copy


def _create_file(path: Path) -> None:
    """SQLite gives the WAL files the mode of the database, so that one must be right first."""
    if os.path.exists(path):
        return
    require_sqlite()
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
    # A migration may commit between these reads. In this order, that cannot look like damage.
    (version,) = db.execute("PRAGMA user_version").fetchone()
    tables = "SELECT 1 FROM sqlite_master WHERE tbl_name <> '_sqlite_migrations'"
    if not db.execute(tables).fetchone() and not version:
        return False
    applied, known = migrations.applied(db), migrations.names()
    if not applied and not db.execute(f"{tables} AND name = 'archive_chunks'").fetchone():
        raise JournalError(f"{path} is a database, but not a journal. Name another file.")
    if version > len(known):
        raise sqlite_errors.too_new(path)
    if len(applied) < max(version, 1):
        raise sqlite_errors.damaged(path, "its list of migrations is incomplete")
    if not applied <= set(known) or reader_versions.is_from_newer_release(db):
        raise sqlite_errors.too_new(path)
    return len(applied) == len(known)


def select_named(
    db: sqlite3.Connection, sql: str, values: Sequence[object] | Mapping[str, object] = ()
) -> sqlite3.Cursor:
    """Run a query that gives `sqlite3.Row`s. The connection, which is shared, keeps its tuples."""
    cursor = db.cursor()
    cursor.row_factory = sqlite3.Row
    return cursor.execute(sql, values)
