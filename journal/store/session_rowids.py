"""Keeping each rowid of `sessions` equal to the session's number.

Tools such as sqlite-utils join a table to its search index by rowid, and the rowid of
`sessions_fts` is the number. Rows of formats before 3, and salvaged ones, have other rowids.
"""

import sqlite3


def align_all(db: sqlite3.Connection) -> None:
    # Going through negative ids avoids a clash on the way.
    for rowid in ("-number", "number"):
        db.execute(f"UPDATE sessions SET rowid = {rowid} WHERE rowid <> number")


def vacate(db: sqlite3.Connection, number: int) -> None:
    """Move away any other session that has this rowid, since REPLACE would delete it."""
    db.execute("UPDATE sessions SET rowid = -number WHERE rowid = ? AND number <> rowid", [number])
