"""What went wrong, remembered so that each problem is reported once."""

import sqlite3
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from journal import clock
from journal.text import one_line, without_surrogates

if TYPE_CHECKING:
    from journal.store.batch import Batch


class Problem(NamedTuple):
    # unreadable, missing_source, damaged_line, damaged_archive, unknown_type or unknown_shape
    kind: str
    subject: str  # a path, a session id or a record type
    line: int
    message: str


def add(db: sqlite3.Connection, problem: Problem) -> None:
    db.execute("INSERT OR IGNORE INTO problems VALUES (?, ?, ?, ?, ?, 0)", [*problem, clock.now()])


def note_shape(db: sqlite3.Connection, subject: str, where: str | None) -> None:
    """An optional file that was passed over is for `doctor` alone. None says that it is over."""
    db.execute("DELETE FROM problems WHERE kind = 'unknown_shape' AND subject = ?", [subject])
    if where:
        db.execute(
            "INSERT INTO problems VALUES ('unknown_shape', ?, 0, ?, ?, 1)",
            [subject, f"{where} in a shape that journal does not know", clock.now()],
        )


def add_unreadable(db: sqlite3.Connection, path: str, reason: str) -> None:
    path = without_surrogates(path)
    add(db, Problem("unreadable", path, 0, f"Cannot read {path}: {reason}."))


def add_from_batch(db: sqlite3.Connection, batch: "Batch") -> None:
    if not (batch.damaged_lines or batch.unknown_types):
        return
    seen = db.execute(
        """SELECT path FROM sightings WHERE session_id = ? AND role = 'transcript'
        ORDER BY signature = '', path""",
        [batch.session_id],
    ).fetchone()
    path = seen[0] if seen else batch.session_id
    for line, reason in batch.damaged_lines.items():
        add(db, Problem("damaged_line", batch.session_id, line, f"{path}:{line}: {reason}."))
    for name in batch.unknown_types:
        message = (
            f"Unknown record type `{one_line(name, 80)}`: archived, but not shown or searched."
        )
        add(db, Problem("unknown_type", name, 0, message))


def resolve(db: sqlite3.Connection, kind: str, is_over: Callable[[str], bool]) -> None:
    """Drop problems by their subject. One that comes back is reported again."""
    subjects = db.execute("SELECT subject FROM problems WHERE kind = ?", [kind]).fetchall()
    db.executemany(
        "DELETE FROM problems WHERE kind = ? AND subject = ?",
        [(kind, subject) for (subject,) in subjects if is_over(subject)],
    )


def take_unreported(db: sqlite3.Connection) -> list[Problem]:
    rows = db.execute(
        """UPDATE problems SET is_reported = 1 WHERE NOT is_reported
        RETURNING kind, subject, line, message"""
    )
    return sorted(Problem(*row) for row in rows)


def everything(db: sqlite3.Connection) -> list[Problem]:
    rows = db.execute("SELECT kind, subject, line, message FROM problems ORDER BY 1, 2, 3")
    return [Problem(*row) for row in rows]
