"""What the disk and the clock said at ingest, kept so that a rebuild need not ask again."""

import json
import os
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from journal import clock
from journal.agents.claude_code.layout import Placement
from journal.store import journal_state

GONE = ""
# A signature that no file has, so that the next ingest looks at the file again.
UNSURE = "?"
SIGHTING_COLUMNS = """machine_id, path, session_id, role, launch_dir, signature, size, file_id,
    is_excluded, first_seen_at"""
DIRECTORY_COLUMNS = "machine_id, path, kind, root, checkout"


class Sighting(NamedTuple):
    machine_id: str
    machine: str
    path: str
    role: str
    launch_dir: str
    signature: str
    size: int
    file_id: int | None
    first_seen_at: str


class Directory(NamedTuple):
    kind: str  # repository, home, launch or unknown
    root: str | None = None
    checkout: str | None = None


class HistoryBookmark(NamedTuple):
    offset: int = 0
    signature: str | None = None
    sha256: bytes | None = None


def this_machine(db: sqlite3.Connection, name: str | None) -> str:
    """The id of the machine that this journal lives on. Host names change, so it is not one."""
    machine_id = journal_state.get(db, journal_state.MACHINE)
    if machine_id is None or journal_state.get(db, journal_state.IS_BACKUP):
        import platform

        name = name or platform.node().partition(".")[0] or "unknown"
        # A backup that is put to use may have been carried to another machine.
        if not db.execute(
            "SELECT 1 FROM machines WHERE id = ? AND name = ?", [machine_id, name]
        ).fetchone():
            machine_id = None
        machine_id = machine_id or os.urandom(8).hex()
        journal_state.put(db, journal_state.MACHINE, machine_id)
        journal_state.drop(db, journal_state.IS_BACKUP)
    if name:
        db.execute("INSERT OR REPLACE INTO machines (id, name) VALUES (?, ?)", [machine_id, name])
    return machine_id


def signatures(db: sqlite3.Connection, machine_id: str, prefix: str) -> dict[str, str]:
    """By path, the state of each file last seen at a path that starts with `prefix`."""
    rows = db.execute(
        """SELECT path, signature FROM sightings
        WHERE machine_id = ? AND path >= ?2 AND path < ?2 || char(0x10FFFF)
            AND signature <> '' AND role IN ('transcript', 'meta', 'side')""",
        [machine_id, prefix],
    )
    return dict(rows)


def sidecar_signatures(
    db: sqlite3.Connection, machine_id: str, prefix: str
) -> set[tuple[str, ...]]:
    rows = db.execute(
        """SELECT path, session_id, signature FROM sightings
        WHERE machine_id = ? AND path >= ?2 AND path < ?2 || char(0x10FFFF)""",
        [machine_id, prefix],
    )
    return set(rows)


def _sightings(db: sqlite3.Connection, where: str, *values: str) -> list[Sighting]:
    rows = db.execute(
        f"""SELECT machine_id, machines.name, path, role, launch_dir, signature, size, file_id,
            first_seen_at
        FROM sightings JOIN machines ON machines.id = machine_id
        WHERE {where} ORDER BY first_seen_at, machine_id, path""",
        values,
    )
    return [Sighting(*row) for row in rows]


def sightings(db: sqlite3.Connection, session_id: str, role: str) -> list[Sighting]:
    """Where a session's files of one role were seen, earliest first."""
    return _sightings(db, "session_id = ? AND role = ?", session_id, role)


def last_sighting(
    db: sqlite3.Connection, machine_id: str, path: str, session_id: str
) -> Sighting | None:
    where = "machine_id = ? AND path = ? AND session_id = ?"
    return next(iter(_sightings(db, where, machine_id, path, session_id)), None)


def repoint(db: sqlite3.Connection, session_id: str, old_file_id: int, new_file_id: int) -> None:
    sql = "UPDATE sightings SET file_id = ? WHERE session_id = ? AND file_id = ?"
    db.execute(sql, [new_file_id, session_id, old_file_id])


def saw(
    db: sqlite3.Connection,
    machine_id: str,
    path: str,
    place: Placement,
    signature: str,
    size: int = 0,
    file_id: int | None = None,
) -> None:
    db.execute(
        f"""INSERT INTO sightings ({SIGHTING_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0, ?)
        ON CONFLICT DO UPDATE SET signature = excluded.signature, size = excluded.size,
            file_id = excluded.file_id, is_excluded = 0""",
        [
            *(machine_id, path, place.session_id, place.role, place.launch_dir),
            *(signature, size, file_id, clock.now()),
        ],
    )


def saw_excluded(
    db: sqlite3.Connection, machine_id: str, path: str, place: Placement, signature: str
) -> None:
    db.execute(
        f"""INSERT INTO sightings ({SIGHTING_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, 0, NULL, 1, ?)
        ON CONFLICT DO UPDATE SET signature = excluded.signature, is_excluded = 1""",
        [machine_id, path, place.session_id, place.role, place.launch_dir, signature, clock.now()],
    )


