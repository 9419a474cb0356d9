"""One pass of an ingest, while it holds the lock: scan, archive, derive.

An upgrade takes several passes, so that the hook gets the lock in between. The costly imports wait
until there is work for them, since most passes find none.
"""

import json
import os
import sqlite3
from collections import Counter
from contextlib import ExitStack, suppress
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from journal import clock, paths
from journal.agents import registry
from journal.agents.common import disk
from journal.config import Config
from journal.ingest import attachments, deriving, sources
from journal.ingest.scan import Scan, is_gone
from journal.model.kinds import ProblemKind
from journal.model.sources import Source, Unit
from journal.progress import Progress
from journal.store import (
    filling,
    journal_state,
    known_sources,
    machines,
    problems,
    reader_versions,
    sightings,
    sqlite_errors,
    staleness,
)
from journal.store.journal_state import StateKey
from journal.store.lock import YieldRequests
from journal.store.sightings import SeenUnit
from journal.store.transactions import Attempt, committed_at_once
from journal.text import without_surrogates

if TYPE_CHECKING:
    from journal.derive.workers import Workers
    from journal.ingest.healing import Healer


class IngestOptions(NamedTuple):
    """See `pipeline.ingest`."""

    sources: list[Source]
    are_named: bool  # by the caller, and not by the config
    rebuild: bool
    background: bool
    retry: bool
    allow_missing: bool
    progress: Progress

    @property
    def paths(self) -> list[Path]:
        return [source.path for source in self.sources]


