"""Where each machine saw each unit, and in what state it was last."""

import os
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from journal import clock
from journal.model.kinds import FileRole
from journal.model.sources import Unit
from journal.store import known_sources
from journal.text import without_surrogates

# The signature of a file that has gone.
GONE = ""
# A signature that no file has, so that the next ingest looks at the file again.
UNSURE = "?"


class Sighting(NamedTuple):
    """Where a file of a session was seen, and in what state it was last."""

    machine_id: str
    machine: str
    path: str
    launch_dir: str
    signature: str
    size: int
    file_id: int | None  # the generation that it was


class SeenUnit(NamedTuple):
    path: str
    session_id: str | None = None  # None stands for every session at that path


_UNDER_PREFIX = "machine_id = ?1 AND path >= ?2 AND path < ?2 || char(0x10FFFF)"


def signatures(
    db: sqlite3.Connection, machine_id: str, prefix: str, agent: str | None
) -> dict[str, str]:
    """Return by path the signatures of an agent's transcripts and side files, or of any agent's.

    A path that sessions share has one only if they all agree on it.
    """
    rows = db.execute(
        f"""SELECT path, iif(min(signature) = max(signature), signature, '{UNSURE}')
        FROM sightings WHERE {_UNDER_PREFIX} AND signature <> ''
            AND role IN ('transcript', 'meta', 'side') AND agent = coalesce(?3, agent)
        GROUP BY path""",
        [machine_id, prefix, agent],
    )
    return dict(rows)


def signatures_by_session(db: sqlite3.Connection, machine_id: str, path: str) -> dict[str, str]:
    rows = db.execute(
        """SELECT session_id, signature FROM sightings
        WHERE machine_id = ? AND path = ? AND signature <> ''""",
        [machine_id, path],
    )
    return dict(rows)


def states_under(db: sqlite3.Connection, machine_id: str, prefix: str) -> set[tuple[str, str, str]]:
    """Return the path, the session id and the signature of each sighting under a prefix."""
    sql = f"SELECT path, session_id, signature FROM sightings WHERE {_UNDER_PREFIX}"
    return set(db.execute(sql, [machine_id, prefix]))


def of_session(db: sqlite3.Connection, session_id: str, role: FileRole) -> list[Sighting]:
    """List where a session's files of one role were seen, earliest first."""
    return _select(db, "session_id = ? AND role = ?", session_id, role)


def last(db: sqlite3.Connection, machine_id: str, path: str, session_id: str) -> Sighting | None:
    where = "machine_id = ? AND path = ? AND session_id = ?"
    return next(iter(_select(db, where, machine_id, path, session_id)), None)


def _select(db: sqlite3.Connection, where: str, *values: str) -> list[Sighting]:
    rows = db.execute(
        f"""SELECT machine_id, machines.name, path, launch_dir, signature, size, file_id
        FROM sightings JOIN machines ON machines.id = machine_id
        WHERE {where} ORDER BY first_seen_at, machine_id, path""",
        values,
    )
    return list(map(Sighting._make, rows))


def record(db: sqlite3.Connection, machine_id: str, unit: Unit, file_id: int | None = None) -> None:
    changes = "size = excluded.size, file_id = excluded.file_id, is_excluded = 0"
    _upsert(db, machine_id, unit, file_id, False, changes)


def record_exclusion(db: sqlite3.Connection, machine_id: str, unit: Unit) -> None:
    _upsert(db, machine_id, unit._replace(size=0), None, True, "is_excluded = 1")


def _upsert(
    db: sqlite3.Connection,
    machine_id: str,
    unit: Unit,
    file_id: int | None,
    is_excluded: bool,
    changes: str,
) -> None:
    db.execute(
        f"""INSERT INTO sightings (machine_id, path, session_id, agent, kind, parent_id, role,
            launch_dir, signature, size, file_id, is_excluded, first_seen_at)
        VALUES (:machine_id, :path, :id, :agent, :kind, :parent_id, :role,
            :launch_dir, :signature, :size, :file_id, :is_excluded, :now)
        ON CONFLICT DO UPDATE SET signature = excluded.signature, {changes},
            launch_dir = iif(excluded.launch_dir = '', launch_dir, excluded.launch_dir)""",
        {
            **unit._asdict(),
            **unit.session._asdict(),
            "path": without_surrogates(unit.path),
            "machine_id": machine_id,
            "file_id": file_id,
            "is_excluded": is_excluded,
            "now": clock.now(),
        },
    )


def move_to_generation(
    db: sqlite3.Connection, session_id: str, old_file_id: int, new_file_id: int
) -> None:
    sql = "UPDATE sightings SET file_id = ? WHERE session_id = ? AND file_id = ?"
    db.execute(sql, [new_file_id, session_id, old_file_id])


def move_to_session(db: sqlite3.Connection, old_id: str, new_id: str) -> None:
    sql = "UPDATE OR IGNORE sightings SET session_id = ? WHERE session_id = ?"
    db.execute(sql, [new_id, old_id])


def reconsider_excluded(db: sqlite3.Connection, machine_id: str) -> None:
    """Make the next scan look again at what was excluded. A file that has gone stays excluded."""
    excluded = db.execute("SELECT path FROM sightings WHERE is_excluded").fetchall()
    for sql in (
        "DELETE FROM sightings WHERE machine_id = ? AND path = ? AND file_id IS NULL",
        f"""UPDATE sightings SET is_excluded = 0, signature = '{UNSURE}'
        WHERE machine_id = ? AND path = ?""",
    ):
        db.executemany(sql, [(machine_id, path) for (path,) in excluded if os.path.exists(path)])
    known_sources.reset_history_bookmarks(db)


def distrust_signatures(db: sqlite3.Connection, machine_id: str) -> None:
    """Make the next scan compare every file with the archive."""
    sql = f"UPDATE sightings SET signature = '{UNSURE}' WHERE machine_id = ? AND signature <> ''"
    db.execute(sql, [machine_id])


def record_gone(db: sqlite3.Connection, machine_id: str, unit: SeenUnit) -> list[str]:
    """Return the sessions that it belonged to."""
    rows = db.execute(
        """UPDATE sightings SET signature = ?
        WHERE machine_id = ? AND path = ? AND session_id = coalesce(?, session_id)
        RETURNING session_id""",
        [GONE, machine_id, unit.path, unit.session_id],
    )
    return [session_id for (session_id,) in rows]


def transcripts_outside(
    db: sqlite3.Connection, machine_id: str, prefixes: Iterable[str]
) -> set[str]:
    """Return the paths, under none of the prefixes, of transcripts not yet known to be gone."""
    gaps, start = [], ""
    for prefix in sorted(prefixes):
        gaps.append((machine_id, start, prefix))
        start = max(start, f"{prefix}\U0010ffff")
    gaps.append((machine_id, start, "\U0010ffff"))
    sql = """SELECT path FROM sightings
        WHERE machine_id = ? AND path >= ? AND path < ?
            AND signature <> '' AND role = 'transcript'"""
    return {path for gap in gaps for (path,) in db.execute(sql, gap)}
