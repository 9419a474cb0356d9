"""Making a consistent copy of a journal, while others go on using it."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from journal import files
from journal.errors import RUN_REPAIR, DamageError, JournalError
from journal.ingest import set_aside
from journal.model.kinds import FileRole
from journal.store import (
    archive,
    database,
    integrity,
    journal_state,
    marks,
    repair_leftovers,
    session_refs,
    sqlite_errors,
    temp_databases,
)
from journal.store.journal_state import StateKey
from journal.store.recovery import readable_rows


class KeptBackup(NamedTuple):
    """An earlier backup that was moved aside, since it may be the last copy of something."""

    path: Path
    reason: str


def write(journal: Path, target: Path, *, overwrite: bool = False) -> KeptBackup | None:
    """Write a backup, which appears whole and verified or not at all."""
    if target.is_dir():
        raise JournalError(f"{target} is a folder. Name the file to write.")
    if not os.path.exists(target.parent):
        raise JournalError(f"There is no folder {target.parent}. Make it, or name another file.")
    own = [
        f"{journal.resolve()}{suffix}"
        for suffix in ("", "-wal", "-shm", "-journal", ".lock", ".token")
    ]
    if str(target.resolve()) in own:
        raise JournalError(f"{target} is the journal itself. Name another file.")
    if os.path.lexists(target) and not overwrite:
        raise JournalError(f"{target} exists. Name another file, or pass --force to replace it.")
    if os.path.exists(f"{target}-wal"):
        raise JournalError(f"{target} is a database in use. Name another file.")
    _clear_drafts_of_format_1(target)
    with database.reading(journal) as db, temp_databases.draft_for(target) as draft:
        try:
            with closing(database.connect(draft)) as copy:
                db.backup(copy)
                # One file, which opens from a read-only disk too.
                database.with_sqlite_utils(copy).disable_wal()
                _verify(copy, journal, target)
                journal_state.put(copy, StateKey.IS_BACKUP)
                reason = _reason_to_keep(target, copy)
        except sqlite3.Error as error:
            if sqlite_errors.is_damage(error):
                raise
            raise JournalError(f"Cannot write {target}: {error}.") from error
        kept = (
            KeptBackup(target.rename(repair_leftovers.unused_name(target, "kept")), reason)
            if reason
            else None
        )
        files.move_into_place(draft, target)
    return kept


def _verify(copy: sqlite3.Connection, journal: Path, target: Path) -> None:
    outcome = f"{target} was not changed" if target.exists() else "no backup was written"
    if found := integrity.check_everything(copy):
        raise DamageError(
            f"{journal} is damaged, so {outcome}: {found[0].rstrip('.')}.\n{RUN_REPAIR}"
        )


def _reason_to_keep(earlier: Path, copy: sqlite3.Connection) -> str | None:
    if not earlier.is_file():
        return None
    with suppress(JournalError), database.other_journal(earlier) as db:
        if not integrity.check_small_tables(db):
            lacking = next(_only_in(db, copy), None)
            return lacking and f"has {lacking} that the journal lacks"
    may_be_journal = not os.access(earlier, os.R_OK) or readable_rows.was_journal(earlier)
    return "cannot be compared with the journal" if may_be_journal else None


def _only_in(earlier: sqlite3.Connection, copy: sqlite3.Connection) -> Iterator[str]:
    """Name what the earlier backup has and the new one lacks, unless it was forgotten since."""
    forgotten = marks.forgotten(copy)
    for file in archive.everything(earlier):
        original = set_aside.as_original(file)
        if {file.session_id, file.family, original.session_id} & forgotten:
            continue
        if _lacks(copy, file) and _lacks(copy, original):
            yield f"bytes of {file.label()}"
    ours = _marks(copy)
    for session_id, kind, value in sorted(_marks(earlier) - ours):
        session = session_refs.get(earlier, session_id)
        original_id = set_aside.original_of(session).id
        is_forgotten = {session.family_id, original_id} & forgotten
        if not is_forgotten and (original_id, kind, value) not in ours:
            yield f"a mark on session {session_id}"


def _marks(db: sqlite3.Connection) -> set[tuple[str, str, str]]:
    rows = database.with_sqlite_utils(db).table("marks").rows
    return {(row["session_id"], row["kind"], row["value"]) for row in rows}


def _lacks(copy: sqlite3.Connection, theirs: archive.Generation) -> bool:
    ours = archive.of_file(copy, theirs.key)
    if not theirs.is_incomplete and any(
        theirs.size >= (one.whole_size or 0) > one.size for one in ours
    ):
        return True
    # Forgetting one session takes lines out of the history of others.
    return theirs.role != FileRole.HISTORY and theirs.size > max(
        (one.size for one in ours), default=0
    )


def _clear_drafts_of_format_1(target: Path) -> None:
    """Those had no lock. One that was killed in mid-copy has SQLite's own journal beside it."""
    pattern = re.compile(rf"(\.{re.escape(target.name)}\.\w{{8}})-journal")
    with suppress(OSError):
        for match in filter(None, map(pattern.fullmatch, os.listdir(target.parent))):
            (target.parent / match[1]).unlink(missing_ok=True)
            (target.parent / match[0]).unlink()
