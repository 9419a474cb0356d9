"""Copying what another journal holds besides its archive. The other one is only read."""

import sqlite3
from collections.abc import Callable

from journal.store import derivations, erasure, journal_state, marks, observations, tables
from journal.store.database import ROW_SPAN
from journal.store.row_ids import id_range
from journal.store.row_writer import RowWriter
from journal.store.search_index import INDEXED
from journal.store.tables import Stage

_OBSERVED = {
    "machines": "id, name",
    "sightings": observations.SIGHTING_COLUMNS,
    "directories": observations.DIRECTORY_COLUMNS,
}
# These are worked out from a session's other rows, or involve other sessions' rows.
_SETTLED_AGAIN = ("sessions", "activity", "spending", "shared_usage")


def copy_observations(
    db: sqlite3.Connection, other: sqlite3.Connection, is_wanted: Callable[[str], bool]
) -> set[str]:
    """Returns the sessions of which something new is known.

    A journal is the authority on its own machine. What it has heard of others only fills gaps.
    """
    ours, theirs = (
        journal_state.get(db, journal_state.MACHINE),
        journal_state.get(other, journal_state.MACHINE),
    )
    (our_name,) = db.execute("SELECT name FROM machines WHERE id = ?", [ours]).fetchone()
    machines = other.execute("SELECT id, name FROM machines").fetchall()
    # An earlier journal of this machine, such as a backup of one that was lost, had another id.
    also_ours = {ours} | {id_ for id_, name in machines if name == our_name}
    held = {t: set(db.execute(f"SELECT {columns} FROM {t}")) for t, columns in _OBSERVED.items()}

    def copy(table: str, row: tuple[object, ...]) -> bool:
        row = (ours, *row[1:]) if row[0] in also_ours else row
        verb = (
            "REPLACE" if row[0] == theirs != ours and row not in held[table] else "INSERT OR IGNORE"
        )
        sql = f"{verb} INTO {table} ({_OBSERVED[table]}) VALUES ({', '.join('?' * len(row))})"
        return bool(db.execute(sql, row).rowcount)

    changed: set[str] = set()
    for machine in machines:
        if copy("machines", machine):
            seen = db.execute("SELECT session_id FROM sightings WHERE machine_id = ?", machine[:1])
            changed |= {session_id for (session_id,) in seen}
    places: set[str] = set()
    for machine_id, path, session_id, role, launch_dir, signature, size, seen_at in other.execute(
        """SELECT machine_id, path, session_id, role, launch_dir, signature, size, first_seen_at
        FROM sightings WHERE file_id IS NOT NULL OR NOT is_excluded"""
    ):
        if signature and machine_id in also_ours:
            signature = observations.UNSURE
        sighting = (
            machine_id,
            path,
            session_id,
            role,
            launch_dir,
            signature,
            size,
            None,
            0,
            seen_at,
        )
        if is_wanted(session_id):
            places.add(launch_dir)
            if copy("sightings", sighting):
                changed.add(session_id)

    named = other.execute(
        """SELECT session_id, value FROM session_labels WHERE kind = 'cwd'
        UNION SELECT id, launch_path FROM sessions"""
    )
    places |= {path for session_id, path in named if is_wanted(session_id)}
    for directory in other.execute(f"SELECT {_OBSERVED['directories']} FROM directories"):
        if directory[1] in places and copy("directories", directory):
            sql = "SELECT session_id FROM session_labels WHERE kind = 'cwd' AND value = ?"
            changed |= {session_id for (session_id,) in db.execute(sql, directory[1:2])}
    return changed


def copy_rows(
    db: sqlite3.Connection,
    other: sqlite3.Connection,
    writer: RowWriter,
    theirs: derivations.Derivation,
) -> None:
    """Put a session's rows from there in the place of its rows here. The caller flushes."""
    session_id, number = theirs.session_id, derivations.start(db, theirs.session_id).number
    writer.clear(session_id, number)
    writer.flush()
    writer.index.remove("documents", *id_range(number))
    for table in tables.of_stage(*Stage):
        if table.name in _SETTLED_AGAIN:
            continue
        columns = tables.columns(db, table.name)
        renumbered = {
            "id": f"id + {(number - theirs.number) * ROW_SPAN:d}",
            "session": f"{number:d}",
        }
        rows = other.execute(
            f"""SELECT {", ".join(renumbered.get(column, column) for column in columns)}
            FROM {table.name} WHERE {table.of_session}""",
            tables.session_values(session_id, theirs.number),
        ).fetchall()
        tables.delete_session(db, table, session_id, number)
        places = ", ".join("?" * len(columns))
        db.executemany(
            f"INSERT OR IGNORE INTO {table.name} ({', '.join(columns)}) VALUES ({places})", rows
        )
        if table.name in INDEXED:
            writer.index.add(table.name, [row[columns.index("id")] for row in rows])
    derivations.save(db, theirs._replace(number=number), None)
    derivations.read_again(db, [session_id])


def copy_marks(
    db: sqlite3.Connection, other: sqlite3.Connection, is_wanted: Callable[[str, str], bool]
) -> list[str]:
    """`is_wanted` is asked with a session and a kind of mark. Returns each new mark's session."""
    columns = marks.COLUMNS
    return [
        mark[0]
        for mark in other.execute(f"SELECT {columns} FROM marks")
        if is_wanted(mark[0], mark[1])
        and db.execute(
            f"INSERT OR IGNORE INTO marks ({columns}) VALUES (?, ?, ?, ?, ?)", mark
        ).rowcount
    ]


def copy_tombstones(db: sqlite3.Connection, other: sqlite3.Connection, forgotten: set[str]) -> None:
    for key, session_id in other.execute("SELECT key, session_id FROM forgotten_keys"):
        if session_id in forgotten:
            erasure.remember_keys(db, session_id, [key])
    sql = "SELECT session_id, start, size, sha256, forgotten_id FROM archive_erasures"
    for row in other.execute(sql):
        if row[-1] in forgotten:
            erasure.add_erasure(db, *row)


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
