"""Adding another journal to this one."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from journal.care import forget
from journal.config import Config
from journal.errors import JournalError
from journal.ingest import history, pipeline, refresh, step, workers
from journal.ingest.exclusion import Gate
from journal.ingest.progress import Progress
from journal.store import archive, database, derivations, erasure, marks, merging, observations
from journal.store.archiver import Archiver, copy_of


class Merged(NamedTuple):
    sessions_added: int
    sessions_updated: int
    marks_added: int
    erased: list[str]
    kept_though_forgotten_there: list[str]
    kept_out: list[str]  # forgotten there, and not yet seen here
    damaged: list[str]  # what could not be read from the other archive


def merge(
    config: Config, path: Path, may_erase: Callable[[list[str]], bool], progress: Progress
) -> Merged:
    """`may_erase` is asked about sessions held here that were forgotten there."""
    if not os.path.exists(path):
        raise JournalError(f"There is no journal to merge at {path}.")
    if os.path.exists(config.db) and os.path.samefile(path, config.db):
        raise JournalError(f"{path} is this journal itself. Name the other one.")
    with database.other_journal(path):
        pass
    with database.writing(config.db, create=True):
        pass
    # The question is put before the lock is taken, so that cron does not wait on the answer.
    with database.other_journal(path) as other, database.reading(config.db) as db:
        at_stake = merging.forgotten_only_there(db, other)
    agreed = at_stake if at_stake and may_erase(at_stake) else []
    with database.other_journal(path) as other, database.writing(config.db) as db:
        with database.transaction(db), ExitStack() as stack:
            machine_id = observations.this_machine(db, config.machine)
            spared = sorted(set(merging.forgotten_only_there(db, other)) - set(agreed))
            if agreed:
                forget.erase(db, config, machine_id, agreed)
            before, total = derivations.session_ids(db), sum(derivations.count_sessions(db))
            forgotten = marks.forgotten(db) | set(agreed)
            marked, damaged = _import(db, other, config, spared, progress)
            kept_out = sorted(marks.forgotten(db) - forgotten)
            database.commit_so_far(db)
            is_big = derivations.backlog(db) >= pipeline.BIG_JOB_BYTES
            if pool := workers.start(config.db) if is_big else None:
                stack.callback(pool.close)
            updated = refresh.run(
                db, config, machine_id, force=True, workers=pool, progress=progress
            )
            added = max(sum(derivations.count_sessions(db)) - total, 0)
        erasure.scrub(db)
    return Merged(added, len(updated & before), marked, agreed, spared, kept_out, damaged)


def _import(
    db: sqlite3.Connection,
    other: sqlite3.Connection,
    config: Config,
    spared: list[str],
    progress: Progress,
) -> tuple[int, list[str]]:
    # An undoing there does not bring back what was forgotten here.
    settled = marks.forgotten(db) | set(spared)
    merging.copy_marks(db, other, lambda id_, kind: kind == "forget" and id_ not in settled)
    merging.copy_tombstones(db, other, marks.forgotten(db))
    gate = Gate(db, config.exclude)
    files = archive.everything(other)
    for file in files if gate.excludes_anything else ():
        gate.is_excluded(file.session_id, derivations.directories_of(other, file.session_id))

    def is_wanted(session_id: str) -> bool:
        return not (gate.is_forgotten(session_id) or gate.is_excluded(session_id))

    progress.start("Merging", sum(file.size for file in files))
    archiver, damaged = Archiver(db), []
    for file in files:
        if is_wanted(file.session_id) and not archive.holds_same(db, other, file):
            if fault := archive.fault_in(other, file):
                damaged.append(fault)
            else:
                _import_file(db, other, archiver, file)
        progress.advance(file.size)
    marked = merging.copy_marks(db, other, lambda id_, kind: kind != "forget" and is_wanted(id_))
    changed = merging.copy_observations(db, other, is_wanted) | set(marked)
    derivations.mark_stale(db, changed)
    return len(marked), damaged


def _import_file(
    db: sqlite3.Connection, other: sqlite3.Connection, archiver: Archiver, file: archive.Generation
) -> None:
    if file.role == "history":
        records = step.history_records(other, file)
        lines = [line for line, record in records if not history.forgotten_owner(db, record)]
        archiver.add_lines(file.session_id, file.name, lines, file.modified_at)
    else:
        archiver.add(copy_of(other, file))
    derivations.mark_stale(db, [file.session_id])
    derivations.mark_family_stale(db, file.session_id)
