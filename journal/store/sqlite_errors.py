"""Classifying errors: damage to the file, a failure of the machine, or of one piece of work."""

import sqlite3
from pathlib import Path

from journal.errors import RUN_REPAIR, BusyError, DamageError, JournalError
from journal.store import lock

# What code raises when a damaged page gives it nulls and truncated values.
DAMAGE_SYMPTOMS = (sqlite3.IntegrityError, AttributeError, LookupError, TypeError, ValueError)

# After one of these, no other session would fare better.
_FATAL = (
    *(sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY),
    *(sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN),
)


def _code(error: BaseException) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def is_damage(error: BaseException) -> bool:
    return (
        isinstance(error, DamageError)
        or _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
        # A disk says so itself when it knows that a block is bad.
        or getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_IOERR_READ
        or (isinstance(error, sqlite3.Error) and str(error).startswith(_DAMAGE_MESSAGES))
    )


# These have no code of their own. All that the journal stores as text is UTF-8.
_DAMAGE_MESSAGES = ("Could not decode to UTF-8", "invalid fts5 file format", "vtable constructor")


def is_index_damage(error: BaseException) -> bool:
    """Does a search index not match its rows? Rebuilding the index fixes that."""
    return getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_CORRUPT_VTAB


def is_out_of_space(error: BaseException) -> bool:
    return _code(error) in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR) and not is_damage(error)


def is_fatal(error: BaseException) -> bool:
    return _code(error) in _FATAL and not is_damage(error)


def reason(error: BaseException) -> str:
    """Say why one piece of work failed, in words that can follow a colon."""
    if isinstance(error, MemoryError):
        return "there was not enough memory"
    if is_damage(error):
        return "the journal's file is damaged"
    if isinstance(error, JournalError):
        return str(error).removesuffix(".")
    if isinstance(error, OSError):
        return error.strerror or str(error)
    # The error's own words may quote the transcript, so only their start is kept.
    return f"journal has a bug ({type(error).__name__}: {str(error)[:80]})"


def message_of(error: sqlite3.Error) -> str:
    """Return SQLite's message, without the row that it may quote."""
    return str(error).partition(" with text")[0]


def has_damaged_pages(db: sqlite3.Connection) -> bool:
    try:
        return bool(db.execute("PRAGMA main.integrity_check(1)").fetchone() != ("ok",))
    except sqlite3.Error as error:
        return is_damage(error)


def damaged(path: Path, how: str) -> DamageError:
    return DamageError(f"{path} is damaged: {how}. {RUN_REPAIR}")


def too_new(path: Path) -> JournalError:
    return JournalError(
        f"{path} was written by a newer release of journal, and is left untouched. "
        "Upgrade claude-code-journal to open it."
    )


def to_journal_error(error: sqlite3.Error, path: Path) -> JournalError:
    code = _code(error)
    if code == sqlite3.SQLITE_NOTADB and not lock.exists(path):
        return DamageError(
            f"{path} is not a database, so it was not changed. Choose another with --db, "
            "or if it was a journal, run `journal doctor --repair`."
        )
    if is_damage(error):
        return damaged(path, message_of(error))
    if code == sqlite3.SQLITE_BUSY:
        return BusyError(f"Another program is writing to {path}. Try again when it is done.")
    if is_out_of_space(error):
        return JournalError(
            f"Cannot write to {path}: {error}. If the disk is full, free some space and run this "
            "again. What was stored is safe."
        )
    if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
        return JournalError(
            f"Cannot use {path}: {error}. Check that you may write to it and to its folder."
        )
    return JournalError(f"{path}: {error}.")
