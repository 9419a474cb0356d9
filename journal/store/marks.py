"""The user's own marks, as timed set and unset records so that journals can be merged."""

import sqlite3
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from journal import clock
from journal.errors import JournalError
from journal.model.kinds import MarkKind
from journal.store import database, documents, tags
from journal.store.search_index import SearchIndex
from journal.store.transactions import transaction
from journal.text import clean, without_surrogates


class Removal(NamedTuple):
    marked_at: str
    kind: MarkKind
    value: str


def star(db: sqlite3.Connection, session_id: str, *, is_set: bool = True) -> None:
    with transaction(db):
        record(db, session_id, MarkKind.STAR, is_set=is_set)


def tag(db: sqlite3.Connection, session_id: str, names: list[str], *, is_set: bool = True) -> None:
    with transaction(db):
        for name in names:
            # A tag that is there keeps its spelling.
            for spelling in tags.spellings(db, name, session_id) or [tags.new_name(name)]:
                record(db, session_id, MarkKind.TAG, spelling, is_set=is_set)


def note(db: sqlite3.Connection, session_id: str, text: str, *, is_set: bool = True) -> None:
    if is_set:
        text = clean(without_surrogates(text)).replace("\r\n", "\n").strip()
    if not text:
        raise JournalError("A note needs some text.")
    with transaction(db):
        record(db, session_id, MarkKind.NOTE, text, is_set=is_set)
        index = SearchIndex(db)
        documents.copy_notes(db, index, session_id)
        index.flush()


def removals(db: sqlite3.Connection, session_id: str) -> list[Removal]:
    """List the tags and notes that were taken off and are still off, the latest first."""
    rows = db.execute(
        """SELECT max(marked_at), kind, value FROM marks
        WHERE session_id = ?1 AND kind IN ('tag', 'note')
            AND (kind, value) NOT IN (SELECT kind, value FROM current_marks WHERE session_id = ?1)
        GROUP BY kind, value ORDER BY 1 DESC""",
        [session_id],
    )
    return list(map(Removal._make, rows))


def record(
    db: sqlite3.Connection, session_id: str, kind: MarkKind, value: str = "", *, is_set: bool = True
) -> None:
    """Add a record that is the latest, even if another machine's clock ran ahead of this one."""
    table = database.with_sqlite_utils(db).table("marks")
    mark = {"session_id": session_id, "kind": kind, "value": value}
    earlier = table.rows_where("session_id = :session_id AND kind = :kind AND value = :value", mark)
    latest = max((row["marked_at"] for row in earlier), default="")
    marked_at = clock.now()
    if latest >= marked_at:
        marked_at = clock.stamp(datetime.fromisoformat(latest) + timedelta(milliseconds=1))
    table.insert({**mark, "marked_at": marked_at, "is_set": is_set})


def dismiss_secret(
    db: sqlite3.Connection, digest: str, session_ids: Iterable[str], *, is_set: bool = True
) -> None:
    """The mark goes on the sessions that have the value, so that forgetting them erases it."""
    kind = MarkKind.DISMISSED_SECRET
    with transaction(db):
        sql = "SELECT session_id FROM current_marks WHERE kind = ? AND value = ?"
        marked = {session_id for (session_id,) in db.execute(sql, [kind, digest])}
        for session_id in sorted(set(session_ids) - marked if is_set else marked):
            record(db, session_id, kind, digest, is_set=is_set)


def dismissed_secrets(db: sqlite3.Connection) -> set[str]:
    sql = "SELECT value FROM current_marks WHERE kind = ?"
    return {digest for (digest,) in db.execute(sql, [MarkKind.DISMISSED_SECRET])}


def copy_current(db: sqlite3.Connection, from_id: str, to_id: str) -> None:
    db.execute(
        """INSERT OR IGNORE INTO marks (session_id, kind, value, marked_at, is_set)
        SELECT ?, kind, value, marked_at, 1 FROM current_marks
        WHERE session_id = ? AND kind <> 'forget'""",
        [to_id, from_id],
    )


# Every ingest calls the functions below, so they do without sqlite-utils.


def has_any(db: sqlite3.Connection, session_id: str) -> bool:
    sql = "SELECT 1 FROM current_marks WHERE session_id = ? AND kind <> 'forget'"
    return db.execute(sql, [session_id]).fetchone() is not None


def last_forgotten(db: sqlite3.Connection) -> str | None:
    sql = "SELECT session_id FROM current_marks WHERE kind = 'forget' ORDER BY marked_at DESC"
    return next((session_id for (session_id,) in db.execute(sql)), None)


def forgotten(db: sqlite3.Connection) -> set[str]:
    rows = db.execute("SELECT session_id FROM current_marks WHERE kind = 'forget'")
    return {session_id for (session_id,) in rows}
