"""A consistent copy of a journal, taken while others go on using it."""

import os
import re
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from journal.errors import RUN_REPAIR, DamageError, JournalError
from journal.store import archive, database, drafts, faults, integrity, leftovers, marks, state
from journal.transcript.layout import family_of


class Kept(NamedTuple):
    """An earlier backup that was moved aside, since it has what the journal lacks."""

    path: Path
    files: list[str]


def write(journal: Path, target: Path, *, overwrite: bool = False) -> Kept | None:
    """`target` appears whole and verified, or not at all."""
    if target.is_dir():
        raise JournalError(f"{target} is a folder. Name the file to write.")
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
    with database.reading(journal) as db, drafts.beside(target) as draft:
        try:
            with closing(database.connect(draft)) as copy:
                db.backup(copy)
                # One file, which opens from a read-only disk too.
                copy.execute("PRAGMA journal_mode = DELETE")
                _verify(copy, journal, target)
                state.put(copy, state.IS_BACKUP)
                lacking = _held_only_by(target, copy)
        except sqlite3.Error as error:
            if faults.is_damage(error):
                raise
            raise JournalError(f"Cannot write {target}: {error}.") from error
        kept = Kept(target.rename(leftovers.new_name(target, "kept")), lacking) if lacking else None
        drafts.put_in_place(draft, target)
    return kept


def _verify(copy: sqlite3.Connection, journal: Path, target: Path) -> None:
    outcome = f"{target} is left as it is" if target.exists() else "no backup was written"
    if found := integrity.of_everything(copy):
        raise DamageError(
            f"{journal} is damaged, so {outcome}: {found[0].rstrip('.')}.\n{RUN_REPAIR}"
        )


def _held_only_by(older: Path, copy: sqlite3.Connection) -> list[str]:
    """The files of which replacing it would destroy the last copy, other than forgotten ones."""
    forgotten = marks.forgotten(copy)

    def is_lacking(theirs: archive.Generation) -> bool:
        ours = archive.of_file(copy, *theirs.identity)
        if {theirs.session_id, family_of(theirs.session_id)} & forgotten:
            return False
        if not theirs.is_incomplete and any(
            theirs.size >= (one.whole_size or 0) > one.size for one in ours
        ):
            return True
        # Forgetting one session takes lines out of the history of others.
        return theirs.role != "history" and theirs.size > max((f.size for f in ours), default=0)

    with suppress(JournalError), database.other_journal(older) as db:
        return sorted({file.label() for file in archive.everything(db) if is_lacking(file)})
    return []


def _clear_drafts_of_format_1(target: Path) -> None:
    """Those had no lock. One that was killed in mid-copy has SQLite's own journal beside it."""
    pattern = re.compile(rf"(\.{re.escape(target.name)}\.\w{{8}})-journal")
    with suppress(OSError):
        for match in filter(None, map(pattern.fullmatch, os.listdir(target.parent))):
            (target.parent / match[1]).unlink(missing_ok=True)
            (target.parent / match[0]).unlink()
