"""Checks that read every byte of a journal. Each returns what it found wrong."""

import sqlite3

from journal.store import archive, database
from journal.store.index import INDEXED


def of_database(db: sqlite3.Connection) -> list[str]:
    faults = [fault for (fault,) in db.execute("PRAGMA integrity_check(20)") if fault != "ok"]
    orphaned = {row[0] for row in db.execute("PRAGMA foreign_key_check")}
    return faults + [f"{table} has rows that point at nothing" for table in sorted(orphaned)]


def of_indexes(db: sqlite3.Connection) -> list[str]:
    faults = []
    for table in INDEXED:
        try:
            # FTS5 takes this as a write, though it changes nothing. Rank 1 compares with the rows.
            with database.transaction(db):
                db.execute(
                    f"INSERT INTO {table}_fts ({table}_fts, rank) VALUES ('integrity-check', 1)"
                )
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_CORRUPT:
                raise
            faults.append(f"The index of {table} does not match its rows")
    return faults


def of_archive(db: sqlite3.Connection) -> list[str]:
    db.execute("BEGIN")
    try:
        return list(filter(None, (archive.fault_in(db, file) for file in archive.everything(db))))
    finally:
        db.execute("ROLLBACK")
