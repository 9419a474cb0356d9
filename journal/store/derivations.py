"""How far each session's archive has been turned into rows, and the parser's state there."""

import sqlite3
from typing import NamedTuple

from journal.model.sessions import SessionRef


class Derivation(NamedTuple):
    number: int  # the session's, from which its row ids are made
    session_id: str
    family: str
    bytes_read: int
    facts: bytes | None  # None until it has been parsed


_COLUMNS = ", ".join(Derivation._fields)


def find(db: sqlite3.Connection, session_id: str) -> Derivation | None:
    sql = f"SELECT {_COLUMNS} FROM derivations WHERE session_id = ?"
    row = db.execute(sql, [session_id]).fetchone()
    return Derivation._make(row) if row else None


def find_or_create(db: sqlite3.Connection, session: SessionRef) -> Derivation:
    found = find(db, session.id)
    if found and found.family == session.family_id:
        return found
    # A mark may have come before any file said whose subagent this is.
    sql = f"""INSERT INTO derivations (session_id, family) VALUES (?, ?)
        ON CONFLICT (session_id) DO UPDATE SET family = excluded.family RETURNING {_COLUMNS}"""
    return Derivation._make(db.execute(sql, [session.id, session.family_id]).fetchone())


def checkpoint(db: sqlite3.Connection, number: int) -> bytes | None:
    sql = "SELECT checkpoint FROM derivations WHERE number = ?"
    saved: bytes | None = db.execute(sql, [number]).fetchone()[0]
    return saved


def save(
    db: sqlite3.Connection,
    number: int,
    bytes_read: int,
    facts: bytes | None,
    checkpoint: bytes | None,
) -> None:
    db.execute(
        "UPDATE derivations SET bytes_read = ?, facts = ?, checkpoint = ? WHERE number = ?",
        [bytes_read, facts, checkpoint, number],
    )


def session_ids(db: sqlite3.Connection) -> set[str]:
    return {session_id for (session_id,) in db.execute("SELECT session_id FROM derivations")}
