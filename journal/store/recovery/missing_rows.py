"""Making a new journal from a damaged one.

Most of what a table can lose is written down a second time, in an index or another table.
"""

import sqlite3
from collections import defaultdict
from pathlib import Path

from journal import clock
from journal.agents import registry
from journal.model.kinds import FileRole, MarkKind, ProblemKind, SessionKind
from journal.model.sessions import SessionRef
from journal.store import (
    archive,
    archive_chunks,
    archive_repair,
    database,
    journal_state,
    marks,
    orphans,
    session_refs,
    sightings,
    staleness,
    tables,
)
from journal.store.journal_state import StateKey
from journal.store.recovery import page_reader, readable_rows
from journal.store.recovery.readable_rows import DamagedJournal
from journal.store.tables import TableKind
from journal.store.transactions import transaction

_MARKS_INDEX, _FILES_INDEX = "sqlite_autoindex_marks_1", "archive_files_session"
# These are found again wherever they still hold.
_DROPPED_PROBLEMS = (
    ProblemKind.DAMAGED_ARCHIVE,
    ProblemKind.MENDED_ARCHIVE,
    ProblemKind.DAMAGED_DATABASE,
    ProblemKind.FAILED_SESSION,
)


def reconstruct(path: Path, draft: Path) -> list[str]:
    """Fill the empty file `draft`. Its damaged generations are marked, and its sessions outdated.

    Return a warning for each loss that the draft itself does not show.
    """
    kinds = set(TableKind) - {TableKind.CACHE}
    with page_reader.opened(path) as pages, database.connection(draft) as db:
        damaged = DamagedJournal(pages, path)
        damaged.copy(db, [table.name for table in tables.of_kind(*kinds)])
        with transaction(db):
            restore_marks(db, damaged)
            _restore_files(db, damaged)
            _correct_files(db, damaged)
            _restore_sightings(db, damaged)
            _restore_machines(db)
            orphans.adopt_or_delete(db)
            _add_placeholders_for_lost_transcripts(db)
            db.executemany("DELETE FROM problems WHERE kind = ?", [[k] for k in _DROPPED_PROBLEMS])
            staleness.on_rebuild(db)
            archive_repair.find_damage(db, archive.everything(db))
        warnings = []
        if {"archive_files", _FILES_INDEX} <= damaged.damaged:
            warnings.append("The list of what was archived is damaged, so sessions may be missing.")
        if {"marks", _MARKS_INDEX} <= damaged.damaged:
            warnings.append(
                "Stars, tags, notes or records of forgetting that no backup has may be lost. "
                "Check `journal list` for sessions that you forgot."
            )
        if {"forgotten_keys", "archive_erasures"} <= damaged.damaged and marks.forgotten(db):
            warnings.append("Other sessions' files may bring back summaries of forgotten ones.")
    return warnings


def restore_marks(db: sqlite3.Connection, damaged: DamagedJournal) -> None:
    if "marks" not in damaged.damaged:
        return
    entries = damaged.rows(_MARKS_INDEX)
    readable_rows.insert(
        db, "marks", ({k: v for k, v in e.items() if k != "rowid"} for e in entries)
    )
    with_keys = {id_ for (id_,) in db.execute("SELECT DISTINCT session_id FROM forgotten_keys")}
    for session_id in with_keys - marks.forgotten(db):
        marks.record(db, session_id, MarkKind.FORGET)


def _file_columns(session: SessionRef) -> dict[str, str]:
    return {"agent": session.agent, "kind": session.kind, "family": session.family_id}


def _restore_files(db: sqlite3.Connection, damaged: DamagedJournal) -> None:
    """Make again the rows of `archive_files` that only its index still has."""
    for entry in damaged.rows(_FILES_INDEX) if "archive_files" in damaged.damaged else ():
        file_id = int(str(entry["rowid"]))
        if db.execute("SELECT 1 FROM archive_files WHERE id = ?", [file_id]).fetchone():
            continue
        # Its last chunk may be lost too. So it counts as cut until its rows say otherwise.
        db.execute(
            """INSERT INTO archive_files
                (id, session_id, agent, kind, family, role, name, size, whole_size, modified_at)
            SELECT :rowid, :session_id, :agent, :kind, :family, :role, :name, :size,
                max(:size, coalesce((SELECT max(size) FROM sightings
                    WHERE session_id = :session_id AND file_id = :rowid), 0)),
                coalesce((SELECT ended_at FROM sessions WHERE id = :session_id), :now)""",
            {
                **entry,
                **_file_columns(session_refs.by_majority(db, str(entry["session_id"]))),
                "size": archive_chunks.stored_size(db, file_id),
                "now": clock.now(),
            },
        )
    files = "(SELECT id FROM archive_files)"
    db.execute(f"DELETE FROM archive_chunks WHERE file_id NOT IN {files}")
    db.execute(f"UPDATE sightings SET file_id = NULL WHERE file_id NOT IN {files}")