class IngestPass:
    def __init__(
        self, db: sqlite3.Connection, config: Config, options: IngestOptions, stack: ExitStack
    ) -> None:
        self._db = db
        self._config = config
        self._options = options
        self._stack = stack
        self._requests = YieldRequests(config.db)
        self._workers: Workers | None = None
        self._unreadable: set[str] = set()
        self._families = {source.family_id for source in options.sources if source.family_id}
        self._machine_id = machines.this_machine(db, config.machine)
        self.files_seen = 0
        self.counts: Counter[str] = Counter()
        self.updated: set[str] = set()
        self.is_done = True
        self.is_blocked = False  # damage kept some file out of the archive

    def run(self) -> None:
        db, options = self._db, self._options
        if not (options.allow_missing or options.rebuild):
            read_before = known_sources.paths(db, self._machine_id)
            sources.require(options.sources, read_before, every=options.are_named)
        patterns = json.dumps(self._config.exclude)
        if journal_state.get(db, StateKey.EXCLUDE_PATTERNS) != patterns:
            sightings.reconsider_excluded(db, self._machine_id)
            journal_state.put(db, StateKey.EXCLUDE_PATTERNS, patterns)

        self._archive_sources()
        if not options.background and reader_versions.is_upgrading(db):
            from journal.ingest import set_aside

            set_aside.join_originals(db, self._config, self._machine_id)
        if options.rebuild:
            self._begin_rebuild()
        elif not options.background:
            self._verify_if_due()
        self._derive(options.retry)
        for source in {source.attachment_folders: source for source in options.sources}.values():
            if self.is_done and (changed := attachments.changed(db, self._machine_id, source)):
                self._archive(changed)
                attachments.erase_forgotten_pastes(db, changed)
                self._derive(retry=False)
        self._clear_readable_again()

    def _archive_sources(self) -> None:
        """The scan holds every changed unit, so it is let go before deriving needs the memory."""
        scan = self._scan()
        units = scan.changed
        if scan.new_bytes >= deriving.BIG_JOB_BYTES:
            self._workers = deriving.start_workers(self._config, self._stack)
            if not self._options.background:
                self._note_filling()
                units = self._begin_with_newest(units)
        self._archive(units)
        self._archive_histories()
        # The bytes are safe from here on. No fault in a derived table could keep them out.
        self._record_gone(scan)

    def _note_filling(self) -> None:
        with committed_at_once(self._db):
            filling.begin(self._db, self._options.paths, are_named=self._options.are_named)

    def _begin_with_newest(self, units: list[Unit]) -> list[Unit]:
        """In an empty journal, archive the newest sessions and get them under way.

        Return the units that are left.
        """
        from journal.ingest import newest_first
        from journal.store import archive

        db, workers = self._db, self._workers
        # A family is excluded as a whole, which only a look at every file can settle.
        if not workers or self._config.exclude or not archive.is_empty(db):
            return units
        newest, others = newest_first.split(units)
        self._archive(newest)
        self._archive_histories()
        # Whatever fails here is tried again, and reported, once everything is archived.
        with Attempt(db):
            if sum(unit.size for unit in others) < newest_first.LONG_WAIT_BYTES:
                deriving.parse_ahead(db, workers)
            else:
                self.updated |= deriving.derive_early(
                    db, self._config, self._machine_id, workers, self._options.progress
                )
        return others

    def _scan(self) -> Scan:
        db, machine_id = self._db, self._machine_id
        present = [source for source in self._options.sources if sources.exists(source)]
        signatures: dict[str, str] = {}
        for source in self._options.sources:
            # Where a source has gone, nothing is left to say which agent's it was.
            agent = source.agent if source in present else None
            for prefix in sources.prefixes(source):
                signatures |= sightings.signatures(db, machine_id, prefix, agent)
        scan = Scan(signatures, partial(sightings.signatures_by_session, db, machine_id))
        for source in self._options.sources:
            path = without_surrogates(str(source.path))
            scan.add(source)
            if source in present and not self._options.background:
                known_sources.add(db, machine_id, path, is_default=sources.is_default(source))
                problems.clear(db, ProblemKind.MISSING_SOURCE, path)
            elif source not in present and not (present and self._is_unused_yet(source)):
                message = f"The source {path} is missing. What was read from it is kept."
                problems.add(db, ProblemKind.MISSING_SOURCE, path, message)
        for path, reason in scan.unreadable.items():
            problems.add_unreadable(db, path, reason)
        self._unreadable |= scan.unreadable.keys()
        self._report_foreign(scan.foreign)
        self.files_seen = scan.units_found
        return scan

    def _report_foreign(self, folders: dict[str, str]) -> None:
        db, reported = self._db, problems.subjects(self._db, ProblemKind.OTHER_AGENT)
        if not (folders or reported):
            return
        read = known_sources.paths(db, self._machine_id)
        for folder in folders.keys() | reported:
            if is_gone(folder) or any(paths.below(one, folder) is not None for one in read):
                problems.clear(db, ProblemKind.OTHER_AGENT, folder)
            elif folder in folders:
                message = (
                    f"{folder} is {folders[folder]}'s, and is read only when it is named: "
                    "give it to `journal ingest` or `journal sources add`."
                )
                problems.add(db, ProblemKind.OTHER_AGENT, folder, message)

    def _is_unused_yet(self, source: Source) -> bool:
        """An agent makes its folder of sessions only when it has the first."""
        is_new_account = bool(source.history_file) and os.path.isdir(source.config_folder or "")
        read_before = known_sources.paths(self._db, self._machine_id)
        return (is_new_account or sources.is_default(source)) and str(
            source.path
        ) not in read_before

    def _archive(self, units: list[Unit]) -> None:
        if not units:
            return
        from journal.ingest.archiving import Archiver
        from journal.ingest.exclusion import Exclusions
        from journal.store.archive_writer import compressing_threads

        archiver = Archiver(self._db, Exclusions(self._db, self._config.exclude), self._machine_id)
        with ExitStack() as stack:
            threads = stack.enter_context(compressing_threads()) if self._workers else None
            archiver.run(units, self._options.progress, threads)
        self.counts += archiver.counts
        self._families |= archiver.families
        self._unreadable |= archiver.unreadable
        self.is_blocked |= archiver.is_blocked

    def _archive_histories(self) -> None:
        for source in filter(sources.has_history, self._options.sources):
            self._archive_history(source)

    def _archive_history(self, source: Source) -> None:
        db, path = self._db, str(source.history_file)
        stored_path = without_surrogates(path)
        before = known_sources.history_bookmark(db, self._machine_id, stored_path)
        with suppress(OSError):
            if before.signature == disk.signature(os.stat(path)):
                return
        from journal.ingest import prompt_history
        from journal.ingest.exclusion import Exclusions

        exclusions, agent = Exclusions(db, self._config.exclude), registry.get(source.agent)
        error = prompt_history.archive_new_lines(db, exclusions, self._machine_id, agent, path)
        if error and sqlite_errors.is_damage(error):
            self.is_blocked = True
            problems.add_damaged_database(db, f"{stored_path} cannot all be added to it")
        elif error:
            self._unreadable.add(stored_path)
            problems.add_unreadable(db, stored_path, sqlite_errors.reason(error))

    def _record_gone(self, scan: Scan) -> None:
        db, machine_id = self._db, self._machine_id
        gone = [(machine_id, unit) for unit in scan.gone()]
        if not self._options.background:
            # These lie in a folder that has moved, or were seen under this machine's former name.
            scanned = [p for source in self._options.sources for p in sources.prefixes(source)]
            for machine in (machine_id, *machines.former_ids(db, machine_id)):
                outside = sightings.transcripts_outside(
                    db, machine, scanned if machine == machine_id else ()
                )
                gone += [(machine, SeenUnit(path)) for path in outside if is_gone(path)]
        for machine, unit in gone:
            staleness.on_observations_changed(db, sightings.record_gone(db, machine, unit))

    def _clear_readable_again(self) -> None:
        looked_at = tuple(
            without_surrogates(str(source.config_folder if source.history_file else source.path))
            for source in self._options.sources
        )
        for path in problems.subjects(self._db, ProblemKind.UNREADABLE) - self._unreadable:
            if path.startswith(looked_at):
                problems.clear(self._db, ProblemKind.UNREADABLE, path)

    def _healer(self) -> "Healer":
        from journal.ingest.healing import Healer

        return Healer(self._db, self._config, self._machine_id)

    def _begin_rebuild(self) -> None:
        from journal.store import archive, orphans

        orphans.adopt_or_delete(self._db)
        self._healer().check(archive.everything(self._db))
        staleness.on_rebuild(self._db)

    def _verify_if_due(self) -> None:
        """The first ingest of each day verifies some of the archive."""
        db, now = self._db, clock.now()
        last = journal_state.get(db, StateKey.LAST_INGEST) or now
        if days := (date.fromisoformat(now[:10]) - date.fromisoformat(last[:10])).days:
            staleness.on_new_day(db)
            self._healer().check_slice(max(days, 1))

    def _derive(self, retry: bool) -> None:
        which = deriving.StaleFilter(failed=retry)
        if self._options.background:
            # An upgrade is no job for a hook. The next ingest does that.
            which = deriving.CHANGED_ONLY._replace(families=self._families)
        updated, self.is_done = deriving.derive_stale(
            self._db,
            self._config,
            self._machine_id,
            which,
            workers=self._workers,
            progress=self._options.progress,
            requests=self._requests,
        )
        self.updated |= updated
