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
from journal.ingest import deriving, prompt_history
from journal.ingest.exclusion import Gate
from journal.ingest.healing import Healer
from journal.progress import Progress
from journal.store import (
    archive,
    archive_repair,
    database,
    derivations,
    erasure,
    integrity,
    marks,
    merging,
    observations,
    sqlite_errors,
    temp_databases,
)
from journal.store.archive import Generation
from journal.store.archive_writer import ArchiveWriter, copy_of
from journal.store.recovery import reconstruction
from journal.store.row_writer import RowWriter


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
    with _readable(path, config.db) as other:
        with database.writing(config.db, create=True):
            pass
        # The question is put before the lock is taken, so that cron does not wait on the answer.
        with database.reading(config.db) as db:
            at_stake = merging.forgotten_only_there(db, other)
        agreed = at_stake if at_stake and may_erase(at_stake) else []
        with database.writing(config.db) as db:
            if agreed:
                erasure.require_room_to_scrub(db, config.db)
            with database.transaction(db):
                merged = _Merge(db, other, config, progress).run(agreed)
            erasure.scrub(db)
    return merged


@contextmanager
def _readable(path: Path, journal: Path) -> Iterator[sqlite3.Connection]:
    """The other journal, or if it is damaged, a copy of all that can be read of it."""
    with ExitStack() as stack:
        is_sound = False
        with suppress(DamageError), ExitStack() as attempt:
            other = attempt.enter_context(database.other_journal(path))
            if not (sqlite_errors.has_damaged_pages(other) or integrity.of_archive(other)):
                is_sound = True
                stack.push(attempt.pop_all())
        if not is_sound:
            journal.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = stack.enter_context(
                temp_databases.beside(journal.with_name(f"other-{journal.name}"))
            )
            reconstruction.rebuild(path, draft)
            other = stack.enter_context(database.writing(draft))
            with database.transaction(other):
                for file in archive.incomplete(other):
                    if file.is_damaged:
                        archive_repair.mend(other, file, accept_loss=True)
        yield other


class _Merge:
    """Works inside the caller's transaction, and commits."""

    def __init__(
        self, db: sqlite3.Connection, other: sqlite3.Connection, config: Config, progress: Progress
    ) -> None:
        self._db = db
        self._other = other
        self._config = config
        self._progress = progress
        self._machine_id = observations.this_machine(db, config.machine)
        self._healer = Healer(db, config, self._machine_id)

    def run(self, agreed: list[str]) -> Merged:
        db, other, config = self._db, self._other, self._config
        spared = sorted(set(merging.forgotten_only_there(db, other)) - set(agreed))
        # What is damaged here must be known as such, or the other journal's copy would be skipped.
        self._healer.check(archive.everything(db))
        if agreed:
            forget.prepare(db, config, self._machine_id)
            forget.erase(db, config, self._machine_id, agreed)
        before, total = derivations.session_ids(db), sum(derivations.count_sessions(db))
        forgotten = marks.forgotten(db)
        # An undoing there does not bring back what was forgotten here.
        settled = forgotten | set(spared)
        merging.copy_marks(db, other, lambda id_, kind: kind == "forget" and id_ not in settled)
        merging.copy_tombstones(db, other, marks.forgotten(db))
        forget.remember_keys(db, other, sorted(forgotten & derivations.session_ids(other)))
        is_wanted = self._test_of_wanted()
        files = [file for file in archive.everything(other) if is_wanted(file.session_id)]
        self._copy_files(files)
        marked = merging.copy_marks(
            db, other, lambda id_, kind: kind != "forget" and is_wanted(id_)
        )
        derivations.mark_stale(db, merging.copy_observations(db, other, is_wanted) | set(marked))
        self._copy_kept_rows({file.session_id for file in files if file.is_incomplete})
        self._mend_from(files)
        refreshed = deriving.run(
            db, config, self._machine_id, deriving.CHANGED_ONLY, force=True, progress=self._progress
        )
        lacking = {file.identity for file in archive.incomplete(db)}
        return Merged(
            sessions_added=max(sum(derivations.count_sessions(db)) - total, 0),
            sessions_updated=len(refreshed.updated & before),
            marks_added=len(marked),
            erased=agreed,
            kept_though_forgotten_there=spared,
            kept_out=sorted(marks.forgotten(db) - forgotten - set(agreed)),
            damaged=[
                file.loss() for file in files if file.is_incomplete and file.identity in lacking
            ],
        )

    def _test_of_wanted(self) -> Callable[[str], bool]:
        gate = Gate(self._db, self._config.exclude)
        for file in archive.everything(self._other) if gate.excludes_anything else ():
            gate.is_excluded(
                file.session_id, derivations.directories_of(self._other, file.session_id)
            )
        # What needs mending was archived before, whatever is excluded now.
        to_mend = {file.session_id for file in archive.incomplete(self._db)}
        return lambda id_: (
            not gate.is_forgotten(id_) and (id_ in to_mend or not gate.is_excluded(id_))
        )

    def _copy_files(self, files: list[Generation]) -> None:
        self._progress.start("Merging", sum(file.size for file in files))
        for file in files:
            if not archive.holds_same(self._db, self._other, file):
                self._copy_file(file)
            self._progress.advance(file.size)

    def _copy_file(self, file: Generation) -> None:
        db, other = self._db, self._other
        ours = archive.of_file(db, *file.identity)
        if file.whole_size and any(o.size >= file.whole_size and not o.is_incomplete for o in ours):
            return
        if file.role == "history":
            lines = prompt_history.without_forgotten(db, archive.whole(other, file))
            ArchiveWriter(db).add_lines(file.session_id, file.name, lines, file.modified_at)
            # Adding no bytes gives the id of a generation, and makes one only if there is none.
            file = file._replace(size=0)
        if file.role != "history" or file.whole_size:
            added = ArchiveWriter(db).add(copy_of(other, file))
            if file.whole_size:
                archive_repair.note_loss(db, added.file_id, file.whole_size)
        derivations.mark_file_changed(db, *file.identity)

    def _copy_kept_rows(self, session_ids: set[str]) -> None:
        """Where the other archive has lost bytes, its rows may be all that is left of them."""
        db, other, writer = self._db, self._other, RowWriter(self._db)
        lacking = session_ids & {file.session_id for file in archive.incomplete(db)}
        for theirs in filter(None, (derivations.find(other, id_) for id_ in sorted(lacking))):
            number = derivations.start(db, theirs.session_id).number
            our_keys, their_keys = (
                irreplaceable_rows.keys(db, number),
                irreplaceable_rows.keys(other, theirs.number),
            )
            files = archive.of_session(db, theirs.session_id)
            if their_keys - our_keys and not irreplaceable_rows.unarchived(
                db, our_keys - their_keys, files
            ):
                merging.copy_rows(db, other, writer, theirs)
        writer.flush()

    def _mend_from(self, files: list[Generation]) -> None:
        """A copy that is a turn older mends all but that turn, which is then given up."""
        offered = {file.identity for file in files if file.size}
        self._healer.mend({session_id for session_id, _, _ in offered})
        left = archive.incomplete(self._db)
        self._healer.accept_losses(f for f in left if f.identity in offered)
