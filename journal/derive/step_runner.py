"""Running the parse steps of a group of stale sessions, and storing their results.

A session that is parsed again from its start loses its old rows in the same transaction that gives
it all of the new ones. So readers, and whoever comes after a crash, find one or the other.
"""

import sqlite3
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from msgspec import structs

from journal.config import Config
from journal.derive import parse_step
from journal.derive.finalizer import Finalizer
from journal.derive.jobs import Jobs
from journal.derive.step_types import Job, StepResult
from journal.model.kinds import ProblemKind
from journal.progress import Progress
from journal.store import derivations, problems, sqlite_errors, staleness, transactions
from journal.store.row_writer import RowWriter
from journal.store.staleness import StaleSession
from journal.store.transactions import Attempt

if TYPE_CHECKING:
    from journal.derive.workers import Workers

# What it costs to derive a session at all, in bytes of transcript that take as long.
SESSION_OVERHEAD_BYTES = 16 * 1024

# Work that yields wherever a commit is safe, with the bytes derived since it last did.
_SafePoints = Iterator[int]


class StepRunner:
    """Use one for one `run`.

    With a `deadline`, by the monotonic clock, only workers parse, and only until then.
    """

    def __init__(
        self,
        db: sqlite3.Connection,
        config: Config,
        machine_id: str,
        progress: Progress,
        deadline: float | None = None,
    ) -> None:
        self._db = db
        self._writer = RowWriter(db)
        self._finalizer = Finalizer(db, self._writer.index, config, machine_id)
        self._progress = progress
        self._deadline = deadline
        self._jobs = Jobs(db)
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
        if workers:
            work = self._run_with_workers(group, workers, should_stop)
        else:
            work = self._run_here(group, should_stop)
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

    def _first_jobs(self, group: Iterable[StaleSession]) -> Iterator[Job]:
        for stale in group:
            self.uncommitted.add(stale.session_id)
            yield self._jobs.first(stale)

    def _run_here(self, group: list[StaleSession], should_stop: Callable[[], bool]) -> _SafePoints:
        for job in self._first_jobs(group):
            yield from self._finish(job)
            if should_stop():
                return

    def _run_with_workers(
        self, group: list[StaleSession], workers: "Workers", should_stop: Callable[[], bool]
    ) -> _SafePoints:
        waiting = {one.session_id: one for one in group}
        running = deque(self._jobs.take_ahead(waiting, workers))
        bundles = self._jobs.bundles(self._first_jobs(waiting.values()))
        refused: deque[Job] = deque()

        def submit(bundle: list[Job]) -> None:
            if submitted := workers.submit(bundle):
                running.append(submitted)
            else:
                refused.extend(bundle)

        while self._deadline is None or (not refused and time.monotonic() < self._deadline):
            while not refused and len(running) < workers.capacity and (more := next(bundles, None)):
                submit(more)
            if refused and self._deadline is None:
                yield from self._finish(refused.popleft())
                if should_stop():
                    return
                continue
            if not running:
                return
            oldest = running.popleft()
            for job, result in zip(oldest.jobs, oldest.results(self._deadline), strict=True):
                if result is None:
                    self.failed[job.session.id] = None
                elif result.is_last or result.batch.replaces_all:
                    yield from self._finish(job, result)
                    if should_stop():
                        return
                else:
                    submit([_next_job(job, result)])
                    yield self._store(job, result)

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
        size = max(result.bytes_read - self._jobs.bytes_read[session_id], 0)
        self._jobs.bytes_read[session_id] = result.bytes_read
        if size or result.batch.messages:
            self.updated.add(session_id)
        if result.is_last:
            problems.clear(db, ProblemKind.FAILED_SESSION, session_id)
            size += SESSION_OVERHEAD_BYTES
        self._progress.advance(size)
        return size


def _next_job(job: Job, result: StepResult) -> Job:
    return structs.replace(job, checkpoint=result.checkpoint, has_rows=True)
