"""Making a new journal from a damaged one.

Most of what a table can lose is written down a second time, in an index or another table.
"""

import sqlite3
from collections import defaultdict
from pathlib import Path

from journal import clock
from journal.agents.claude_code import layout
from journal.store import (
    archive,
    archive_chunks,
    archive_repair,
    database,
    derivations,
    journal_state,
    marks,
    observations,
    orphans,
    tables,
)
from journal.store.recovery import page_reader, salvage
from journal.store.recovery.salvage import Wreck
from journal.store.tables import Kind

_MARKS_INDEX, _FILES_INDEX = "sqlite_autoindex_marks_1", "archive_files_session"
# These are found again wherever they still hold.
_PASSING_PROBLEMS = "('damaged_archive', 'mended_archive', 'damaged_database', 'failed_session')"


def rebuild(damaged: Path, draft: Path) -> list[str]:
    """Fill the empty file `draft`. Its damaged generations are marked, and its sessions outdated.

    Returns a warning for each loss that the draft itself does not show.
    """
    kinds = (Kind.ARCHIVE, Kind.OBSERVATION, Kind.USER, Kind.DERIVED)
    with page_reader.opened(damaged) as file, database.connection(draft) as db:
        wreck = Wreck(file, damaged)
        wreck.copy(db, [table.name for table in tables.of_kind(*kinds)])
        with database.transaction(db):
            restore_marks(db, wreck)
            _restore_files(db, wreck)
            _correct_files(db, wreck)
            _restore_sightings(db, wreck)
            _restore_machines(db)
            orphans.restore(db)
            _stand_in_for_lost_transcripts(db)
            db.execute(f"DELETE FROM problems WHERE kind IN {_PASSING_PROBLEMS}")
            derivations.mark_all_outdated(db)
            archive_repair.find_damage(db, archive.everything(db))
        warnings = []
        if {"archive_files", _FILES_INDEX} <= wreck.damaged:
            warnings.append("The list of what was archived is damaged, so sessions may be missing.")
        if {"marks", _MARKS_INDEX} <= wreck.damaged:
            warnings.append(
                "Stars, tags, notes or records of forgetting that no backup has may be lost. "
                "Check `journal list` for sessions that you forgot."
            )
        if {"forgotten_keys", "archive_erasures"} <= wreck.damaged and marks.forgotten(db):
            warnings.append("Other sessions' files may bring back summaries of forgotten ones.")
    return warnings


def restore_marks(db: sqlite3.Connection, wreck: Wreck) -> None:
    entries = wreck.rows(_MARKS_INDEX) if "marks" in wreck.damaged else ()
    salvage.insert(db, "marks", ({k: v for k, v in e.items() if k != "rowid"} for e in entries))
    with_keys = {id_ for (id_,) in db.execute("SELECT DISTINCT session_id FROM forgotten_keys")}
    for session_id in with_keys - marks.forgotten(db) if "marks" in wreck.damaged else ():
        marks.record(db, session_id, "forget", "", True)


def _restore_files(db: sqlite3.Connection, wreck: Wreck) -> None:
    for entry in wreck.rows(_FILES_INDEX) if "archive_files" in wreck.damaged else ():
        file_id = int(str(entry["rowid"]))
        if db.execute("SELECT 1 FROM archive_files WHERE id = ?", [file_id]).fetchone():
            continue
        # Its last chunk may be lost too. So it counts as cut until its rows say otherwise.
        db.execute(
            """INSERT INTO archive_files
                (id, session_id, family, role, name, size, whole_size, modified_at)
            SELECT :rowid, :session_id, :family, :role, :name, :size,
                max(:size, coalesce((SELECT max(size) FROM sightings
                    WHERE session_id = :session_id AND file_id = :rowid), 0)),
                coalesce((SELECT ended_at FROM sessions WHERE id = :session_id), :now)""",
            {
                **entry,
                "family": layout.family_of(str(entry["session_id"])),
                "size": archive_chunks.stored_size(db, file_id),
                "now": clock.now(),
            },
        )
    files = "(SELECT id FROM archive_files)"
    db.execute(f"DELETE FROM archive_chunks WHERE file_id NOT IN {files}")
    db.execute(f"UPDATE sightings SET file_id = NULL WHERE file_id NOT IN {files}")


