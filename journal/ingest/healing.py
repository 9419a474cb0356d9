"""Finding damage in the archive, repairing it from the source files, and saying how that went."""

import os
import sqlite3
from collections.abc import Collection, Iterable, Iterator

from journal.agents import registry
from journal.config import Config
from journal.derive import irreplaceable_rows
from journal.errors import RUN_REPAIR
from journal.ingest import prompt_history
from journal.ingest.archiving import Archiver
from journal.ingest.exclusion import Exclusions
from journal.model.kinds import FileRole, ProblemKind
from journal.model.sources import Unit
from journal.progress import Progress
from journal.store import (
    archive,
    archive_repair,
    derivations,
    integrity,
    journal_state,
    known_sources,
    problems,
    sightings,
    sqlite_errors,
    staleness,
    transactions,
)
from journal.store.archive import Generation
from journal.store.archive_writer import REWRITTEN_ROLES
from journal.store.journal_state import StateKey
from journal.store.transactions import Attempt

# The whole archive is verified in this many days, well within the 30 that its sources last.
CYCLE_DAYS = 7
# This much takes about a tenth of a second, so a small archive is verified whole each day.
MIN_SLICE_BYTES = 64 * 2**20


class Healer:
    def __init__(self, db: sqlite3.Connection, config: Config, machine_id: str) -> None:
        self._db = db
        self._config = config
        self._machine_id = machine_id

    def check_slice(self, days: int) -> None:
        """Verify the share of the archive that is due after so many days."""
        db = self._db
        self._check_small_tables()
        stopped_at = int(journal_state.get(db, StateKey.VERIFIED_TO) or 0)
        files = sorted(archive.everything(db), key=lambda file: file.id <= stopped_at)
        allowance = max(sum(file.size for file in files) * days / CYCLE_DAYS, MIN_SLICE_BYTES)
        due = []
        for file in files:
            if allowance <= 0:
                break
            due.append(file)
            allowance -= file.size
        self.check(due)
        journal_state.put(db, StateKey.VERIFIED_TO, str(due[-1].id if due else 0))

    def check(self, files: Collection[Generation]) -> bool:
        """Verify these, and repair what can be repaired. Return whether there was new damage."""
        found = archive_repair.find_damage(self._db, files)
        damaged = [*found, *(file for file in files if file.is_damaged)]
        self._archive_sources_again(damaged)
        self._repair({file.session_id for file in damaged})
        return bool(found)

    def retry(self, session_ids: Collection[str]) -> None:
        """Try again to repair these sessions' damaged files, now that they may have new bytes."""
        files = [file for file in archive.incomplete(self._db) if file.session_id in session_ids]
        tried = problems.subjects(self._db, ProblemKind.DAMAGED_ARCHIVE) if files else set()
        self._archive_sources_again(
            [f for f in files if f.is_damaged and f.session_id not in tried]
        )
        self._repair({file.session_id for file in files})

    def accept_losses(self, files: Iterable[Generation]) -> None:
        """Keep the readable bytes of those that are damaged, and stop trying to repair them."""
        files = [file for file in files if file.is_damaged]
        for file in files:
            archive_repair.fill_gaps(self._db, file, accept_loss=True)
        for session_id in {file.session_id for file in files}:
            self._finish(session_id, were_damaged=[])

    def _check_small_tables(self) -> None:
        db = self._db
        with transactions.second_connection(db) as reader:
            was_damaged = problems.subjects(db, ProblemKind.DAMAGED_DATABASE)
            if was_damaged and not sqlite_errors.has_damaged_pages(reader):
                problems.clear(db, ProblemKind.DAMAGED_DATABASE)
            if faults := integrity.check_small_tables(reader):
                problems.add_damaged_database(db, faults[0])

    def _archive_sources_again(self, damaged: list[Generation]) -> None:
        """Archive the source files again, which gives undamaged copies if they have not changed."""
        db, machine_id = self._db, self._machine_id
        units = dict.fromkeys(unit for file in damaged for unit in self._units_on_disk(file))
        histories = {(u.session.agent, u.path) for u in units if u.role == FileRole.HISTORY}
        if files := [unit for unit in units if unit.role != FileRole.HISTORY]:
            # What is being repaired was archived before, whatever is excluded now.
            Archiver(db, Exclusions(db, ()), machine_id).run(files, Progress())
        for agent, path in histories:
            known_sources.reset_history_bookmarks(db)
            exclusions = Exclusions(db, self._config.exclude)
            prompt_history.archive_new_lines(db, exclusions, machine_id, registry.get(agent), path)

    def _units_on_disk(self, file: Generation) -> Iterator[Unit]:
        generation_ids = {one.id for one in archive.of_file(self._db, file.key)}
        for seen in sightings.of_session(self._db, file.session_id, file.role):
            has_name = seen.path.replace(os.sep, "/").endswith(f"/{file.name}")
            is_its_source = has_name or seen.file_id in generation_ids
            if is_its_source and seen.machine_id == self._machine_id and os.path.isfile(seen.path):
                yield Unit(seen.path, *file.key, seen.signature, seen.size, seen.launch_dir)

    def _repair(self, session_ids: Iterable[str]) -> None:
        db = self._db
        for session_id in sorted(session_ids):
            damaged = [file for file in archive.of_session(db, session_id) if file.is_damaged]
            with Attempt(db) as attempt:
                for file in damaged:
                    archive_repair.fill_gaps(db, file)
                self._finish(session_id, damaged)
            if attempt.error and damaged:
                self._report_damage(damaged[0], "it could not be repaired")

    def _finish(self, session_id: str, were_damaged: list[Generation]) -> None:
        """Clean up after a repair, and record its outcome as a problem to report."""
        db = self._db
        is_cleaned_up = archive_repair.try_to_delete_retired(db, session_id)
        self._clear_recovered_losses(session_id)
        files = archive.of_session(db, session_id)
        if damaged := [file for file in files if file.is_damaged]:
            self._report_damage(damaged[0], "no source has those bytes now")
            return
        was_reported = session_id in problems.subjects(db, ProblemKind.DAMAGED_ARCHIVE)
        problems.clear(db, ProblemKind.DAMAGED_ARCHIVE, session_id)
        name = were_damaged[0].label() if were_damaged else f"session {session_id}"
        if not is_cleaned_up:
            problems.add_damaged_database(db, f"{name} is repaired, but a page that held it is bad")
        elif were_damaged and not was_reported:
            is_whole = not any(file.is_incomplete for file in files)
            how = "is repaired" if is_whole else "is repaired as far as its source allows"
            message = f"The archive's copy of {name} was damaged, and {how}."
            problems.add(db, ProblemKind.MENDED_ARCHIVE, session_id, message)

    def _report_damage(self, file: Generation, why: str) -> None:
        message = (
            f"The archive's copy of {file.label()} is damaged, and {why}. "
            f"What was indexed is kept. {RUN_REPAIR}"
        )
        problems.add(self._db, ProblemKind.DAMAGED_ARCHIVE, file.session_id, message)

    def _clear_recovered_losses(self, session_id: str) -> None:
        """A loss is over once its file is back to its size, with every record that has rows."""
        db = self._db
        files = archive.of_session(db, session_id)
        for lost in (file for file in files if file.whole_size is not None and not file.is_damaged):
            if not any(_replaces(other, lost) for other in archive.undamaged(files)):
                continue
            number = derivations.find_or_create(db, lost.session).number
            has_records = lost.role in (FileRole.TRANSCRIPT, FileRole.HISTORY)
            if not has_records or irreplaceable_rows.are_all_archived(db, number, files):
                archive_repair.clear_loss(db, lost)
                staleness.on_file_recovered(db, lost.key)


def _replaces(other: Generation, lost: Generation) -> bool:
    is_later_version = lost.role in REWRITTEN_ROLES and other.modified_at > lost.modified_at
    return other.key == lost.key and (is_later_version or other.size >= (lost.whole_size or 0))
