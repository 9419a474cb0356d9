"""What went wrong, remembered so that each problem is reported once."""

import sqlite3
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from journal import clock
from journal.errors import RUN_REPAIR
from journal.text import one_line, without_surrogates

if TYPE_CHECKING:
    from journal.model.rows import Batch


class Problem(NamedTuple):
    # unreadable, missing_source, damaged_line, unknown_type, unknown_shape, failed_session,
    # damaged_archive, mended_archive, damaged_database or unscrubbed
    kind: str
    subject: str  # a path, a session id or a record type
    line: int
    message: str


def add(db: sqlite3.Connection, problem: Problem) -> None:
    """One that is there already takes the new words, and is not reported again."""
    db.execute(
        """INSERT INTO problems (kind, subject, line, message, first_seen_at) VALUES (?, ?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET message = excluded.message""",
        [*problem[:3], without_surrogates(problem.message), clock.now()],
    )


def drop(db: sqlite3.Connection, kind: str, subject: str) -> None:
    db.execute("DELETE FROM problems WHERE kind = ? AND subject = ?", [kind, subject])


def note_shape(db: sqlite3.Connection, subject: str, where: str | None) -> None:
    """An optional file that was passed over is for `doctor` alone. Pass None to clear the note."""
    drop(db, "unknown_shape", subject)
    if where:
        db.execute(
            """INSERT INTO problems (kind, subject, line, message, first_seen_at, is_reported)
            VALUES ('unknown_shape', ?, 0, ?, ?, 1)""",
            [subject, f"{where} in a shape that journal does not know", clock.now()],
        )


def add_damaged_database(db: sqlite3.Connection, consequence: str) -> None:
    """There is one for the whole file, since one damaged page can stop many sessions."""
    message = f"The journal's file is damaged: {consequence}. {RUN_REPAIR}"
    add(db, Problem("damaged_database", "", 0, message))


def add_unreadable(db: sqlite3.Connection, path: str, reason: str) -> None:
    path = without_surrogates(path)
    add(db, Problem("unreadable", path, 0, f"Cannot read {path}: {reason}."))


def source_of(db: sqlite3.Connection, session_id: str) -> str:
    """What to call a session in a message: the path of its transcript, if one is known."""
    seen = db.execute(
        """SELECT path FROM sightings WHERE session_id = ? AND role = 'transcript'
        ORDER BY signature = '', path""",
        [session_id],
    ).fetchone()
    return str(seen[0]) if seen else session_id


def add_from_batch(db: sqlite3.Connection, batch: "Batch") -> None:
    if not (batch.damaged_lines or batch.unknown_types):
        return
    path = source_of(db, batch.session_id)
    for line, reason in batch.damaged_lines.items():
        add(db, Problem("damaged_line", batch.session_id, line, f"{path}:{line}: {reason}."))
    for name in batch.unknown_types:
        message = (
            f"Unknown record type `{one_line(name, 80)}`: archived, but not shown or searched."
        )
        add(db, Problem("unknown_type", name, 0, message))


def subjects(db: sqlite3.Connection, kind: str) -> set[str]:
    return {row[0] for row in db.execute("SELECT subject FROM problems WHERE kind = ?", [kind])}


def resolve(db: sqlite3.Connection, kind: str, is_over: Callable[[str], bool]) -> None:
    """Drop problems by their subject. One that comes back is reported again."""
    for subject in filter(is_over, subjects(db, kind)):
        drop(db, kind, subject)


def take_unreported(db: sqlite3.Connection) -> list[Problem]:
    rows = db.execute(
        """UPDATE problems SET is_reported = 1 WHERE NOT is_reported
        RETURNING kind, subject, line, message"""
    )
    found = sorted(Problem(*row) for row in rows)
    # These are news, and leave nothing to do.
    db.execute("DELETE FROM problems WHERE kind = 'mended_archive'")
    return found


def everything(db: sqlite3.Connection) -> list[Problem]:
    rows = db.execute("SELECT kind, subject, line, message FROM problems ORDER BY 1, 2, 3")
    return [Problem(*row) for row in rows]
