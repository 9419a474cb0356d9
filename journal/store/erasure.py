"""The deletions of `forget`. Nothing else deletes from the archive or from the user's marks."""

import json
import sqlite3
from collections.abc import Iterable

from journal.errors import BusyError
from journal.store import database, observations, state
from journal.store.index import Index


def remember_keys(db: sqlite3.Connection, forgotten_id: str, keys: Iterable[int]) -> None:
    db.executemany(
        "INSERT OR IGNORE INTO forgotten_keys VALUES (?, ?)", [(key, forgotten_id) for key in keys]
    )


def forgotten_owner(db: sqlite3.Connection, key: int) -> str | None:
    row = db.execute("SELECT session_id FROM forgotten_keys WHERE key = ?", [key]).fetchone()
    return row[0] if row else None


def holders_of_forgotten_summaries(db: sqlite3.Connection) -> list[str]:
    rows = db.execute(
        """SELECT DISTINCT session_id FROM summaries
        WHERE EXISTS (SELECT 1 FROM forgotten_keys WHERE key = leaf_key)"""
    )
    return [session_id for (session_id,) in rows]


def has_any(db: sqlite3.Connection, session_id: str) -> bool:
    sql = "SELECT 1 FROM archive_erasures WHERE session_id = ?"
    return db.execute(sql, [session_id]).fetchone() is not None


def add_erasure(
    db: sqlite3.Connection, session_id: str, start: int, size: int, digest: bytes, forgotten_id: str
) -> None:
    db.execute(
        "INSERT OR IGNORE INTO archive_erasures VALUES (?, ?, ?, ?, ?)",
        [session_id, start, size, digest, forgotten_id],
    )


def delete_sessions(db: sqlite3.Connection, session_ids: Iterable[str]) -> None:
    """All that is not derived. The caller clears the derived rows first."""
    listed = [json.dumps(list(session_ids))]
    among = "IN (SELECT value FROM json_each(?1))"
    db.execute(
        f"""DELETE FROM archive_chunks
        WHERE file_id IN (SELECT id FROM archive_files WHERE session_id {among})""",
        listed,
    )
    db.execute(
        f"""DELETE FROM problems WHERE subject {among}
        OR subject IN (SELECT path FROM sightings WHERE session_id {among})""",
        listed,
    )
    for table in (
        "archive_files",
        "archive_erasures",
        "sightings",
        "derivations",
        "stale_sessions",
    ):
        db.execute(f"DELETE FROM {table} WHERE session_id {among}", listed)
    db.execute(f"DELETE FROM marks WHERE kind <> 'forget' AND session_id {among}", listed)
    db.execute(
        """DELETE FROM directories
        WHERE path NOT IN (SELECT value FROM session_labels WHERE kind = 'cwd')
            AND path NOT IN (SELECT launch_dir FROM sightings)
            AND path NOT IN (SELECT launch_path FROM sessions WHERE launch_path IS NOT NULL)"""
    )
    state.put(db, state.SCRUB_OWED)


def lift(db: sqlite3.Connection, forgotten_id: str) -> None:
    """Let the next ingest read again what was kept out for a forgotten session."""
    db.execute(
        """UPDATE sightings SET signature = ? WHERE signature <> '' AND session_id IN (
            SELECT session_id FROM archive_erasures WHERE forgotten_id = ?)""",
        [observations.UNSURE, forgotten_id],
    )
    db.execute("DELETE FROM archive_erasures WHERE forgotten_id = ?", [forgotten_id])
    db.execute("DELETE FROM forgotten_keys WHERE session_id = ?", [forgotten_id])
    observations.reread_history(db)


def scrub(db: sqlite3.Connection) -> None:
    """Take what was deleted out of the bytes of the database and its WAL, if that is owed."""
    if not state.get(db, state.SCRUB_OWED):
        return
    with database.transaction(db):
        Index(db).purge()
    db.execute("VACUUM")
    is_blocked, _, _ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if is_blocked:
        raise BusyError(
            "Another program is in the middle of reading the journal, so forgotten text is still "
            "in its files. Close that program and run `journal ingest` to finish."
        )
    state.drop(db, state.SCRUB_OWED)