def excluded_sessions(db: sqlite3.Connection) -> list[str]:
    return [row[0] for row in db.execute("SELECT session_id FROM sightings WHERE is_excluded")]


def reconsider_excluded(db: sqlite3.Connection, machine_id: str) -> None:
    """Make the next scan look again at what was kept out. The verdict on what is gone stands."""
    kept_out = db.execute("SELECT path FROM sightings WHERE is_excluded").fetchall()
    for sql in (
        "DELETE FROM sightings WHERE machine_id = ? AND path = ? AND file_id IS NULL",
        f"""UPDATE sightings SET is_excluded = 0, signature = '{UNSURE}'
        WHERE machine_id = ? AND path = ?""",
    ):
        db.executemany(sql, [(machine_id, path) for (path,) in kept_out if os.path.exists(path)])
    reread_history(db)


def distrust_signatures(db: sqlite3.Connection, machine_id: str) -> None:
    """Make the next scan compare every file with the archive."""
    sql = f"UPDATE sightings SET signature = '{UNSURE}' WHERE machine_id = ? AND signature <> ''"
    db.execute(sql, [machine_id])


def mark_gone(db: sqlite3.Connection, machine_id: str, paths: Iterable[str]) -> list[str]:
    """Returns the sessions that the files belong to."""
    rows = db.execute(
        """UPDATE sightings SET signature = ''
        WHERE machine_id = ? AND path IN (SELECT value FROM json_each(?)) RETURNING session_id""",
        [machine_id, json.dumps(list(paths))],
    )
    return [session_id for (session_id,) in rows]


def transcripts_elsewhere(
    db: sqlite3.Connection, machine_id: str, prefixes: Iterable[str]
) -> list[str]:
    """The paths, outside these, of transcripts that were on that machine's disk when last seen."""
    gaps, start = [], ""
    for prefix in sorted(prefixes):
        gaps.append((machine_id, start, prefix))
        start = max(start, f"{prefix}\U0010ffff")
    sql = """SELECT path FROM sightings WHERE machine_id = ? AND path >= ? AND path < ?
        AND signature <> '' AND role = 'transcript'"""
    gaps.append((machine_id, start, "\U0010ffff"))
    return [path for gap in gaps for (path,) in db.execute(sql, gap)]


def former_ids(db: sqlite3.Connection, machine_id: str) -> list[str]:
    """The ids that this machine had under other names. Only one disk gives one signature."""
    rows = db.execute(
        """SELECT id FROM machines WHERE id <> ?1 AND EXISTS (
            SELECT 1 FROM sightings AS theirs JOIN sightings AS ours USING (path, session_id)
            WHERE theirs.machine_id = machines.id AND ours.machine_id = ?1
                AND theirs.signature = ours.signature AND length(ours.signature) > 1)""",
        [machine_id],
    )
    return [former for (former,) in rows]


def sources(db: sqlite3.Connection, machine_id: str) -> set[str]:
    return {
        row[0] for row in db.execute("SELECT path FROM sources WHERE machine_id = ?", [machine_id])
    }


def add_source(db: sqlite3.Connection, machine_id: str, source: str) -> None:
    db.execute(
        "INSERT OR IGNORE INTO sources (machine_id, path) VALUES (?, ?)", [machine_id, source]
    )


def history_bookmark(db: sqlite3.Connection, machine_id: str, path: str) -> HistoryBookmark:
    row = db.execute(
        """SELECT history_offset, history_signature, history_sha256 FROM sources
        WHERE machine_id = ? AND path = ?""",
        [machine_id, path],
    ).fetchone()
    return HistoryBookmark(*row or ())


def save_history_bookmark(
    db: sqlite3.Connection, machine_id: str, path: str, bookmark: HistoryBookmark
) -> None:
    db.execute(
        """REPLACE INTO sources (machine_id, path, history_offset, history_signature,
            history_sha256) VALUES (?, ?, ?, ?, ?)""",
        [machine_id, path, *bookmark],
    )


def reread_history(db: sqlite3.Connection) -> None:
    db.execute("UPDATE sources SET history_offset = 0, history_signature = NULL")


def directory(db: sqlite3.Connection, machine_id: str, path: str) -> Directory | None:
    sql = "SELECT kind, root, checkout FROM directories WHERE machine_id = ? AND path = ?"
    row = db.execute(sql, [machine_id, path]).fetchone()
    return Directory(*row) if row else None


def save_directory(db: sqlite3.Connection, machine_id: str, path: str, seen: Directory) -> None:
    db.execute(
        f"REPLACE INTO directories ({DIRECTORY_COLUMNS}) VALUES (?, ?, ?, ?, ?)",
        [machine_id, path, *seen],
    )
