"""Building a sound journal from what can be read of a damaged one, its sources and a backup.

All the work is done in a draft. The damaged file is only read, and is kept.
"""

import os
import shutil
import sqlite3
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from journal.admin import forget, merge
from journal.config import Config
from journal.errors import DamageError, JournalError
from journal.ingest import pipeline, sources
from journal.ingest.healing import Healer
from journal.model.kinds import FileRole, ProblemKind
from journal.progress import Progress
from journal.query import journal_status
from journal.store import (
    archive,
    database,
    integrity,
    journal_state,
    known_sources,
    lock,
    machines,
    marks,
    problems,
    repair_leftovers,
    session_lookups,
    session_refs,
    sightings,
    staleness,
    temp_databases,
)
from journal.store.archive import Generation
from journal.store.journal_state import StateKey
from journal.store.recovery import missing_rows, readable_rows
from journal.store.transactions import transaction

# Times the journal's size: the draft, and its WAL while the draft's indexes are made again.
_SPACE_FACTOR = 2.2


class Loss(NamedTuple):
    session_id: str
    file: str  # its name in the archive
    bytes_kept: int
    bytes_lost: int
    has_rows: bool  # its session can still be searched and shown
    message: str


class Refiled(NamedTuple):
    session_id: str
    before: str
    now: str


class Repaired(NamedTuple):
    ok: bool  # nothing is lost
    faults: list[str]
    damaged_file: str | None  # where the old journal is kept; None if it was sound
    sessions: int
    sessions_added: int  # that had no row before
    sessions_lost: list[str]  # those that have no messages left
    recovered: list[str]  # the files whose archived copy was damaged, and is whole again
    lost: list[Loss]
    refiled: list[Refiled]
    warnings: list[str]


def require_backup(journal: Path, backup: Path) -> None:
    if backup.is_dir():
        raise JournalError(f"{backup} is a folder. Name the backup's own file.")
    if not backup.is_file():
        raise JournalError(f"There is no backup at {backup}.")
    if journal.exists() and backup.samefile(journal):
        raise JournalError(f"{backup} is this journal itself. Name a backup of it.")


def faults_of(journal: Path) -> list[str]:
    """List what is wrong with a journal, if anything. The checks write, so they run on a copy."""
    if not os.path.isfile(journal):
        raise JournalError(
            f"There is no journal to repair at {journal}. "
            "`journal merge BACKUP` makes one from a backup."
        )
    path = journal.resolve()
    temp_databases.require_space(path.parent, _size(path) * _SPACE_FACTOR, "A repair")
    with temp_databases.draft_for(path) as draft:
        try:
            with lock.held(path) if lock.exists(path) else nullcontext():
                shutil.copyfile(path, draft)
                with suppress(FileNotFoundError):
                    shutil.copyfile(f"{path}-wal", f"{draft}-wal")
            with database.writing(draft) as db:
                found = integrity.check_everything(db)
                found += [
                    f.describe_loss() for f in archive.incomplete(db) if f.is_damaged and not found
                ]
        except (DamageError, OSError) as error:
            readable_rows.require_journal(journal)
            found = [str(error.__cause__ or error).replace(str(draft), str(journal))]
        except JournalError as error:
            raise JournalError(str(error).replace(str(draft), str(journal))) from error
    if not found and repair_leftovers.rescue_path(path).exists():
        return [f"Transcripts are waiting in {repair_leftovers.rescue_path(path)}"]
    return found


def repair(config: Config, faults: list[str], backup: Path | None, progress: Progress) -> Repaired:
    """A journal with no `faults` stays in place, and only gains what the backup has."""
    if not faults:
        return _add_from_backup(config, backup, progress)
    journal = config.db.resolve()
    with lock.held(journal), temp_databases.draft_for(journal) as draft:
        possible_losses = missing_rows.reconstruct(journal, draft)
        with database.reading(draft) as db:
            were_incomplete, filed = archive.incomplete(db), journal_status.projects_of_sessions(db)
            is_backup = journal_state.get(db, StateKey.IS_BACKUP)
        # A backup comes before the sources, since it may know of a forgotten session.
        donors = [
            path
            for path in (backup, repair_leftovers.rescue_path(journal))
            if path and path.exists()
        ]
        merges = _merge_donors(config._replace(db=draft), donors, progress)
        warnings = _heal_and_derive(config._replace(db=draft), progress)
        with database.writing(draft) as db:
            if left := integrity.check_everything(db):
                raise JournalError(
                    f"The repair did not give a sound journal, so {journal} was not changed: "
                    f"{left[0].rstrip('.')}."
                )
            report = _report(db, were_incomplete, filed, merges, warnings + possible_losses)
            if is_backup:
                journal_state.put(db, StateKey.IS_BACKUP)
        # The draft must be one file before it is moved.
        with database.connection(draft) as db:
            wrapped = database.with_sqlite_utils(db)
            wrapped.disable_wal()
            if not is_backup:
                wrapped.enable_wal()
        kept = repair_leftovers.replace_damaged(journal, draft)
        repair_leftovers.delete_rescue(journal)
    return report._replace(faults=faults, damaged_file=str(kept))


