"""One ingest, from start to finish.

Files are archived first and committed, then rows are derived from the archive. Whatever stops a
run, the next one finds what is left to do in the database. The costly imports wait until there is
work for them, since most runs find none.
"""

import json
import os
import sqlite3
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from journal import clock
from journal.agents.claude_code import layout, plans_and_tasks
from journal.config import Config
from journal.errors import DamageError, JournalError
from journal.ingest import deriving, scan
from journal.ingest.scan import Found, Scan, Source, is_gone
from journal.progress import Progress
from journal.store import (
    database,
    derivations,
    erasure,
    journal_state,
    lock,
    observations,
    problems,
    sqlite_errors,
)
from journal.store.problems import Problem
from journal.text import without_surrogates

if TYPE_CHECKING:
    from journal.derive.workers import Workers
    from journal.ingest.healing import Healer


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


class _Request(NamedTuple):
    sources: list[Source]
    are_named: bool  # by the caller, and not by the config
    rebuild: bool
    background: bool
    retry: bool
    allow_missing: bool
    progress: Progress


def ingest(
    config: Config,
    paths: Sequence[Path] = (),
    *,
    rebuild: bool = False,
    background: bool = False,
    retry: bool = True,
    progress: Progress | None = None,
    allow_missing: bool = False,
) -> Report:
    """Read `paths`, or else the configured sources.

    `background` is for a caller that nobody is watching: it does not wait for the lock, indexes
    only the sessions that it reads, and leaves problems for a later run to report. Without `retry`,
    sessions that failed before are left alone unless they have changed.
    """
    sources = [scan.resolve(path) for path in dict.fromkeys(paths or config.sources)]
    if not os.path.exists(config.db) and not allow_missing:
        _require_sources(sources, set(), every=bool(paths))
    request = _Request(
        sources, bool(paths), rebuild, background, retry, allow_missing, progress or Progress()
    )
    try:
        report, is_blocked = _ingest(config, request)
    except DamageError as error:
        from journal.store.recovery import salvage

        if not salvage.was_journal(config.db):
            raise
        raise DamageError(f"{error}\n{_rescue(config, request)}") from error
    if is_blocked:
        outcome = _rescue(config, request)
        report.problems[:] = [
            one._replace(message=f"{one.message} {outcome}")
            if one.kind == "damaged_database"
            else one
            for one in report.problems
        ]
    return report


def _rescue(config: Config, request: _Request) -> str:
    """Archive the sources beside a journal that is too damaged to. Returns how that went."""
    from journal.store.recovery import rescue

    try:
        spare = rescue.prepare(config.db)
        _ingest(config._replace(db=spare), request._replace(rebuild=False, allow_missing=True))
    except JournalError as error:
        return f"Until then, new transcripts are not being archived. {error}"
    return f"Until then, transcripts are archived in {spare}, which the repair takes in."


def _ingest(config: Config, request: _Request) -> tuple[Report, bool]:
    """Also returns whether damage kept any file out of the archive."""
    started = time.monotonic()
    counts: Counter[str] = Counter()
    updated: set[str] = set()
    while True:
        with database.writing(config.db, create=True, wait=not request.background) as db:
            with ExitStack() as stack, database.transaction(db):
                run = _Run(db, config, request, stack)
                run.read()
            counts += run.counts
            updated |= run.updated
            if run.is_done:
                found = [] if request.background else _finish(db)
                kept, trivial = derivations.count_sessions(db)
                break
        lock.Turn.let_in()
        request = request._replace(rebuild=False, retry=False)
    report = Report(
        files_seen=run.files_seen,
        files_read=counts["files_read"],
        files_excluded=counts["files_excluded"],
        bytes_read=counts["bytes_read"],
        sessions_updated=len(updated),
        kept=kept,
        trivial=trivial,
        seconds=time.monotonic() - started,
        problems=found,
    )
    return report, run.is_blocked


def _finish(db: sqlite3.Connection) -> list[Problem]:
    erasure.scrub_or_report(db)
    with database.transaction(db):
        journal_state.put(db, journal_state.LAST_INGEST, clock.now())
        return problems.take_unreported(db)


def _require_sources(sources: list[Source], read_before: set[str], every: bool) -> None:
    """A source that was never there is a mistake. One that has gone is only a problem to report."""
    missing = [s for s in sources if not s.exists() and str(s.path) not in read_before]
    if missing and (every or len(missing) == len(sources)):
        raise JournalError(
            f"There are no transcripts at {missing[0].path}: it does not exist. "
            "Name another place with `journal ingest PATH`."
        )


