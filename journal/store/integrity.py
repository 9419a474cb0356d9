"""Checks that read every byte of a journal, or of a part. Each returns what it found wrong."""

import sqlite3
from hashlib import sha256

from journal.store import archive, session_refs, sqlite_errors, tables
from journal.store.search_index import INDEXED
from journal.store.tables import TableKind
from journal.store.transactions import transaction


def check_everything(db: sqlite3.Connection) -> list[str]:
    """Stop at the first kind of check that finds anything."""
    return check_database(db) or check_archive(db) or check_indexes(db)


def check_database(db: sqlite3.Connection) -> list[str]:
    try:
        found = _integrity_check(db, "20")
        orphaned = {row[0] for row in db.execute("PRAGMA foreign_key_check")}
        found += [f"{table} has rows that point at nothing" for table in sorted(orphaned)]
        found += [
            f"The agent or kind of session {session_id} is damaged"
            for session_id in session_refs.disputed(db)
        ]
        # No index covers these bytes, and SQLite keeps no checksums.
        images = db.execute("SELECT session_id, sha256, CAST(data AS BLOB) FROM images")
        found += [
            f"An image of session {session_id} is damaged"
            for session_id, digest, data in images
            if sha256(data or b"").hexdigest() != digest
        ]
    except sqlite3.Error as error:
        return [_as_fault(error)]
    return found


def check_small_tables(db: sqlite3.Connection) -> list[str]:
    """Check the tables that cannot be derived again, except the chunks, which have checksums."""
    names = [
        table.name
        for table in tables.of_kind(TableKind.ARCHIVE, TableKind.OBSERVATION, TableKind.USER)
    ]
    return [fault for name in names if name != "archive_chunks" for fault in check_table(db, name)]


def check_table(db: sqlite3.Connection, name: str) -> list[str]:
    try:
        return _integrity_check(db, name)
    except sqlite3.Error as error:
        return [f"{name}: {_as_fault(error)}"]


def check_indexes(db: sqlite3.Connection) -> list[str]:
    found = []
    for table in INDEXED:
        try:
            # FTS5 takes this as a write, though it changes nothing. Rank 1 compares with the rows.
            with transaction(db):
                db.execute(
                    f"INSERT INTO {table}_fts ({table}_fts, rank) VALUES ('integrity-check', 1)"
                )
        except sqlite3.Error as error:
            _as_fault(error)
            found.append(f"The index of {table} does not match its rows")
    return found


def check_archive(db: sqlite3.Connection) -> list[str]:
    try:
        return list(filter(None, (archive.verify(db, file) for file in archive.everything(db))))
    except sqlite3.Error as error:
        return [_as_fault(error)]
    except sqlite_errors.DAMAGE_SYMPTOMS:
        return ["The archive's list of files is damaged"]


def _integrity_check(db: sqlite3.Connection, argument: str) -> list[str]:
    said = (text for (text,) in db.execute(f"PRAGMA main.integrity_check({argument})"))
    return [line for text in said for line in text.split("\n") if line[:3] not in ("ok", "***")]


def _as_fault(error: sqlite3.Error) -> str:
    """A check that cannot finish has found a fault, unless the machine stopped it."""
    if sqlite_errors.is_fatal(error):
        raise error
    return sqlite_errors.message_of(error)