def _add_from_backup(config: Config, backup: Path | None, progress: Progress) -> Repaired:
    with database.reading(config.db) as db:
        were_incomplete, filed = archive.incomplete(db), journal_status.projects_of_sessions(db)
    merges = _merge_donors(config, [backup] if backup else [], progress)
    with database.reading(config.db) as db:
        return _report(db, were_incomplete, filed, merges, [])


def _merge_donors(config: Config, donors: list[Path], progress: Progress) -> list[merge.Merged]:
    """Nobody has agreed to an erasure, so a session that only a donor forgot is kept."""
    return [merge.merge(config, path, lambda forgotten_there: False, progress) for path in donors]


def _heal_and_derive(config: Config, progress: Progress) -> list[str]:
    """Repair the draft from the sources, and derive its rows. Return what still goes wrong."""
    with database.writing(config.db) as db, transaction(db):
        machine_id = machines.this_machine(db, config.machine)
        healer = Healer(db, config, machine_id)
        healer.check(archive.incomplete(db))
        healer.accept_losses(archive.incomplete(db))
        # A page that was free may have given up rows that `forget` had deleted.
        if returned := sorted(marks.forgotten(db) & journal_status.stored_session_ids(db)):
            forget.erase(db, config, machine_id, returned)
        sightings.distrust_signatures(db, machine_id)
        staleness.on_rebuild(db)
        recorded = sorted(map(Path, known_sources.paths(db, machine_id))) or config.sources
    present = tuple(path for path in recorded if sources.exists(sources.of(config, path)))
    # The next ingest makes the vectors again. They must not hold up a repair.
    config = config._replace(sources=present)
    pipeline.ingest(config, progress=progress, allow_missing=True, embed=False)
    with database.reading(config.db) as db:
        return [
            p.message
            for p in problems.everything(db)
            if p.kind in (ProblemKind.FAILED_SESSION, ProblemKind.UNSCRUBBED)
        ]


def _report(
    db: sqlite3.Connection,
    were_incomplete: list[Generation],
    filed: dict[str, str],
    merges: list[merge.Merged],
    warnings: list[str],
) -> Repaired:
    warnings = warnings + [
        f"The backup has forgotten session {id_}, which this journal holds. "
        f"`journal forget {id_}` erases it."
        for merged in merges
        for id_ in merged.kept_though_forgotten_there
    ]
    now, incomplete = journal_status.projects_of_sessions(db), archive.incomplete(db)
    shown = {f.session_id for f in incomplete if journal_status.has_messages(db, f.session_id)}
    lost = [
        Loss(
            session_id=file.session_id,
            file=file.name,
            bytes_kept=file.size,
            bytes_lost=max((file.whole_size or 0) - file.size, 0),
            has_rows=file.session_id in shown,
            message=file.describe_loss(),
        )
        for file in incomplete
    ]
    lacking = {file.key for file in incomplete}
    refiled = [
        Refiled(id_, was, now[id_])
        for id_, was in filed.items()
        if was and now.get(id_, was) != was
    ]
    return Repaired(
        ok=not (lost or refiled or warnings),
        faults=[],
        damaged_file=None,
        sessions=sum(session_lookups.count_sessions(db)),
        sessions_added=len(_without_subagents(db, now.keys() - filed.keys())),
        sessions_lost=_without_subagents(
            db,
            {f.session_id for f in incomplete if f.role in (FileRole.TRANSCRIPT, FileRole.HISTORY)}
            - shown,
        ),
        recovered=sorted({file.label() for file in were_incomplete if file.key not in lacking}),
        lost=lost,
        refiled=refiled,
        warnings=warnings,
    )


def _without_subagents(db: sqlite3.Connection, ids: set[str]) -> list[str]:
    return sorted(id_ for id_ in ids if session_refs.get(db, id_).parent_id is None)


def _size(journal: Path) -> int:
    files = (journal, Path(f"{journal}-wal"), repair_leftovers.rescue_path(journal))
    return sum(path.stat().st_size for path in files if path.exists())