def _correct_files(db: sqlite3.Connection, damaged: DamagedJournal) -> None:
    """Overrule a file's row where its sighting agrees with its index entry, or with its chunks."""
    seen_by_file = defaultdict(list)
    for sighting in database.with_sqlite_utils(db).table("sightings").rows:
        seen_by_file[sighting["file_id"]].append(sighting)
    for entry in damaged.rows(_FILES_INDEX):
        if any(
            (seen["session_id"], seen["role"]) == (entry["session_id"], entry["role"])
            and _ends_with_name(seen["path"], str(entry["name"]))
            for seen in seen_by_file[entry["rowid"]]
        ):
            db.execute(
                f"""UPDATE archive_files SET session_id = :session_id, role = :role, name = :name
                WHERE id = :rowid AND role <> '{FileRole.RETIRED}'""",
                entry,
            )
    files = archive.everything(db)
    for file in files:
        sizes = {seen["size"] for seen in seen_by_file[file.id]}
        if sizes and file.size not in sizes and not file.is_incomplete:
            stored = archive_chunks.stored_size(db, file.id)
            # A whole number of chunks may only mean that the last one is lost.
            if stored in sizes and stored % archive_chunks.CHUNK_BYTES:
                db.execute("UPDATE archive_files SET size = ? WHERE id = ?", [stored, file.id])
    for session_id in {file.session_id for file in files} | {*session_refs.disputed(db)}:
        session_refs.overwrite(db, session_refs.by_majority(db, session_id))


def _ends_with_name(path: str, name: str) -> bool:
    return path.replace("\\", "/").endswith(f"/{name}")


def _restore_sightings(db: sqlite3.Connection, damaged: DamagedJournal) -> None:
    """Make again the sightings that only their index still has."""
    for entry in damaged.rows("sightings_session") if "sightings" in damaged.damaged else ():
        session_id, path = str(entry["session_id"]), str(entry["path"]).replace("\\", "/")
        files = [f for f in archive.of_session(db, session_id) if _ends_with_name(path, f.name)]
        if not files:
            continue
        file = files[-1]
        folder = path.removesuffix(f"/{file.name}").rpartition("/")[2]
        sql = "SELECT launch_dir, source_missing FROM sessions WHERE id = ?"
        launch_dir, is_gone = db.execute(sql, [session_id]).fetchone() or (folder, False)
        # A session that was moved has sightings in more than one launch folder.
        if registry.get(file.agent).launch_dirs.is_encoded(folder):
            launch_dir = folder
        is_gone = is_gone or file.role == FileRole.HISTORY
        sighting = {
            **entry,
            "agent": file.agent,
            "kind": file.session.kind,
            "parent_id": file.session.parent_id,
            "role": file.role,
            "launch_dir": launch_dir,
            "signature": sightings.GONE if is_gone else sightings.UNSURE,
            "size": file.size,
            "file_id": file.id,
            "is_excluded": 0,
            "first_seen_at": file.modified_at,
        }
        readable_rows.insert(db, "sightings", [sighting])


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
        [StateKey.MACHINE_ID],
    )
    # A merge brings other machines' sightings, but never their sources.
    ours = db.execute(
        """SELECT machine_id FROM sources
        UNION ALL SELECT id FROM machines WHERE (SELECT count(*) FROM machines) = 1"""
    ).fetchone()
    if ours and journal_state.get(db, StateKey.MACHINE_ID) is None:
        journal_state.put(db, StateKey.MACHINE_ID, ours[0])


def _add_placeholders_for_lost_transcripts(db: sqlite3.Connection) -> None:
    """A generation with no chunks is a damaged one like any other, so its session's rows stay."""
    lost = db.execute(
        """SELECT session_id, max(bytes_read, 1) FROM derivations
        WHERE (bytes_read OR session_id IN (SELECT session_id FROM messages))
            AND NOT EXISTS (SELECT 1 FROM archive_files WHERE session_id = derivations.session_id
                AND (role = 'transcript' OR (role = 'history' AND NOT bytes_read)))"""
    ).fetchall()
    for session_id, size in lost:
        session = session_refs.by_majority(db, session_id)
        agent = registry.get(session.agent)
        sql = "SELECT kind, ended_at FROM sessions WHERE id = ?"
        kind, ended_at = db.execute(sql, [session_id]).fetchone() or (session.kind, clock.now())
        if kind == SessionKind.HISTORY and (history := agent.prompt_history()):
            role, name = FileRole.HISTORY, history.FILE_NAME
        else:
            role, name = FileRole.TRANSCRIPT, agent.transcript_name(session)
        file = {"session_id": session_id, "role": role, "name": name, "size": size}
        database.with_sqlite_utils(db).table("archive_files").insert(
            {**file, **_file_columns(session), "modified_at": ended_at}
        )
