"""Applying `migrations/*.sql`, each in one transaction."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from journal.config import bundled
from journal.store import session_rowids, sqlite_errors

if TYPE_CHECKING:
    import sqlite_utils

SET_NAME = "journal"
# Larger pages waste more room around rows of text, and smaller ones take more writes.
PAGE_SIZE = 8192


def names() -> list[str]:
    files = os.listdir(bundled("migrations"))
    return sorted(name.removesuffix(".sql") for name in files if name.endswith(".sql"))


def applied(db: sqlite3.Connection) -> set[str]:
    if not db.execute("SELECT 1 FROM sqlite_master WHERE name = '_sqlite_migrations'").fetchone():
        return set()
    rows = db.execute("SELECT name FROM _sqlite_migrations WHERE migration_set = ?", [SET_NAME])
    return {name for (name,) in rows}


def apply(db: sqlite3.Connection, up_to: int | None = None) -> None:
    """The caller holds the lock: two of these at once would race."""
    import sqlite_utils

    db.execute(f"PRAGMA page_size = {PAGE_SIZE}")
    db.execute("PRAGMA journal_mode = WAL")
    if applied(db):
        _align_rowids_unless_damaged(db)
    migrations = sqlite_utils.Migrations(SET_NAME)
    for version, name in enumerate(names()[:up_to], start=1):
        migrations(name=name)(_step(name, version))
    migrations.apply(sqlite_utils.Database(db, execute_plugins=False))


def _align_rowids_unless_damaged(db: sqlite3.Connection) -> None:
    """As a part of a migration, this would keep a journal with one bad page from opening."""
    try:
        session_rowids.align_all(db)
    except sqlite3.Error as error:
        if sqlite_errors.is_fatal(error):
            raise


def _step(name: str, version: int) -> Callable[["sqlite_utils.Database"], None]:
    def run(database: "sqlite_utils.Database") -> None:
        script = (bundled("migrations") / f"{name}.sql").read_text(encoding="utf-8")
        for statement in _statements(script):
            database.execute(statement)
        database.execute(f"PRAGMA user_version = {version}")

    return run


def _statements(script: str) -> Iterator[str]:
    """The `executescript` of sqlite3 commits, and that of sqlite-utils takes quadratic time."""
    statement = ""
    for piece in script.split(";"):
        statement += f"{piece};"
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
    yield statement