class _Run:
    """One hold of the lock. An upgrade takes several, so that the hook gets its turns."""

    def __init__(
        self, db: sqlite3.Connection, config: Config, request: _Request, stack: ExitStack
    ) -> None:
        self._db = db
        self._config = config
        self._request = request
        self._stack = stack
        self._turn = lock.Turn(config.db)
        self._workers: Workers | None = None
        self._unreadable: set[str] = set()
        self._families = {layout.family_of(source.path.stem) for source in request.sources}
        self._machine_id = observations.this_machine(db, config.machine)
        self.files_seen = 0
        self.counts: Counter[str] = Counter()
        self.updated: set[str] = set()
        self.is_done = True
        self.is_blocked = False

    def read(self) -> None:
        db, request, sources = self._db, self._request, self._request.sources
        if not (request.allow_missing or request.rebuild):
            _require_sources(sources, observations.sources(db, self._machine_id), request.are_named)
        patterns = json.dumps(self._config.exclude)
        if journal_state.get(db, journal_state.EXCLUDE) != patterns:
            observations.reconsider_excluded(db, self._machine_id)
            journal_state.put(db, journal_state.EXCLUDE, patterns)
        scan = self._scan(sources)
        if sum(file.unread for file in scan.changed) >= deriving.BIG_JOB_BYTES:
            self._workers = deriving.start_workers(self._config, self._stack)
        self._archive(scan.changed)
        for path in filter(None, {source.history_file for source in sources}):
            self._read_history(path)
        # The bytes are safe from here on. Nothing above depends on a derived table.
        self._note_gone(scan)
        if request.rebuild:
            self._begin_rebuild()
        elif not request.background:
            self._check_if_due()
        self._refresh(request.retry)
        for folder in filter(None, {source.config_folder for source in sources}):
            if self.is_done and (
                changed := plans_and_tasks.changed_files(db, self._machine_id, folder)
            ):
                self._archive(changed)
                self._refresh(retry=False)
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
                known |= observations.signatures(db, self._machine_id, without_surrogates(prefix))
        scan = Scan(known)
        for source in sources:
            path = without_surrogates(str(source.path))
            scan.source(source.path)
            if not source.exists():
                message = f"The source {path} is missing. What was read from it is kept."
                problems.add(db, Problem("missing_source", path, 0, message))
            elif not self._request.background:
                observations.add_source(db, self._machine_id, path)
                problems.resolve(db, "missing_source", path.__eq__)
        for path, reason in scan.unreadable.items():
            problems.add_unreadable(db, path, reason)
        self._unreadable |= scan.unreadable.keys()
        self.files_seen = scan.files_seen
        return scan

    def _archive(self, files: list[Found]) -> None:
        if not files:
            return
        from journal.ingest.archiving import FileArchiver
        from journal.ingest.exclusion import Gate
        from journal.store import archive_writer

        with ExitStack() as stack:
            threads = (
                stack.enter_context(archive_writer.compressing_threads()) if self._workers else None
            )
            job = FileArchiver(self._db, Gate(self._db, self._config.exclude), self._machine_id)
            job.run(files, self._request.progress, threads)
        self.counts.update(job.counts._asdict())
        self._families |= job.families
        self._unreadable |= job.unreadable
        self.is_blocked |= job.is_blocked

    def _read_history(self, path: Path) -> None:
        db, name = self._db, without_surrogates(str(path))
        before = observations.history_bookmark(db, self._machine_id, name)
        with suppress(OSError):
            if before.signature == scan.signature(os.stat(path)):
                return
        from journal.ingest import prompt_history
        from journal.ingest.exclusion import Gate

        error = prompt_history.read(db, Gate(db, self._config.exclude), self._machine_id, path)
        if error and sqlite_errors.is_damage(error):
            self.is_blocked = True
            problems.add_damaged_database(db, f"{name} cannot all be added to it")
        elif error:
            self._unreadable.add(name)
            problems.add_unreadable(db, name, sqlite_errors.reason(error))

    def _note_gone(self, scan: Scan) -> None:
        db, machine_id = self._db, self._machine_id
        gone = {machine_id: list(scan.unseen)}
        if not self._request.background:
            # These lie in a folder that has moved, or were seen under this machine's former name.
            scanned = [without_surrogates(p) for s in self._request.sources for p in s.prefixes()]
            for one in (machine_id, *observations.former_ids(db, machine_id)):
                paths = observations.transcripts_elsewhere(db, one, scanned if one in gone else ())
                gone.setdefault(one, []).extend(filter(is_gone, paths))
        for one, paths in gone.items():
            if paths:
                derivations.mark_stale(db, observations.mark_gone(db, one, paths))

    def _healer(self) -> "Healer":
        from journal.ingest.healing import Healer

        return Healer(self._db, self._config, self._machine_id)

    def _begin_rebuild(self) -> None:
        from journal.store import archive, orphans

        orphans.restore(self._db)
        self._healer().check(archive.everything(self._db))
        deriving.begin_rebuild(self._db)

    def _check_if_due(self) -> None:
        """The first ingest of each day verifies some of the archive."""
        db, now = self._db, clock.now()
        last = journal_state.get(db, journal_state.LAST_INGEST) or now
        if days := (date.fromisoformat(now[:10]) - date.fromisoformat(last[:10])).days:
            derivations.allow_one_more_try(db)
            self._healer().check_slice(max(days, 1))

    def _refresh(self, retry: bool) -> None:
        scope = deriving.Scope(failed=retry)
        if self._request.background:
            # An upgrade is no job for a hook. The next ingest does that.
            scope = deriving.CHANGED_ONLY._replace(families=self._families)
        updated, self.is_done = deriving.run(
            self._db,
            self._config,
            self._machine_id,
            scope,
            workers=self._workers,
            progress=self._request.progress,
            turn=self._turn,
        )
        self.updated |= updated