def _correct_files(db: sqlite3.Connection, wreck: Wreck) -> None:
    """A file's row is outvoted where its sighting agrees with its index entry, or its chunks."""
    seen = defaultdict(list)
    for file_id, *sighting in db.execute(
        "SELECT file_id, session_id, role, replace(path, '\\', '/'), size FROM sightings"
    ):
        seen[file_id].append(sighting)
    for entry in wreck.rows(_FILES_INDEX):
        if any(
            (id_, role) == (entry["session_id"], entry["role"])
            and path.endswith(f"/{entry['name']!s}")
            for id_, role, path, _ in seen[entry["rowid"]]
        ):
            db.execute(
                f"""UPDATE archive_files SET session_id = :session_id, role = :role, name = :name
                WHERE id = :rowid AND role <> '{archive.RETIRED}'""",
                entry,
            )
    for file in archive.everything(db):
        sizes = {size for *_, size in seen[file.id]}
        if sizes and file.size not in sizes and not file.is_incomplete:
            stored = archive_chunks.stored_size(db, file.id)
            # A whole number of chunks may only mean that the last one is lost.
            if stored in sizes and stored % archive_chunks.CHUNK_BYTES:
                db.execute("UPDATE archive_files SET size = ? WHERE id = ?", [stored, file.id])
        family = layout.family_of(file.session_id)
        db.execute("UPDATE archive_files SET family = ? WHERE id = ?", [family, file.id])


def _restore_sightings(db: sqlite3.Connection, wreck: Wreck) -> None:
    for entry in wreck.rows("sightings_session") if "sightings" in wreck.damaged else ():
        session_id, path = str(entry["session_id"]), str(entry["path"]).replace("\\", "/")
        held = [f for f in archive.of_session(db, session_id) if path.endswith(f"/{f.name}")]
        if not held:
            continue
        file, folder = held[-1], path.removesuffix(f"/{held[-1].name}").rpartition("/")[2]
        sql = "SELECT launch_dir, source_missing FROM sessions WHERE id = ?"
        launch_dir, is_gone = db.execute(sql, [session_id]).fetchone() or ("", False)
        is_beside_projects = file.role in ("history", "plan", "task")
        is_gone = is_gone or file.role == "history"
        sighting = {
            **entry,
            "role": file.role,
            "launch_dir": launch_dir if is_beside_projects else folder,
            "signature": observations.GONE if is_gone else observations.UNSURE,
            "size": file.size,
            "file_id": file.id,
            "is_excluded": 0,
            "first_seen_at": file.modified_at,
        }
        salvage.insert(db, "sightings", [sighting])


def _restore_machines(db: sqlite3.Connection) -> None:
    db.execute(
        """INSERT OR IGNORE INTO machines (id, name)
        SELECT named.id, coalesce((
            SELECT machine FROM sightings JOIN sessions ON sessions.id = session_id
            WHERE machine_id = named.id AND machine IS NOT NULL
            GROUP BY 1 ORDER BY count(*) DESC), 'unknown')
        FROM (SELECT machine_id AS id FROM sightings UNION SELECT machine_id FROM directories
            UNION SELECT machine_id FROM sources
            UNION SELECT value FROM journal_state WHERE key = ?) AS named""",
        [journal_state.MACHINE],
    )
    # A merge brings other machines' sightings, but never their sources.
    ours = db.execute(
        """SELECT machine_id FROM sources
        UNION ALL SELECT id FROM machines WHERE (SELECT count(*) FROM machines) = 1"""
    ).fetchone()
    if ours and journal_state.get(db, journal_state.MACHINE) is None:
        journal_state.put(db, journal_state.MACHINE, ours[0])


def _stand_in_for_lost_transcripts(db: sqlite3.Connection) -> None:
    """A generation with no chunks is a damaged one like any other, so its session's rows stay."""
    lost = db.execute(
        """SELECT session_id, max(bytes_read, 1) FROM derivations
        WHERE (bytes_read OR session_id IN (SELECT session_id FROM messages))
            AND NOT EXISTS (SELECT 1 FROM archive_files WHERE session_id = derivations.session_id
                AND (role = 'transcript' OR (role = 'history' AND NOT bytes_read)))"""
    ).fetchall()
    for session_id, size in lost:
        sql = "SELECT kind = 'history', ended_at FROM sessions WHERE id = ?"
        is_history, ended_at = db.execute(sql, [session_id]).fetchone() or (False, clock.now())
        role = "history" if is_history else "transcript"
        name = layout.HISTORY_FILE if is_history else layout.transcript_name(session_id)
        db.execute(
            """INSERT INTO archive_files (session_id, family, role, name, size, modified_at)
            VALUES (?, ?, ?, ?, ?, ?)""",
            [session_id, layout.family_of(session_id), role, name, size, ended_at],
        )
