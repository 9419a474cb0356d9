"""How far each session's archive has been turned into rows, and which sessions lag behind."""

import json
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from journal.transcript.layout import family_of


class Derivation(NamedTuple):
    number: int
    session_id: str
    bytes_read: int
    facts: bytes | None


def mark_stale(db: sqlite3.Connection, session_ids: Iterable[str]) -> None:
    db.executemany(
        "INSERT OR IGNORE INTO stale_sessions VALUES (?)", [(id_,) for id_ in session_ids]
    )


def mark_family_stale(db: sqlite3.Connection, family: str) -> None:
    db.execute(
        "INSERT OR IGNORE INTO stale_sessions SELECT session_id FROM derivations WHERE family = ?",
        [family],
    )


def mark_stale_between(db: sqlite3.Connection, first_id: str, last_id: str) -> None:
    db.execute(
        """INSERT OR IGNORE INTO stale_sessions
        SELECT session_id FROM archive_files WHERE session_id BETWEEN ? AND ?""",
        [first_id, last_id],
    )


def mark_all_stale(db: sqlite3.Connection) -> None:
    db.execute("INSERT OR IGNORE INTO stale_sessions SELECT session_id FROM archive_files")


def mark_fresh(db: sqlite3.Connection, session_id: str) -> None:
    db.execute("DELETE FROM stale_sessions WHERE session_id = ?", [session_id])


def mark_history_stale(db: sqlite3.Connection, session_ids: Iterable[str]) -> None:
    """Those of these sessions that have no transcript."""
    db.executemany(
        """INSERT OR IGNORE INTO stale_sessions SELECT session_id FROM archive_files
        WHERE session_id = ? GROUP BY 1 HAVING NOT max(role = 'transcript')""",
        [(id_,) for id_ in session_ids],
    )


def stale(db: sqlite3.Connection, *, with_transcript: bool | None = None) -> list[str]:
    rows = db.execute(
        """SELECT session_id FROM stale_sessions AS stale WHERE ?1 IS NULL OR ?1 = EXISTS (
            SELECT 1 FROM archive_files WHERE session_id = stale.session_id AND role = 'transcript')
        """,
        [with_transcript],
    )
    return [session_id for (session_id,) in rows]


def backlog(db: sqlite3.Connection, per_session: int = 0, *, everything: bool = False) -> int:
    """The bytes still to be read for stale sessions, or for a rebuild."""
    if everything:
        sql = "SELECT total(size) FROM archive_files WHERE role = 'transcript'"
        return int(db.execute(sql).fetchone()[0])
    (unread,) = db.execute(
        """SELECT total(? + max(0, (
            SELECT total(size) FROM archive_files
            WHERE session_id = stale.session_id AND role = 'transcript'
        ) - coalesce(bytes_read, 0)))
        FROM stale_sessions AS stale LEFT JOIN derivations USING (session_id)""",
        [per_session],
    ).fetchone()
    return int(unread)


def count_sessions(db: sqlite3.Connection) -> tuple[int, int]:
    """How many sessions are kept, and how many set aside as trivial."""
    every, trivial = db.execute(
        "SELECT count(*), count(*) FILTER (WHERE is_trivial) FROM sessions WHERE id = root_id"
    ).fetchone()
    return every - trivial, trivial


def start(db: sqlite3.Connection, session_id: str) -> Derivation:
    """A session's derivation, made now if it has none."""
    sql = "SELECT number, session_id, bytes_read, facts FROM derivations WHERE session_id = ?"
    if row := db.execute(sql, [session_id]).fetchone():
        return Derivation(*row)
    (number,) = db.execute(
        "INSERT INTO derivations (session_id, family) VALUES (?, ?) RETURNING number",
        [session_id, family_of(session_id)],
    ).fetchone()
    return Derivation(number, session_id, 0, None)


def checkpoint(db: sqlite3.Connection, number: int) -> bytes | None:
    sql = "SELECT checkpoint FROM derivations WHERE number = ?"
    saved: bytes | None = db.execute(sql, [number]).fetchone()[0]
    return saved


def save(db: sqlite3.Connection, derivation: Derivation, checkpoint: bytes | None) -> None:
    db.execute(
        "UPDATE derivations SET bytes_read = ?, facts = ?, checkpoint = ? WHERE number = ?",
        [derivation.bytes_read, derivation.facts, checkpoint, derivation.number],
    )


def of_family(db: sqlite3.Connection, family: str) -> list[Derivation]:
    sql = "SELECT number, session_id, bytes_read, facts FROM derivations WHERE family = ?"
    return [Derivation(*row) for row in db.execute(sql, [family])]


def session_ids(db: sqlite3.Connection) -> set[str]:
    return {session_id for (session_id,) in db.execute("SELECT session_id FROM derivations")}


def summaries(db: sqlite3.Connection) -> list[tuple[str, str, str]]:
    """The session described, the one whose file says so, and the text. The best comes last."""
    return db.execute(
        """SELECT derivations.session_id, summaries.session_id, text FROM summaries
        CROSS JOIN record_keys ON key = leaf_key AND claim < 2
        CROSS JOIN derivations ON number = record_keys.session
        ORDER BY sequence, derivations.session_id = summaries.session_id, text"""
    ).fetchall()


def labelled(db: sqlite3.Connection, kind: str, values: Iterable[str]) -> list[tuple[str, str]]:
    """Each of these branches, directories or plan slugs with a session that names it."""
    return db.execute(
        """SELECT value, session_id FROM session_labels
        WHERE kind = ? AND value IN (SELECT value FROM json_each(?))""",
        [kind, json.dumps(list(values))],
    ).fetchall()


def directories_of(db: sqlite3.Connection, session_id: str) -> list[str]:
    sql = "SELECT value FROM session_labels WHERE session_id = ? AND kind = 'cwd'"
    return [cwd for (cwd,) in db.execute(sql, [session_id])]


def prompts_between(
    db: sqlite3.Connection, start: str, end: str, origin: str | None
) -> list[tuple[str, str, str | None]]:
    """The text, time and launch folder of what transcripts say was typed.

    With `origin`, only in those that carry on that session, whatever their folder.
    """
    among = """sessions.id IN (
        SELECT session_id FROM session_labels WHERE kind = 'origin' AND value = ?3)"""
    return db.execute(
        f"""SELECT text, timestamp, iif(?3 IS NULL, launch_dir, NULL) FROM sessions
        CROSS JOIN messages ON session_id = sessions.id AND +messages.kind IN ('prompt', 'command')
        WHERE started_at <= ?2 AND ended_at >= ?1 AND timestamp BETWEEN ?1 AND ?2
            AND sessions.kind = 'main' AND {among if origin else "1"}""",
        [start, end, origin],
    ).fetchall()
