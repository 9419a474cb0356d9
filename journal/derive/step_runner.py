"""Running the parse steps of a group of stale sessions, and storing their results.

A session that is parsed again from its start loses its old rows in the same transaction that gives
it all of the new ones. So readers, and whoever comes after a crash, find one or the other.
"""

import sqlite3
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import structs

from journal.config import Config
from journal.derive import parse_step
from journal.derive.finalizer import Finalizer
from journal.derive.step_types import Job, StepResult
from journal.model.kinds import FileRole, ProblemKind
from journal.progress import Progress
from journal.store import (
    archive,
    derivations,
    problems,
    session_refs,
    sqlite_errors,
    staleness,
    transactions,
)
from journal.store.row_writer import RowWriter
from journal.store.staleness import StaleSession
from journal.store.transactions import Attempt

if TYPE_CHECKING:
    from concurrent.futures import Future

    from journal.derive.workers import Workers

# What it costs to derive a session at all, in bytes of transcript that take as long.
SESSION_OVERHEAD_BYTES = 16 * 1024
# Small sessions go to a worker together, up to this many bytes or sessions.
_BUNDLE_BYTES, _BUNDLE_JOBS = 4 * 2**20, 200
_BUNDLES_PER_WORKER = 4

# Work that yields wherever a commit is safe, with the bytes derived since it last did.
_SafePoints = Iterator[int]


class StepRunner:
    """Use one for one `run`."""

    def __init__(
        self, db: sqlite3.Connection, config: Config, machine_id: str, progress: Progress
    ) -> None:
        self._db = db
        self._writer = RowWriter(db)
        self._finalizer = Finalizer(db, self._writer.index, config, machine_id)
        self._progress = progress
        self._incomplete = {(file.session_id, file.role) for file in archive.incomplete(db)}
        self._bytes_read: dict[str, int] = {}
        self.uncommitted: set[str] = set()
        self.updated: set[str] = set()
        # Each session whose step failed, with why, if known. Its earlier steps' rows stay.
        self.failed: dict[str, Exception | None] = {}

    def run(
        self,
        group: list[StaleSession],
        workers: "Workers | None" = None,
        should_stop: Callable[[], bool] = lambda: False,
    ) -> Exception | None:
        """Derive them. If that fails, return why: the work on `uncommitted` is then undone."""
        # A rebuild goes by what the disk said before.
        self._finalizer.directories.retries_unknown = any(one.is_changed for one in group)
        jobs = map(self._job, group)
        if workers:
            work = self._run_with_workers(jobs, workers, should_stop)
        else:
            work = self._run_here(jobs, should_stop)
        is_done = False
        while not is_done:
            with Attempt(self._db, transactions.DERIVE_COMMIT_BYTES) as attempt:
                for size in work:
                    attempt.add_work(size)
                    if attempt.is_full:
                        break
                else:
                    is_done = True
                self._finalizer.finalize(self._writer.flush())
            if attempt.error:
                return attempt.error
            self.uncommitted.clear()
        return None

    def _job(self, stale: StaleSession) -> Job:
        db, session_id = self._db, stale.session_id
        self.uncommitted.add(session_id)
        session = session_refs.get(db, session_id)
        derivation = derivations.find_or_create(db, session)
        self._bytes_read[session_id] = 0 if stale.is_outdated else derivation.bytes_read
        roles = (FileRole.TRANSCRIPT, FileRole.HISTORY)
        transcripts, history = (
            archive.undamaged(archive.of_role(db, session_id, r)) for r in roles
        )
        has_lost_bytes = any((session_id, role) in self._incomplete for role in roles)
        return Job(
            session=session,
            number=derivation.number,
            transcripts=transcripts,
            history=history,
            checkpoint=None if stale.is_outdated else derivations.checkpoint(db, derivation.number),
            has_rows=derivation.facts is not None,
            may_lack_records=has_lost_bytes or (derivation.bytes_read > 0 and not transcripts),
            lacks_side_file=(session.family_id, FileRole.SIDE) in self._incomplete
            or (not transcripts and (session_id, FileRole.PASTE) in self._incomplete),
        )

    def _run_here(self, jobs: Iterator[Job], should_stop: Callable[[], bool]) -> _SafePoints:
        for job in jobs:
            yield from self._finish(job)
            if should_stop():
                return

    def _run_with_workers(
        self, jobs: Iterator[Job], workers: "Workers", should_stop: Callable[[], bool]
    ) -> _SafePoints:
        running: deque[tuple[list[Job], Future[bytes]]] = deque()
        refused: deque[Job] = deque()

        def submit(bundle: list[Job]) -> None:
            if future := workers.submit(bundle):
                running.append((bundle, future))
            else:
                refused.extend(bundle)

        while True:
            while not refused and len(running) < workers.count * _BUNDLES_PER_WORKER:
                if not (bundle := self._next_bundle(jobs)):
                    break
                submit(bundle)
            if refused:
                yield from self._finish(refused.popleft())
                if should_stop():
                    return
                continue
            if not running:
                return
            bundle, future = running.popleft()
            results: list[StepResult | None] = [None] * len(bundle)
            # The worker may have been killed for its memory, with any of these in hand.
            with suppress(Exception):
                results = workers.results(future)
            for job, result in zip(bundle, results, strict=True):
                if result is None:
                    self.failed[job.session.id] = None
                elif result.is_last or result.batch.replaces_all:
                    yield from self._finish(job, result)
                    if should_stop():
                        return
                else:
                    submit([_next_job(job, result)])
                    yield self._store(job, result)

    def _next_bundle(self, jobs: Iterator[Job]) -> list[Job]:
        bundle, size = [], 0
        for job in jobs:
            bundle.append(job)
            size += sum(file.size for file in job.transcripts) - self._bytes_read[job.session.id]
            if size >= _BUNDLE_BYTES or len(bundle) == _BUNDLE_JOBS:
                break
        return bundle

    def _finish(self, job: Job, result: StepResult | None = None) -> _SafePoints:
        """Run a job's remaining steps in this process. A worker may have given the first result."""
        is_replacing, size = False, 0
        while True:
            try:
                result = result or parse_step.run(self._db, job)
            except Exception as error:
                # Only a rollback brings back the rows that an earlier step took away.
                if is_replacing or sqlite_errors.is_fatal(error):
                    raise
                self.failed[job.session.id] = error.with_traceback(None)
                return
            is_replacing |= result.batch.replaces_all
            size += self._store(job, result)
            if result.is_last or not is_replacing:
                yield size
                size = 0
            if result.is_last:
                return
            job, result = _next_job(job, result), None

    def _store(self, job: Job, result: StepResult) -> int:
        """Return how much work the step was, in bytes."""
        db, session_id = self._db, job.session.id
        self.uncommitted.add(session_id)
        self._writer.write(result.batch)
        derivations.save(db, job.number, result.bytes_read, result.facts, result.checkpoint)
        problems.add_from_batch(db, result.batch)
        staleness.on_step_stored(db, session_id, is_last=result.is_last)
        size = max(result.bytes_read - self._bytes_read[session_id], 0)
        self._bytes_read[session_id] = result.bytes_read
        if size or result.batch.messages:
            self.updated.add(session_id)
        if result.is_last:
            problems.clear(db, ProblemKind.FAILED_SESSION, session_id)
            size += SESSION_OVERHEAD_BYTES
        self._progress.advance(size)
        return size


def _next_job(job: Job, result: StepResult) -> Job:
    return structs.replace(job, checkpoint=result.checkpoint, has_rows=True)
