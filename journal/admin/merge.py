"""Adding another journal to this one."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from journal.admin import forget
from journal.config import Config
from journal.derive import irreplaceable_rows
from journal.errors import DamageError, JournalError
from journal.ingest import deriving, forgotten_history, set_aside
from journal.ingest.exclusion import Exclusions
from journal.ingest.healing import Healer
from journal.model.kinds import FileRole, MarkKind
from journal.model.sources import FileKey
from journal.progress import Progress
from journal.store import (
    archive,
    archive_repair,
    database,
    derivations,
    erasure,
    integrity,
    machines,
    marks,
    merging,
    session_lookups,
    session_refs,
    sqlite_errors,
    staleness,
    temp_databases,
)
from journal.store.archive import Generation
from journal.store.archive_writer import ArchiveWriter
from journal.store.recovery import missing_rows
from journal.store.row_writer import RowWriter
from journal.store.transactions import transaction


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
    with _open_other(path, config.db) as other:
        with database.writing(config.db, create=True):
            pass
        # The question is asked before the lock is taken, so that cron does not wait on the answer.
        with database.reading(config.db) as db:
            forgotten_there = merging.forgotten_only_there(db, other)
        agreed = forgotten_there if forgotten_there and may_erase(forgotten_there) else []
        with database.writing(config.db) as db:
            if agreed:
                erasure.require_room_to_scrub(db, config.db)
            with transaction(db):
                merged = _Merge(db, other, config, progress).run(agreed)
            erasure.scrub(db)
    return merged


@contextmanager
def _open_other(path: Path, journal: Path) -> Iterator[sqlite3.Connection]:
    """Open the other journal, or if it is damaged, a copy of all that can be read of it."""
    with ExitStack() as stack:
        is_sound = False
        with suppress(DamageError), ExitStack() as attempt:
            other = attempt.enter_context(database.other_journal(path))
            if not (sqlite_errors.has_damaged_pages(other) or integrity.check_archive(other)):
                is_sound = True
                stack.push(attempt.pop_all())
        if not is_sound:
            journal.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = stack.enter_context(
                temp_databases.draft_for(journal.with_name(f"other-{journal.name}"))
            )
            missing_rows.reconstruct(path, draft)
            other = stack.enter_context(database.writing(draft))
            with transaction(other):
                for file in archive.incomplete(other):
                    if file.is_damaged:
                        archive_repair.fill_gaps(other, file, accept_loss=True)
        yield other


class _Merge:
    def __init__(
        self, db: sqlite3.Connection, other: sqlite3.Connection, config: Config, progress: Progress
    ) -> None:
        self._db = db
        self._other = other
        self._copier = merging.Copier(db, other)
        self._config = config
        self._progress = progress
        self._machine_id = machines.this_machine(db, config.machine)
        self._healer = Healer(db, config, self._machine_id)

    def run(self, agreed: list[str]) -> Merged:
        db, other, config = self._db, self._other, self._config
        spared = sorted(set(merging.forgotten_only_there(db, other)) - set(agreed))
        # What is damaged here must be known as such, or the other journal's copy would be skipped.
        self._healer.check(archive.everything(db))
        if agreed:
            forget.prepare(db, config, self._machine_id)
            forget.erase(db, config, self._machine_id, agreed)
        before, total = derivations.session_ids(db), sum(session_lookups.count_sessions(db))
        forgotten = marks.forgotten(db)
        # An undoing there does not bring back what was forgotten here.
        self._copier.copy_marks([MarkKind.FORGET], left_out=forgotten | set(spared))
        self._copier.copy_tombstones(marks.forgotten(db))
        forget.remember_keys(db, other, sorted(forgotten & derivations.session_ids(other)))

        left_out = self._sessions_to_leave_out()
        files = self._files_to_copy(left_out)
        self._copy_files(files)
        marked = self._copier.copy_marks(set(MarkKind) - {MarkKind.FORGET}, left_out)
        staleness.on_observations_changed(
            db, self._copier.copy_observations(left_out) | set(marked)
        )
        self._copy_irreplaceable_rows({file.session_id for file in files if file.is_incomplete})
        self._repair_from(files)
        set_aside.join_originals(db, config, self._machine_id)
        derived = deriving.derive_stale(
            db, config, self._machine_id, deriving.CHANGED_ONLY, force=True, progress=self._progress
        )
        lacking = {file.key for file in archive.incomplete(db)}
        return Merged(
            sessions_added=max(sum(session_lookups.count_sessions(db)) - total, 0),
            sessions_updated=len(derived.updated & before),
            marks_added=len(marked),
            erased=agreed,
            kept_though_forgotten_there=spared,
            kept_out=sorted(marks.forgotten(db) - forgotten - set(agreed)),
            damaged=[
                file.describe_loss() for file in files if file.is_incomplete and file.key in lacking
            ],
        )

    def _sessions_to_leave_out(self) -> set[str]:
        """Return the other journal's sessions that are forgotten or excluded here."""
        exclusions = Exclusions(self._db, self._config.exclude)
        theirs = session_refs.every(self._other)
        for session in theirs if exclusions.has_patterns else ():
            exclusions.is_excluded(session, session_lookups.directories_of(self._other, session.id))
        # What needs repair was archived before, whatever is excluded now.
        incomplete = {file.session_id for file in archive.incomplete(self._db)}
        return {
            session.id
            for session in theirs
            if exclusions.is_forgotten(session)
            or exclusions.is_forgotten(set_aside.original_of(session))
            or (session.id not in incomplete and exclusions.is_excluded(session))
        }

    def _files_to_copy(self, left_out: set[str]) -> list[Generation]:
        db, other = self._db, self._other
        files = [file for file in archive.everything(other) if file.session_id not in left_out]
        forgotten = {
            FileKey(session, FileRole.PASTE, name)
            for session in {file.session for file in files if file.role == FileRole.PASTE}
            for name in forgotten_history.forgotten_pastes(db, other, session)
        }
        return [file for file in files if file.key not in forgotten]

    def _copy_files(self, files: list[Generation]) -> None:
        self._progress.start("Merging", sum(file.size for file in files))
        for file in files:
            if not archive.has_identical_copy(self._db, self._other, file):
                self._copy_file(file)
            self._progress.advance(file.size)

    def _copy_file(self, file: Generation) -> None:
        db, other = self._db, self._other
        ours = archive.of_file(db, file.key)
        if file.whole_size and any(o.size >= file.whole_size and not o.is_incomplete for o in ours):
            return
        if file.role == FileRole.HISTORY:
            data = archive.read_all(other, file)
            lines = forgotten_history.remaining_lines(db, file.session, data, other)
            ArchiveWriter(db).add_lines(file.key, lines, file.modified_at)
            # Adding no bytes gives the id of a generation, and makes one only if there is none.
            file = file._replace(size=0)
        if file.role != FileRole.HISTORY or file.whole_size:
            added = ArchiveWriter(db).add(file.key, archive.snapshot(other, file))
            if file.whole_size:
                archive_repair.record_loss(db, added.file_id, file.whole_size)
        staleness.on_file_changed(db, file.key)

    def _copy_irreplaceable_rows(self, session_ids: set[str]) -> None:
        """Where the other archive has lost bytes, its rows may be all that is left of them."""
        db, other, writer = self._db, self._other, RowWriter(self._db)
        lacking = session_ids & {file.session_id for file in archive.incomplete(db)}
        for theirs in filter(None, (derivations.find(other, id_) for id_ in sorted(lacking))):
            number = derivations.find_or_create(db, session_refs.get(db, theirs.session_id)).number
            our_keys, their_keys = (
                irreplaceable_rows.record_keys(db, number),
                irreplaceable_rows.record_keys(other, theirs.number),
            )
            files = archive.of_session(db, theirs.session_id)
            if their_keys - our_keys and not irreplaceable_rows.unarchived(
                db, our_keys - their_keys, files
            ):
                self._copier.copy_derived_rows(writer, theirs, number)
        writer.flush()

    def _repair_from(self, files: list[Generation]) -> None:
        """A copy that is a turn older repairs all but that turn, which is then given up."""
        offered = {file.key for file in files if file.size}
        self._healer.retry({key.session.id for key in offered})
        left = archive.incomplete(self._db)
        self._healer.accept_losses(f for f in left if f.key in offered)
