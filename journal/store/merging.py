"""Copying another journal's observations and marks. The other one is only read."""

import sqlite3
from collections.abc import Callable

from journal.store import observations, state


def copy_observations(
    db: sqlite3.Connection, other: sqlite3.Connection, is_wanted: Callable[[str], bool]
) -> set[str]:
    """Returns the sessions of which something new is known.

    A journal is the authority on its own machine. What it has heard of others only fills gaps.
    """
    ours, theirs = state.get(db, state.MACHINE), state.get(other, state.MACHINE)

    (our_name,) = db.execute("SELECT name FROM machines WHERE id = ?", [ours]).fetchone()
    # An earlier journal of this machine, such as a backup of one that was lost, had another id.
    also_ours = {id_ for id_, name in other.execute("SELECT * FROM machines") if name == our_name}

    def copy(table: str, row: tuple[object, ...]) -> bool:
        row = (ours, *row[1:]) if row[0] in also_ours else row
        marks = ", ".join("?" * len(row))
        if row[0] == theirs != ours and row not in held[table]:
            return bool(db.execute(f"REPLACE INTO {table} VALUES ({marks})", row).rowcount)
        return bool(db.execute(f"INSERT OR IGNORE INTO {table} VALUES ({marks})", row).rowcount)

    held = {
        t: set(db.execute(f"SELECT * FROM {t}")) for t in ("machines", "sightings", "directories")
    }
    changed: set[str] = set()
    for machine in other.execute("SELECT * FROM machines"):
        if copy("machines", machine):
            seen = db.execute("SELECT session_id FROM sightings WHERE machine_id = ?", machine[:1])
            changed |= {session_id for (session_id,) in seen}
    places: set[str] = set()
    for sighting in other.execute(
        """SELECT machine_id, path, session_id, role, launch_dir, iif(signature = '', '', ?), size,
            NULL, 0, first_seen_at
        FROM sightings WHERE file_id IS NOT NULL OR NOT is_excluded""",
        [observations.UNSURE],
    ):
        _, _, session_id, _, launch_dir, *_ = sighting
        if is_wanted(session_id):
            places.add(launch_dir)
            if copy("sightings", sighting):
                changed.add(session_id)

    named = other.execute(
        """SELECT session_id, value FROM session_labels WHERE kind = 'cwd'
        UNION SELECT id, launch_path FROM sessions"""
    )
    places |= {path for session_id, path in named if is_wanted(session_id)}
    for directory in other.execute("SELECT * FROM directories"):
        if directory[1] in places and copy("directories", directory):
            sql = "SELECT session_id FROM session_labels WHERE kind = 'cwd' AND value = ?"
            changed |= {session_id for (session_id,) in db.execute(sql, directory[1:2])}
    return changed


def copy_marks(
    db: sqlite3.Connection, other: sqlite3.Connection, is_wanted: Callable[[str, str], bool]
) -> list[str]:
    """`is_wanted` is asked with a session and a kind of mark. Returns each new mark's session."""
    return [
        mark[0]
        for mark in other.execute("SELECT session_id, kind, value, marked_at, is_set FROM marks")
        if is_wanted(mark[0], mark[1])
        and db.execute("INSERT OR IGNORE INTO marks VALUES (?, ?, ?, ?, ?)", mark).rowcount
    ]


def copy_tombstones(db: sqlite3.Connection, other: sqlite3.Connection, forgotten: set[str]) -> None:
    keys = other.execute("SELECT key, session_id FROM forgotten_keys")
    db.executemany(
        "INSERT OR IGNORE INTO forgotten_keys VALUES (?, ?)", (k for k in keys if k[1] in forgotten)
    )
    erasures = other.execute("SELECT * FROM archive_erasures")
    db.executemany(
        "INSERT OR IGNORE INTO archive_erasures VALUES (?, ?, ?, ?, ?)",
        (row for row in erasures if row[-1] in forgotten),
    )


def forgotten_only_there(db: sqlite3.Connection, other: sqlite3.Connection) -> list[str]:
    """Sessions held here that the other journal forgot, and later than any undoing here."""
    found = []
    for session_id, marked_at in other.execute(
        "SELECT session_id, marked_at FROM current_marks WHERE kind = 'forget' ORDER BY 1"
    ):
        (is_at_stake,) = db.execute(
            """SELECT EXISTS (SELECT 1 FROM archive_files WHERE session_id = ?1 OR family = ?1)
            AND NOT EXISTS (SELECT 1 FROM marks
                WHERE session_id = ?1 AND kind = 'forget' AND NOT is_set AND marked_at > ?2)""",
            [session_id, marked_at],
        ).fetchone()
        if is_at_stake:
            found.append(session_id)
    return found
