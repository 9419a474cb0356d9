"""The one place that decides which sessions are stale: those whose rows lag behind the archive.

Other modules report what happened, and the functions here work out which sessions it affects.

A *changed* session goes on from its checkpoint, at once. An *outdated* one is derived again from
its start, and unless it has changed too, it waits behind the changed ones.
"""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from journal.model.kinds import FileRole
from journal.model.sessions import UNNAMED_HISTORY_PREFIX
from journal.model.sources import FileKey
from journal.store import journal_state, reader_versions
from journal.store.journal_state import StateKey

# A session that has failed this often waits for new bytes, a new reader or the next day.
MAX_FAILURES = 3


class StaleSession(NamedTuple):
    session_id: str
    family_id: str
    is_changed: int
    is_outdated: int
    failures: int
    has_transcript: int


def stale_sessions(db: sqlite3.Connection) -> list[StaleSession]:
    """List those that are worth deriving now, family by family, and the latest first."""
    rows = db.execute(
        """WITH stale AS MATERIALIZED (
            SELECT session_id, coalesce(
                    (SELECT family FROM archive_files WHERE session_id = own.session_id), session_id
                ) AS family, is_changed, is_outdated, failures,
                EXISTS (SELECT 1 FROM archive_files
                    WHERE session_id = own.session_id AND role = 'transcript')
            FROM stale_sessions AS own WHERE is_changed OR failures < ?)
        SELECT * FROM stale
        ORDER BY coalesce(
            (SELECT ended_at FROM sessions WHERE id = stale.family AND NOT is_changed),
            (SELECT max(modified_at) FROM archive_files
                WHERE session_id = stale.family AND role = 'transcript')
        ) DESC, family, session_id""",
        [MAX_FAILURES],
    )
    return list(map(StaleSession._make, rows))


def unread_bytes(db: sqlite3.Connection, session: StaleSession) -> int:
    """Return the most that a session has still to parse."""
    (size,) = db.execute(
        """SELECT total(size) - iif(?2, 0, coalesce(
            (SELECT bytes_read FROM derivations WHERE session_id = ?1), 0))
        FROM archive_files WHERE session_id = ?1 AND role = 'transcript'""",
        [session.session_id, session.is_outdated],
    ).fetchone()
    return max(int(size), 0)


# The archive and the observations ----------------------------------------------------------------


def on_file_changed(db: sqlite3.Connection, file: FileKey) -> None:
    _mark_changed(db, "SELECT ? WHERE 1", [[file.session.id]])
    if file.role == FileRole.SIDE:
        # A side file is also read by each subagent whose records point at it.
        readers = "SELECT session_id FROM session_labels WHERE kind = 'side' AND value = ?"
        _mark_changed(db, readers, [[file.name]])


def on_file_recovered(db: sqlite3.Connection, file: FileKey) -> None:
    """A file that had lost bytes is whole again, so the rows that were kept can be replaced."""
    on_checkpoint_invalid(db, file.session.id)
    if file.role == FileRole.SIDE:
        sql = "SELECT session_id FROM derivations WHERE family = ?"
        for (session_id,) in db.execute(sql, [file.session.family_id]).fetchall():
            on_checkpoint_invalid(db, session_id)


def on_observations_changed(db: sqlite3.Connection, session_ids: Iterable[str]) -> None:
    """Something new is known about where these sessions' files are, or about their marks."""
    _mark_changed(db, "SELECT ? WHERE 1", [[id_] for id_ in session_ids])


def on_checkpoint_invalid(db: sqlite3.Connection, session_id: str) -> None:
    """Bytes that were parsed have changed, or the rows have come from another journal."""
    db.execute(
        """INSERT INTO stale_sessions (session_id, is_changed, is_outdated) VALUES (?, 1, 1)
        ON CONFLICT DO UPDATE SET is_changed = 1, is_outdated = 1""",
        [session_id],
    )


# The program and its settings --------------------------------------------------------------------


def on_rebuild(db: sqlite3.Connection) -> None:
    """Have every session derived again. Its rows stay until then."""
    every = "SELECT session_id FROM archive_files UNION SELECT session_id FROM derivations"
    _mark_outdated(db, every, [])
    journal_state.put(db, StateKey.REINDEX_PENDING)
    reader_versions.record_current(db)


