"""Copying the units that have changed into the archive.

Units share transactions, since that is quick. When one of those fails, each unit that was in it
gets a transaction of its own, which shows whose fault it was.
"""

import sqlite3
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING

from journal import paths
from journal.agents import registry
from journal.agents.common import disk, run_reader
from journal.ingest.exclusion import Exclusions
from journal.model.events import Relocation
from journal.model.kinds import FileRole
from journal.model.sources import Snapshot, Unit
from journal.progress import Progress
from journal.store import (
    archive,
    archive_repair,
    problems,
    sightings,
    sqlite_errors,
    staleness,
    transactions,
)
from journal.store.archive import DamagedArchiveError
from journal.store.archive_chunks import CHUNK_BYTES
from journal.store.archive_writer import ArchiveWriter
from journal.store.sightings import Sighting
from journal.store.transactions import Attempt
from journal.text import without_surrogates

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor


class Archiver:
    def __init__(self, db: sqlite3.Connection, exclusions: Exclusions, machine_id: str) -> None:
        self._db = db
        self._exclusions = exclusions
        self._machine_id = machine_id
        self._writer = ArchiveWriter(db)
        self._checked: set[Unit] = set()  # against `exclude`, each with its signature then
        self._marks_stale = True
        self.counts: Counter[str] = Counter()  # files_read, bytes_read and files_excluded
        self.families: set[str] = set()
        self.unreadable: set[str] = set()
        self.is_blocked = False  # by a damaged page, for some unit

    def run(
        self, units: list[Unit], progress: Progress, threads: "ThreadPoolExecutor | None" = None
    ) -> None:
        progress.start("Archiving", sum(unit.size for unit in units))
        if self._exclusions.has_patterns:
            # A family is excluded as a whole, so each member is checked before any is archived.
            units = list(filter(self._check_alone, units))
        waiting = deque(units)
        while waiting:
            tried, error = self._archive_some(waiting, progress, threads)
            if error:
                for unit in tried:
                    self._archive_alone(unit)

    def _check_alone(self, unit: Unit) -> bool:
        """Return False if the unit cannot be read."""
        with Attempt(self._db) as attempt:
            self._with_snapshot(unit, self._check_exclusion)
        if attempt.error:
            self._give_up(unit, attempt.error)
        return attempt.error is None

    def _archive_some(
        self, waiting: deque[Unit], progress: Progress, threads: "ThreadPoolExecutor | None" = None
    ) -> tuple[list[Unit], Exception | None]:
        """Take one transaction's worth of units. Return them, and the error if that was undone."""
        tried, counts_before = [], self.counts.copy()
        self._writer = ArchiveWriter(self._db, threads)
        with Attempt(self._db, transactions.ARCHIVE_COMMIT_BYTES) as attempt:
            while waiting and not attempt.is_full:
                tried.append(unit := waiting.popleft())
                self._with_snapshot(unit, self._archive)
                attempt.add_work(unit.size)
                progress.advance(unit.size)
            self._writer.flush()
        if attempt.error:
            self.counts = counts_before
        return tried, attempt.error

    def _archive_alone(self, unit: Unit) -> None:
        db = self._db
        while error := self._archive_some(deque([unit]), Progress())[1]:
            # Once the damaged generation is marked, the unit is archived beside it.
            if isinstance(error, DamagedArchiveError) and archive_repair.find_damage(
                db, archive.of_file(db, error.file.key)
            ):
                continue
            if not (sqlite_errors.is_damage(error) and self._marks_stale):
                self._give_up(unit, error)
                break
            # The fault may lie in a derived table. A repair derives every session again anyway.
            self._marks_stale = False
            problems.add_damaged_database(db, f"{unit.path} cannot be indexed")
        self._marks_stale = True

    def _give_up(self, unit: Unit, error: Exception) -> None:
        if sqlite_errors.is_damage(error):
            self.is_blocked = True
            problems.add_damaged_database(self._db, f"{unit.path} cannot be added to it")
        else:
            self.unreadable.add(without_surrogates(unit.path))
            problems.add_unreadable(self._db, unit.path, sqlite_errors.reason(error))

    def _with_snapshot(self, unit: Unit, action: Callable[[Unit, Snapshot], None]) -> None:
        """Call `action` with the unit as it is now, unless it has gone or is forgotten."""
        if self._exclusions.is_unit_forgotten(unit):
            return
        agent = registry.get(unit.session.agent)
        try:
            with ExitStack() as stack:
                try:
                    snapshot = stack.enter_context(agent.snapshot(unit))
                    session = agent.identify(unit, snapshot)
                except sqlite3.Error as error:
                    # This is the agent's database, so it says nothing about the journal's.
                    raise OSError(str(error)) from error
                if session and not self._exclusions.is_forgotten(session):
                    now = unit._replace(
                        session=session, signature=snapshot.signature, size=snapshot.size
                    )
                    action(now, snapshot)
        except FileNotFoundError:
            pass
        except OSError as error:
            self._give_up(unit, error)

    def _check_exclusion(self, unit: Unit, snapshot: Snapshot) -> None:
        """Show `Exclusions` the directories that a transcript's new records name."""
        if unit.role == FileRole.TRANSCRIPT and unit not in self._checked:
            before = self._sighting_of_same_file(unit, snapshot)
            has_grown = before and before.size < snapshot.size
            skippable = max(before.size - CHUNK_BYTES, 0) if before and has_grown else 0
            self._exclusions.is_excluded(unit.session, _directories(unit, snapshot, skippable))
            self._checked.add(unit)

    def _archive(self, unit: Unit, snapshot: Snapshot) -> None:
        db = self._db
        if self._exclusions.has_patterns:
            # It may have changed since it was checked.
            self._check_exclusion(unit, snapshot)
            if self._exclusions.is_excluded(unit.session):
                sightings.record_exclusion(db, self._machine_id, unit)
                self.counts["files_excluded"] += 1
                return
            is_doubtful = unit.role == FileRole.TRANSCRIPT and self._exclusions.may_be_excluded(
                unit
            )
            if is_doubtful and not any(_directories(unit, snapshot)):
                # It waits until a record says where it works.
                return
        if self._marks_stale:
            staleness.on_file_changed(db, unit.key)
        before = self._sighting_of_same_file(unit, snapshot)
        added = self._writer.add(unit.key, snapshot, grew_from=before.file_id if before else None)
        sightings.record(db, self._machine_id, unit, added.file_id)
        self.counts.update(files_read=1, bytes_read=added.new_bytes)
        self.families.add(unit.session.family_id)

    def _sighting_of_same_file(self, unit: Unit, snapshot: Snapshot) -> Sighting | None:
        """Return the unit's last sighting, unless another file has taken its place since."""
        path = without_surrogates(unit.path)
        before = sightings.last(self._db, self._machine_id, path, unit.session.id)
        return before if before and disk.is_same_file(snapshot, before.signature) else None


def _directories(unit: Unit, snapshot: Snapshot, skippable: int = 0) -> Iterator[str]:
    if paths.is_absolute(unit.launch_dir):
        yield unit.launch_dir
    agent = registry.get(unit.session.agent)
    for record in run_reader.records_in_snapshot(agent, snapshot, skippable):
        if record.cwd:
            yield record.cwd
        yield from (event.cwd for event in record.events if isinstance(event, Relocation))
