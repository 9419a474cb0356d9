"""What went wrong, remembered so that each problem is reported once."""

import sqlite3
from typing import TYPE_CHECKING, NamedTuple

from journal import clock
from journal.errors import RUN_REPAIR
from journal.model.kinds import ProblemKind
from journal.text import one_line, without_surrogates

if TYPE_CHECKING:
    from journal.model.rows import Batch


class Problem(NamedTuple):
    kind: ProblemKind
    subject: str  # a path, a session id or a record type
    line: int
    message: str


def add(
    db: sqlite3.Connection, kind: ProblemKind, subject: str, message: str, line: int = 0
) -> None:
    """A problem that is there already takes the new message, and is not reported again."""
    db.execute(
        """INSERT INTO problems (kind, subject, line, message, first_seen_at) VALUES (?, ?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET message = excluded.message""",
        [kind, subject, line, without_surrogates(message), clock.now()],
    )


def clear(db: sqlite3.Connection, kind: ProblemKind, subject: str = "") -> None:
    """If the problem comes back, it is reported again."""
    db.execute("DELETE FROM problems WHERE kind = ? AND subject = ?", [kind, subject])


def add_unknown_shape(db: sqlite3.Connection, session_id: str, what: str) -> None:
    """Record an optional file that was skipped. Only `doctor` shows this."""
    db.execute(
        """REPLACE INTO problems (kind, subject, line, message, first_seen_at, is_reported)
        VALUES (?, ?, 0, ?, ?, 1)""",
        [
            ProblemKind.UNKNOWN_SHAPE,
            session_id,
            f"{what} in a format that journal does not know",
            clock.now(),
        ],
    )


def add_damaged_database(db: sqlite3.Connection, consequence: str) -> None:
    """There is one such problem for the whole file, since a damaged page can stop many sessions."""
    message = f"The journal's file is damaged: {consequence}. {RUN_REPAIR}"
    add(db, ProblemKind.DAMAGED_DATABASE, "", message)


def add_unreadable(db: sqlite3.Connection, path: str, reason: str) -> None:
    path = without_surrogates(path)
    add(db, ProblemKind.UNREADABLE, path, f"Cannot read {path}: {reason}.")


def add_from_batch(db: sqlite3.Connection, batch: "Batch") -> None:
    if not (batch.damaged_lines or batch.unknown_types):
        return
    path = source_of(db, batch.session_id)
    for line, reason in batch.damaged_lines.items():
        add(db, ProblemKind.DAMAGED_LINE, batch.session_id, f"{path}:{line}: {reason}.", line)
    for name in batch.unknown_types:
        message = (
            f"Unknown record type `{one_line(name, 80)}`: archived, but not shown or searched."
        )
        add(db, ProblemKind.UNKNOWN_TYPE, name, message)


def source_of(db: sqlite3.Connection, session_id: str) -> str:
    """Name a session for a message: by the path of its transcript, if one is known."""
    seen = db.execute(
        """SELECT path FROM sightings WHERE session_id = ? AND role = 'transcript'
        ORDER BY signature = '', path""",
        [session_id],
    ).fetchone()
    return str(seen[0]) if seen else session_id


def subjects(db: sqlite3.Connection, kind: ProblemKind) -> set[str]:
    rows = db.execute("SELECT subject FROM problems WHERE kind = ?", [kind])
    return {subject for (subject,) in rows}


def take_unreported(db: sqlite3.Connection) -> list[Problem]:
    rows = db.execute(
        """UPDATE problems SET is_reported = 1 WHERE NOT is_reported
        RETURNING kind, subject, line, message"""
    )
    found = sorted(map(Problem._make, rows))
    # Once these have been told, they leave nothing to do.
    db.execute("DELETE FROM problems WHERE kind = ?", [ProblemKind.MENDED_ARCHIVE])
    return found


def everything(db: sqlite3.Connection) -> list[Problem]:
    rows = db.execute("SELECT kind, subject, line, message FROM problems ORDER BY 1, 2, 3")
    return list(map(Problem._make, rows))