def on_derive_starting(db: sqlite3.Connection, filing_settings: str) -> None:
    """Notice a new reader, or a change in the settings that sessions are filed by."""
    if agents := reader_versions.outdated_agents(db, with_rowless=True):
        theirs = """SELECT session_id FROM (
            SELECT session_id, agent FROM archive_files UNION SELECT id, agent FROM sessions)
            WHERE agent IN (SELECT value FROM json_each(?))"""
        if _mark_outdated(db, theirs, [json.dumps(agents)]):
            journal_state.put(db, StateKey.IS_UPGRADING)
    if agents or not reader_versions.are_recorded(db):
        reader_versions.record_current(db)
    if journal_state.get(db, StateKey.FILING_SETTINGS) != filing_settings:
        _mark_changed(db, "SELECT session_id FROM derivations WHERE 1", [[]])
        journal_state.put(db, StateKey.FILING_SETTINGS, filing_settings)


def on_new_day(db: sqlite3.Connection) -> None:
    """Give each session that has failed too often one more try."""
    sql = "UPDATE stale_sessions SET failures = ?1 - 1 WHERE failures >= ?1"
    db.execute(sql, [MAX_FAILURES])


# Deriving -----------------------------------------------------------------------------------------


def on_step_stored(db: sqlite3.Connection, session_id: str, *, is_last: bool) -> None:
    if is_last:
        db.execute("DELETE FROM stale_sessions WHERE session_id = ?", [session_id])
    else:
        # Its rows and its checkpoint are now this reader's, though there is more to parse.
        sql = "UPDATE stale_sessions SET is_outdated = 0, is_changed = 1 WHERE session_id = ?"
        db.execute(sql, [session_id])


def on_failure(db: sqlite3.Connection, session_id: str, failures: int) -> None:
    db.execute(
        """INSERT INTO stale_sessions (session_id, is_changed, failures) VALUES (?1, 0, ?2)
        ON CONFLICT DO UPDATE SET is_changed = 0, failures = ?2""",
        [session_id, failures],
    )


def on_facts_unreadable(db: sqlite3.Connection, session_id: str) -> None:
    db.execute(
        """INSERT INTO stale_sessions (session_id, is_changed, is_outdated) VALUES (?, 0, 1)
        ON CONFLICT DO UPDATE SET is_outdated = 1""",
        [session_id],
    )


def on_transcript_derived(
    db: sqlite3.Connection, started_at: str, ended_at: str, origins: Iterable[str]
) -> None:
    """Sessions made from the prompt history leave out the prompts that a transcript holds.

    Those may be the earlier sessions that it continues, or any unnamed ones of about its days.
    """
    without_transcript = """SELECT session_id FROM archive_files
        WHERE session_id = ? GROUP BY 1 HAVING NOT max(role = 'transcript')"""
    _mark_changed(db, without_transcript, [[id_] for id_ in origins])
    first = date.fromisoformat(started_at[:10]) - timedelta(days=1)
    last = date.fromisoformat(ended_at[:10]) + timedelta(days=2)
    _mark_changed(
        db,
        "SELECT session_id FROM archive_files WHERE session_id BETWEEN ? AND ?",
        [[f"{UNNAMED_HISTORY_PREFIX}{first}", f"{UNNAMED_HISTORY_PREFIX}{last}"]],
    )


def _mark_changed(db: sqlite3.Connection, select: str, values: Iterable[Sequence[str]]) -> None:
    """`select` gives session ids. SQLite needs it to have a WHERE clause."""
    db.executemany(
        f"""INSERT INTO stale_sessions (session_id) {select}
        ON CONFLICT DO UPDATE SET is_changed = 1""",
        values,
    )


def _mark_outdated(db: sqlite3.Connection, select: str, values: Sequence[str]) -> int:
    return db.execute(
        f"""INSERT INTO stale_sessions (session_id, is_changed, is_outdated)
        SELECT session_id, 0, 1 FROM ({select}) WHERE 1
        ON CONFLICT DO UPDATE SET is_outdated = 1, failures = 0""",
        values,
    ).rowcount
