"""What the journal knows about its own state."""

import json
import shlex
import sqlite3
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from journal.store import (
    filling,
    journal_state,
    known_sources,
    machines,
    reader_versions,
    session_lookups,
)
from journal.store.journal_state import StateKey
from journal.text import count, printable, without_surrogates

STALE_AFTER = timedelta(days=1)


class SourceCoverage(NamedTuple):
    sessions: int
    first_at: str | None
    last_at: str | None


def last_ingest(db: sqlite3.Connection) -> str | None:
    return journal_state.get(db, StateKey.LAST_INGEST)


def days_behind(db: sqlite3.Connection) -> int:
    """Count the whole days since the last ingest, once that is over a day ago."""
    last = last_ingest(db)
    age = datetime.now(UTC) - datetime.fromisoformat(last) if last else timedelta()
    return age.days if age > STALE_AFTER else 0


def is_demo(db: sqlite3.Connection) -> bool:
    return journal_state.get(db, StateKey.IS_DEMO) is not None


def sources_read(db: sqlite3.Connection) -> set[str]:
    return known_sources.paths(db, machines.own_id(db))


def source_coverage(db: sqlite3.Connection, prefix: str) -> SourceCoverage:
    """Sum up the sessions that were read from paths with this prefix."""
    row = db.execute(
        """SELECT count(*), min(started_at), max(ended_at) FROM sessions
        WHERE id = root_id AND id IN (SELECT session_id FROM sightings
            WHERE machine_id = ?2 AND path >= ?1 AND path < ?1 || char(0x10FFFF))""",
        [prefix, machines.own_id(db)],
    ).fetchone()
    return SourceCoverage(*row)


def only_in_journal(db: sqlite3.Connection) -> int:
    sql = "SELECT count(*) FROM sessions WHERE source_missing AND id = root_id"
    return int(db.execute(sql).fetchone()[0])


def unknown_types(db: sqlite3.Connection) -> dict[str, int]:
    return dict(
        db.execute("SELECT type, sum(records) FROM record_types WHERE NOT is_known GROUP BY 1")
    )


def damaged_lines(db: sqlite3.Connection) -> list[str]:
    rows = db.execute(
        """SELECT coalesce(message, session_id || ':' || damaged.line || ': ' || reason)
        FROM damaged_lines AS damaged LEFT JOIN problems
            ON kind = 'damaged_line' AND subject = session_id AND problems.line = damaged.line
        ORDER BY session_id, damaged.line"""
    )
    return [message for (message,) in rows]


def sessions_waiting(db: sqlite3.Connection) -> int:
    """Count the sessions that an upgrade or a rebuild has not reached yet."""
    if not reader_versions.is_upgrading(db) or journal_state.get(db, StateKey.IS_BACKUP):
        return 0
    outdated = "id IN (SELECT session_id FROM stale_sessions WHERE is_outdated AND NOT failures)"
    sql = f"""SELECT count(DISTINCT root_id) FROM sessions
        WHERE agent IN (SELECT value FROM json_each(?)) OR {outdated}"""
    return int(db.execute(sql, [json.dumps(reader_versions.outdated_agents(db))]).fetchone()[0])


def filling_notice(db: sqlite3.Connection) -> str | None:
    """Say so if a large ingest has begun and not ended."""
    if not filling.owed(db) or journal_state.get(db, StateKey.IS_BACKUP):
        return None
    so_far = count(sum(session_lookups.count_sessions(db)), "session")
    return f"The journal is still filling, newest first, and has {so_far} so far."


def filling_command(db: sqlite3.Connection) -> str:
    """Return the command that goes on with a large ingest."""
    named = [path for path, was_named in filling.owed(db).items() if was_named]
    return printable(without_surrogates(shlex.join(["journal", "ingest", *named])))


def upgrade_notice(db: sqlite3.Connection) -> str | None:
    if not (waiting := sessions_waiting(db)):
        return None
    return (
        f"{count(waiting, 'older session')} {'is' if waiting == 1 else 'are'} waiting to be "
        "indexed again, and found as before until then."
    )


def projects_of_sessions(db: sqlite3.Connection) -> dict[str, str]:
    """Map each session to its project's path, which is empty if the project's row is lost."""
    return dict(
        db.execute(
            """SELECT sessions.id, coalesce(path, '') FROM sessions
            LEFT JOIN projects ON projects.id = project_id"""
        )
    )


def has_messages(db: sqlite3.Connection, session_id: str) -> bool:
    return bool(db.execute("SELECT 1 FROM messages WHERE session_id = ?", [session_id]).fetchone())


def stored_session_ids(db: sqlite3.Connection) -> set[str]:
    """Return every session or family of which the journal has bytes or rows."""
    rows = db.execute(
        """SELECT session_id FROM archive_files UNION SELECT family FROM archive_files
        UNION SELECT session_id FROM derivations UNION SELECT family FROM derivations"""
    )
    return {session_id for (session_id,) in rows}
