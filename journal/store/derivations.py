"""How far each session's archive has been turned into rows, and which sessions lag behind."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from journal.agents.claude_code.layout import family_of

# A session that has failed this often waits for new bytes, a new reader or the next day.
MAX_FAILURES = 3


class Stale(NamedTuple):
    session_id: str
    is_changed: int
    is_outdated: int
    failures: int
    has_transcript: int


class Derivation(NamedTuple):
    number: int
    session_id: str
    bytes_read: int
    facts: bytes | None


def _mark_changed(db: sqlite3.Connection, select: str, values: Iterable[Sequence[str]]) -> None:
    """`select` gives session ids, and has a WHERE clause."""
    db.executemany(
        f"""INSERT INTO stale_sessions (session_id) {select}
        ON CONFLICT DO UPDATE SET is_changed = 1""",
        values,
    )


def mark_stale(db: sqlite3.Connection, session_ids: Iterable[str]) -> None:
    _mark_changed(db, "SELECT ? WHERE 1", [(id_,) for id_ in session_ids])


def mark_file_changed(db: sqlite3.Connection, session_id: str, role: str, name: str) -> None:
    """A side file is also read by each subagent whose records point at it."""
    mark_stale(db, [session_id])
    if role == "side":
        select = "SELECT session_id FROM session_labels WHERE kind = 'side' AND value = ?"
        _mark_changed(db, select, [(name,)])


def mark_stale_between(db: sqlite3.Connection, first_id: str, last_id: str) -> None:
    select = "SELECT session_id FROM archive_files WHERE session_id BETWEEN ? AND ?"
    _mark_changed(db, select, [(first_id, last_id)])


def mark_history_stale(db: sqlite3.Connection, session_ids: Iterable[str]) -> None:
    """Those of these sessions that have no transcript."""
    select = """SELECT session_id FROM archive_files
        WHERE session_id = ? GROUP BY 1 HAVING NOT max(role = 'transcript')"""
    _mark_changed(db, select, [(id_,) for id_ in session_ids])


def mark_all_outdated(db: sqlite3.Connection) -> None:
    """Have every session derived again from its start. Its rows stay until then."""
    db.execute(
        """INSERT INTO stale_sessions (session_id, is_changed, is_outdated)
        SELECT session_id, 0, 1 FROM (
            SELECT session_id FROM archive_files UNION SELECT session_id FROM derivations) WHERE 1
        ON CONFLICT DO UPDATE SET is_outdated = 1, failures = 0"""
    )


def mark_outdated(db: sqlite3.Connection, session_id: str) -> None:
    db.execute(
        """INSERT INTO stale_sessions (session_id, is_changed, is_outdated) VALUES (?, 0, 1)
        ON CONFLICT DO UPDATE SET is_outdated = 1""",
        [session_id],
    )


def read_again(db: sqlite3.Connection, session_ids: Iterable[str]) -> None:
    """Like `mark_outdated`, but these do not wait behind an upgrade."""
    db.executemany(
        """INSERT INTO stale_sessions (session_id, is_outdated) VALUES (?, 1)
        ON CONFLICT DO UPDATE SET is_changed = 1, is_outdated = 1""",
        [(id_,) for id_ in session_ids],
    )


def mark_begun(db: sqlite3.Connection, session_id: str) -> None:
    """Its rows and checkpoint are now this reader's, though there is more to read."""
    db.execute(
        "UPDATE stale_sessions SET is_outdated = 0, is_changed = 1 WHERE session_id = ?",
        [session_id],
    )


def mark_fresh(db: sqlite3.Connection, session_id: str) -> None:
    db.execute("DELETE FROM stale_sessions WHERE session_id = ?", [session_id])


def mark_failed(db: sqlite3.Connection, session_id: str, failures: int) -> None:
    db.execute(
        """INSERT INTO stale_sessions (session_id, is_changed, failures) VALUES (?1, 0, ?2)
        ON CONFLICT DO UPDATE SET is_changed = 0, failures = ?2""",
        [session_id, failures],
    )


def allow_one_more_try(db: sqlite3.Connection) -> None:
    sql = "UPDATE stale_sessions SET failures = ?1 - 1 WHERE failures >= ?1"
    db.execute(sql, [MAX_FAILURES])


def stale(db: sqlite3.Connection) -> list[Stale]:
    """Those that are worth deriving now, with the latest of those that have rows first."""
    rows = db.execute(
        """SELECT session_id, is_changed, is_outdated, failures, EXISTS (
            SELECT 1 FROM archive_files WHERE session_id = stale.session_id AND role = 'transcript')
        FROM stale_sessions AS stale WHERE is_changed OR failures < ?
        ORDER BY iif(is_changed, NULL, (SELECT root.ended_at FROM sessions AS own
            JOIN sessions AS root ON root.id = own.root_id WHERE own.id = session_id)) DESC,
            session_id""",
        [MAX_FAILURES],
    )
    return list(map(Stale._make, rows))


def backlog(db: sqlite3.Connection, stale_ones: Iterable[Stale]) -> dict[str, int]:
    """The bytes that each of these sessions has still to read, at most."""
    sql = """SELECT total(size) - iif(?2, 0, coalesce(
            (SELECT bytes_read FROM derivations WHERE session_id = ?1), 0))
        FROM archive_files WHERE session_id = ?1 AND role = 'transcript'"""
    return {
        one.session_id: max(
            int(db.execute(sql, [one.session_id, one.is_outdated]).fetchone()[0]), 0
        )
        for one in stale_ones
    }


def count_sessions(db: sqlite3.Connection) -> tuple[int, int]:
    """How many sessions are kept, and how many set aside as trivial."""
    every, trivial = db.execute(
        "SELECT count(*), count(*) FILTER (WHERE is_trivial) FROM sessions WHERE id = root_id"
    ).fetchone()
    return every - trivial, trivial


def find(db: sqlite3.Connection, session_id: str) -> Derivation | None:
    sql = "SELECT number, session_id, bytes_read, facts FROM derivations WHERE session_id = ?"
    row = db.execute(sql, [session_id]).fetchone()
    return Derivation(*row) if row else None


def start(db: sqlite3.Connection, session_id: str) -> Derivation:
    """A session's derivation, made now if it has none."""
    if held := find(db, session_id):
        return held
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
