"""The deletions of `forget`. Nothing else deletes from the archive or from the user's marks."""

import json
import sqlite3
from collections.abc import Iterable
from pathlib import Path

from journal.errors import BusyError, JournalError
from journal.model.kinds import ProblemKind
from journal.store import (
    database,
    journal_state,
    known_sources,
    problems,
    sightings,
    sqlite_errors,
    tables,
    temp_databases,
    vectors,
)
from journal.store.journal_state import StateKey
from journal.store.search_index import SearchIndex
from journal.store.transactions import transaction

# VACUUM writes the whole journal to a temporary file, and from there to the WAL.
_SCRUB_ROOM = 2.2


def remember_keys(db: sqlite3.Connection, forgotten_id: str, keys: Iterable[int]) -> None:
    db.executemany(
        "INSERT OR IGNORE INTO forgotten_keys (key, session_id) VALUES (?, ?)",
        [(key, forgotten_id) for key in keys],
    )


def has_keys(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM forgotten_keys").fetchone() is not None


def forgotten_owner(db: sqlite3.Connection, key: int) -> str | None:
    row = db.execute("SELECT session_id FROM forgotten_keys WHERE key = ?", [key]).fetchone()
    return row[0] if row else None


def holders_of_forgotten_summaries(db: sqlite3.Connection) -> list[str]:
    rows = db.execute(
        """SELECT DISTINCT session_id FROM summaries
        WHERE EXISTS (SELECT 1 FROM forgotten_keys WHERE key = leaf_key)"""
    )
    return [session_id for (session_id,) in rows]


def has_erasures(db: sqlite3.Connection, session_id: str) -> bool:
    sql = "SELECT 1 FROM archive_erasures WHERE session_id = ?"
    return db.execute(sql, [session_id]).fetchone() is not None


def add_erasure(
    db: sqlite3.Connection, session_id: str, start: int, size: int, digest: bytes, forgotten_id: str
) -> None:
    db.execute(
        """INSERT OR IGNORE INTO archive_erasures (session_id, start, size, sha256, forgotten_id)
        VALUES (?, ?, ?, ?, ?)""",
        [session_id, start, size, digest, forgotten_id],
    )


def move_erasures(db: sqlite3.Connection, old_id: str, new_id: str) -> None:
    sql = "UPDATE OR REPLACE archive_erasures SET session_id = ? WHERE session_id = ?"
    db.execute(sql, [new_id, old_id])


def drop_forgotten_summaries(db: sqlite3.Connection, session_id: str) -> None:
    db.execute(
        """DELETE FROM summaries
        WHERE session_id = ? AND leaf_key IN (SELECT key FROM forgotten_keys)""",
        [session_id],
    )


def delete_sessions(db: sqlite3.Connection, sessions: dict[str, int]) -> None:
    """Delete all but the derived rows, which the caller clears first. Ids map to numbers."""
    among = "IN (SELECT value FROM json_each(?1))"
    db.execute(
        f"""DELETE FROM problems WHERE subject {among} OR subject IN (
            SELECT path FROM sightings WHERE session_id {among} AND role <> 'history')""",
        [json.dumps(list(sessions))],
    )
    for session_id, number in sessions.items():
        for table in tables.of_stage(None):
            tables.delete_session(db, table, session_id, number)


def delete_pastes(db: sqlite3.Connection, session_id: str, kept: Iterable[str]) -> None:
    """Delete a session's pastes, except those with these names."""
    going = """SELECT id FROM archive_files WHERE session_id = ?1 AND role = 'paste'
        AND name NOT IN (SELECT value FROM json_each(?2))"""
    for sql in (
        f"DELETE FROM sightings WHERE session_id = ?1 AND file_id IN ({going})",
        f"DELETE FROM archive_chunks WHERE file_id IN ({going})",
        f"DELETE FROM archive_files WHERE id IN ({going})",
    ):
        db.execute(sql, [session_id, json.dumps(list(kept))])


def delete_unused_directories(db: sqlite3.Connection) -> None:
    db.execute(
        """DELETE FROM directories
        WHERE path NOT IN (SELECT value FROM session_labels WHERE kind = 'cwd')
            AND path NOT IN (SELECT launch_dir FROM sightings)
            AND path NOT IN (SELECT launch_path FROM sessions WHERE launch_path IS NOT NULL)"""
    )


def delete_tombstones(db: sqlite3.Connection, forgotten_id: str) -> None:
    """Let the next ingest read again what was kept out for a forgotten session."""
    db.execute(
        """UPDATE sightings SET signature = ? WHERE signature <> '' AND session_id IN (
            SELECT session_id FROM archive_erasures WHERE forgotten_id = ?)""",
        [sightings.UNSURE, forgotten_id],
    )
    db.execute("DELETE FROM archive_erasures WHERE forgotten_id = ?", [forgotten_id])
    db.execute("DELETE FROM forgotten_keys WHERE session_id = ?", [forgotten_id])
    known_sources.reset_history_bookmarks(db)


def schedule_scrub(db: sqlite3.Connection) -> None:
    journal_state.put(db, StateKey.SCRUB_PENDING)


def require_room_to_scrub(db: sqlite3.Connection, journal: Path) -> None:
    (size,) = db.execute(
        "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    ).fetchone()
    purpose = "Rewriting the journal without the forgotten text"
    temp_databases.require_space(journal.resolve().parent, size * _SCRUB_ROOM, purpose)


def scrub(db: sqlite3.Connection) -> None:
    """Take what was deleted out of the bytes of the database and its WAL, if that is pending."""
    if not journal_state.get(db, StateKey.SCRUB_PENDING):
        return
    require_room_to_scrub(db, database.path_of(db))
    with transaction(db):
        SearchIndex(db).rebuild()
        vectors.delete_unused(db)
    db.execute("VACUUM")
    is_blocked, _, _ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if is_blocked:
        raise BusyError(
            "Another program is in the middle of reading the journal, so forgotten text is still "
            "in its files. Close that program and run `journal ingest` to finish."
        )
    journal_state.delete(db, StateKey.SCRUB_PENDING)
    problems.clear(db, ProblemKind.UNSCRUBBED)


def scrub_or_report(db: sqlite3.Connection) -> None:
    """Scrub for a command that has other work to finish. If it fails, it stays pending."""
    try:
        scrub(db)
    except sqlite3.Error as error:
        _report_unscrubbed(db, sqlite_errors.to_journal_error(error, database.path_of(db)))
    except JournalError as error:
        _report_unscrubbed(db, error)


def _report_unscrubbed(db: sqlite3.Connection, why: JournalError) -> None:
    message = f"Forgotten text is still in the journal's files. {why}"
    problems.add(db, ProblemKind.UNSCRUBBED, "", message)
