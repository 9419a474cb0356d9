"""One ingest, from start to finish.

Files are archived first and committed, then rows are derived from the archive. Whatever stops a
run, the next one finds what is left to do in the database. The costly imports wait until there is
work for them, since most runs find none.
"""

import json
import os
import sqlite3
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from journal import clock
from journal.config import Config
from journal.errors import JournalError
from journal.ingest import beside, discover, refresh
from journal.ingest.discover import Found, Scan, Source
from journal.ingest.progress import Progress
from journal.store import database, derivations, erasure, observations, problems, state
from journal.store.problems import Problem
from journal.text import without_surrogates

if TYPE_CHECKING:
    from journal.ingest.workers import Workers

# Below this, starting threads and workers takes longer than the job.
BIG_JOB_BYTES = 16 * 2**20


class Report(NamedTuple):
    files_seen: int
    files_read: int
    files_excluded: int
    bytes_read: int
    sessions_updated: int
    kept: int  # in the whole journal, as is `trivial`
    trivial: int
    seconds: float
    problems: list[Problem]  # those not reported before


def ingest(
    config: Config,
    paths: Sequence[Path] = (),
    *,
    rebuild: bool = False,
    in_passing: bool = False,
    progress: Progress | None = None,
    allow_missing: bool = False,
) -> Report:
    """Read `paths`, or else the configured sources.

    `in_passing` is for a caller that nobody is watching: it does not wait for the lock, and leaves
    problems for a later run to report.
    """
    started = time.monotonic()
    sources = [discover.resolve(path) for path in dict.fromkeys(paths or config.sources)]
    is_strict = not (allow_missing or rebuild)
    if not os.path.exists(config.db) and not allow_missing:
        _require_sources(sources, set(), every=bool(paths))
    with database.writing(config.db, create=True, wait=not in_passing) as db, ExitStack() as stack:
        with database.transaction(db):
            run = _Run(db, config, stack, progress or Progress(), in_passing)
            if is_strict:
                _require_sources(sources, observations.sources(db, run.machine_id), bool(paths))
            run.read(sources, rebuild)
            if not in_passing:
                state.put(db, state.LAST_INGEST, clock.now())
            found = [] if in_passing else problems.take_unreported(db)
            kept, trivial = derivations.count_sessions(db)
        stack.close()
        if not in_passing:
            erasure.scrub(db)
    return Report(
        *(run.files_seen, run.files_read, run.files_excluded, run.bytes_read, len(run.updated)),
        *(kept, trivial, time.monotonic() - started, found),
    )


def _require_sources(sources: list[Source], read_before: set[str], every: bool) -> None:
    """A source that was never there is a mistake. One that has gone is only a problem to report."""
    missing = [s for s in sources if not s.exists() and str(s.path) not in read_before]
    if missing and (every or len(missing) == len(sources)):
        raise JournalError(
            f"There are no transcripts at {missing[0].path}: it does not exist. "
            "Name another place with `journal ingest PATH`."
        )


class _Run:
    def __init__(
        self,
        db: sqlite3.Connection,
        config: Config,
        stack: ExitStack,
        progress: Progress,
        in_passing: bool,
    ) -> None:
        self._db = db
        self._config = config
        self._stack = stack
        self._progress = progress
        self._in_passing = in_passing
        self._workers: Workers | None = None
        self._unreadable: set[str] = set()
        self.machine_id = observations.this_machine(db, config.machine)
        self.files_seen = self.files_read = self.files_excluded = self.bytes_read = 0
        self.updated: set[str] = set()

    def read(self, sources: list[Source], rebuild: bool) -> None:
        db = self._db
        patterns = json.dumps(self._config.exclude)
        if state.get(db, state.EXCLUDE) != patterns:
            observations.reconsider_excluded(db, self.machine_id)
            state.put(db, state.EXCLUDE, patterns)
        scan = self._scan(sources)
        if scan.unseen:
            derivations.mark_stale(db, observations.mark_gone(db, self.machine_id, scan.unseen))
        rebuild = rebuild or (refresh.is_outdated(db) and not self._in_passing)
        unread = sum(file.unread for file in scan.changed)
        if unread + derivations.backlog(db, everything=rebuild) >= BIG_JOB_BYTES:
            self._start_workers()
        self._archive(scan.changed)
        for path in filter(None, {source.history_file for source in sources}):
            self._read_history(path)
        self._refresh(rebuild)
        for folder in filter(None, {source.config_folder for source in sources}):
            if changed := beside.changed_files(db, self.machine_id, folder):
                self._archive(changed)
                self._refresh(False)
        roots = tuple(
            without_surrogates(str(s.config_folder if s.is_whole else s.path)) for s in sources
        )
        problems.resolve(
            db, "unreadable", lambda p: p.startswith(roots) and p not in self._unreadable
        )

    def _scan(self, sources: list[Source]) -> Scan:
        db = self._db
        known: dict[str, str] = {}
        for source in sources:
            for prefix in source.prefixes():
                known |= observations.signatures(db, self.machine_id, without_surrogates(prefix))
        scan = Scan(known)
        for source in sources:
            path = without_surrogates(str(source.path))
            scan.source(source.path)
            if not source.exists():
                message = f"The source {path} is missing. What was read from it is kept."
                problems.add(db, Problem("missing_source", path, 0, message))
            elif not self._in_passing:
                observations.add_source(db, self.machine_id, path)
                problems.resolve(db, "missing_source", path.__eq__)
        for path, reason in scan.unreadable.items():
            problems.add_unreadable(db, path, reason)
        self._unreadable |= scan.unreadable.keys()
        self.files_seen = scan.files_seen
        return scan

    def _start_workers(self) -> None:
        from journal.ingest import workers

        self._workers = workers.start(self._config.db)
        if self._workers:
            self._stack.callback(self._workers.close)

    def _archive(self, files: list[Found]) -> None:
        if not files:
            return
        from journal.ingest.archiving import FileArchiver
        from journal.ingest.exclusion import Gate
        from journal.store import archiver

        with ExitStack() as stack:
            threads = stack.enter_context(archiver.compressing_threads()) if self._workers else None
            gate = Gate(self._db, self._config.exclude)
            job = FileArchiver(
                self._db, archiver.Archiver(self._db, threads), gate, self.machine_id
            )
            job.run(files, self._progress)
        self.files_read += job.files_read
        self.files_excluded += job.files_excluded
        self.bytes_read += job.bytes_read
        self._unreadable |= job.unreadable

    def _read_history(self, path: Path) -> None:
        db, name = self._db, without_surrogates(str(path))
        try:
            before = observations.history_bookmark(db, self.machine_id, name)
            if before.signature != discover.signature(os.stat(path)):
                from journal.ingest.exclusion import Gate
                from journal.ingest.history import HistoryArchiver

                HistoryArchiver(db, Gate(db, self._config.exclude), self.machine_id, path).run()
        except OSError as error:
            self._unreadable.add(name)
            problems.add_unreadable(db, name, error.strerror or str(error))

    def _refresh(self, rebuild: bool) -> None:
        if self._in_passing and refresh.is_outdated(self._db):
            # A rebuild is no job for a hook. The bytes are archived, and the next ingest does it.
            return
        if self.files_read or rebuild or self._workers:
            # The bytes are safe from here on, and workers can see them.
            database.commit_so_far(self._db)
        self.updated |= refresh.run(
            self._db,
            self._config,
            self.machine_id,
            rebuild=rebuild,
            workers=self._workers,
            progress=self._progress,
        )
