"""The user's own marks, as timestamped set and unset records so that journals can be merged."""

import sqlite3
from datetime import datetime, timedelta

from journal import clock
from journal.errors import JournalError
from journal.store import database, documents
from journal.store.search_index import SearchIndex
from journal.text import clean, without_surrogates

TAG_LENGTH = 60
COLUMNS = "session_id, kind, value, marked_at, is_set"


def star(db: sqlite3.Connection, session_id: str, *, is_set: bool = True) -> None:
    with database.transaction(db):
        record(db, session_id, "star", "", is_set)


def tag(db: sqlite3.Connection, session_id: str, names: list[str], *, is_set: bool = True) -> None:
    with database.transaction(db):
        for name in map(tag_name, names):
            # Tags match in any case, so one that is there keeps its spelling.
            held = db.execute(
                """SELECT value FROM current_marks
                WHERE session_id = ? AND kind = 'tag' AND value = ? COLLATE NOCASE""",
                [session_id, name],
            ).fetchall()
            for (spelling,) in held or [(name,)]:
                record(db, session_id, "tag", spelling, is_set)


def note(db: sqlite3.Connection, session_id: str, text: str, *, is_set: bool = True) -> None:
    if is_set:
        text = clean(without_surrogates(text)).replace("\r\n", "\n").strip()
    if not text:
        raise JournalError("A note needs some text.")
    with database.transaction(db):
        record(db, session_id, "note", text, is_set)
        index = SearchIndex(db)
        documents.copy_notes(db, index, session_id)
        index.flush()


def tag_name(typed: str) -> str:
    name = without_surrogates(typed).strip().removeprefix("#")
    if not 0 < len(name) <= TAG_LENGTH or not name.isprintable():
        raise JournalError(
            f"A tag is 1 to {TAG_LENGTH} printable characters, and {typed!r} is not."
        )
    return name


def record(db: sqlite3.Connection, session_id: str, kind: str, value: str, is_set: bool) -> None:
    """The new record is the latest, even if another machine's clock ran ahead of this one."""
    (latest,) = db.execute(
        "SELECT max(marked_at) FROM marks WHERE session_id = ? AND kind = ? AND value = ?",
        [session_id, kind, value],
    ).fetchone()
    moment = clock.now()
    if latest and latest >= moment:
        moment = clock.stamp(datetime.fromisoformat(latest) + timedelta(milliseconds=1))
    db.execute(
        f"INSERT INTO marks ({COLUMNS}) VALUES (?, ?, ?, ?, ?)",
        [session_id, kind, value, moment, is_set],
    )


def has_any(db: sqlite3.Connection, session_id: str) -> bool:
    sql = "SELECT 1 FROM current_marks WHERE session_id = ? AND kind <> 'forget'"
    return db.execute(sql, [session_id]).fetchone() is not None


def forgotten(db: sqlite3.Connection) -> set[str]:
    rows = db.execute("SELECT session_id FROM current_marks WHERE kind = 'forget'")
    return {session_id for (session_id,) in rows}
