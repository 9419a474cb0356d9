"""Turning a group of stale sessions into rows, and committing wherever stopping is safe.

A session that is read again from its start loses its old rows in the same transaction that gives it
all of the new ones. So readers, and whoever comes after a crash, find one or the other.
"""

import sqlite3
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import structs

from journal.agents.claude_code import layout
from journal.config import Config
from journal.derive import parse_step
from journal.derive.finalizer import Settler
from journal.progress import Progress
from journal.store import archive, database, derivations, problems, sqlite_errors
from journal.store.derivations import Derivation, Stale
from journal.store.row_writer import RowWriter

if TYPE_CHECKING:
    from concurrent.futures import Future

    from journal.derive.workers import Workers

# An interrupted ingest loses about this much work.
COMMIT_BYTES = 48 * 2**20
# What it costs to derive a session at all, in bytes of transcript that take as long.
SESSION_OVERHEAD_BYTES = 16 * 1024
# Small sessions go to a worker together, up to this many bytes or sessions.
_BUNDLE_BYTES, _BUNDLE_JOBS = 4 * 2**20, 200
_BUNDLES_PER_WORKER = 4


class Deriver:
    """Works inside the caller's transaction. If it raises, roll that back and make another."""

    def __init__(
        self, db: sqlite3.Connection, config: Config, machine_id: str, progress: Progress
    ) -> None:
        self._db = db
        self._writer = RowWriter(db)
        self._settler = Settler(db, self._writer.index, config, machine_id)
        self._progress = progress
        self._lost = {(file.session_id, file.role) for file in archive.incomplete(db)}
        self._uncommitted_bytes = 0
        self._bytes_read: dict[str, int] = {}
        self.uncommitted: set[str] = set()
        self.updated: set[str] = set()
        # Each session that could not be read, with why. Its rows are as a step left them.
        self.failed: dict[str, Exception | None] = {}

    def run(
        self,
        group: list[Stale],
        workers: "Workers | None" = None,
        should_stop: Callable[[], bool] = lambda: False,
    ) -> None:
        # A rebuild goes by what the disk said before.
        self._settler.asks_again = any(one.is_changed for one in group)
        jobs = map(self._job, group)
        for job, outcome in (
            self._from_workers(jobs, workers) if workers else ((j, None) for j in jobs)
        ):
            self._finish(job, outcome)
            if should_stop():
                break
        self._commit()

    def _job(self, stale: Stale) -> parse_step.Job:
        db, session_id = self._db, stale.session_id
        self.uncommitted.add(session_id)
        derivation = derivations.start(db, session_id)
        self._bytes_read[session_id] = 0 if stale.is_outdated else derivation.bytes_read
        transcripts, history = (
            archive.sound(archive.of_role(db, session_id, role))
            for role in ("transcript", "history")
        )
        is_lost = (session_id, "transcript") in self._lost or (session_id, "history") in self._lost
        return parse_step.Job(
            session_id,
            derivation.number,
            transcripts,
            history,
            None if stale.is_outdated else derivations.checkpoint(db, derivation.number),
            has_rows=derivation.facts is not None,
            may_lack_records=is_lost or (derivation.bytes_read > 0 and not transcripts),
            lacks_side_file=(layout.family_of(session_id), "side") in self._lost,
        )

    def _from_workers(
        self, jobs: Iterator[parse_step.Job], workers: "Workers"
    ) -> Iterator[tuple[parse_step.Job, parse_step.Outcome | None]]:
        """Each job that is left for this process to finish, with the step that a worker took."""
        running: deque[tuple[list[parse_step.Job], Future[bytes]]] = deque()
        refused: list[parse_step.Job] = []

        def submit(bundle: list[parse_step.Job]) -> None:
            if future := workers.submit(bundle):
                running.append((bundle, future))
            else:
                refused.extend(bundle)

        while True:
            while not refused and len(running) < workers.count * _BUNDLES_PER_WORKER:
                if not (bundle := self._bundle(jobs)):
                    break
                submit(bundle)
            if not (running or refused):
                return
            if refused:
                yield refused.pop(0), None
                continue
            bundle, future = running.popleft()
            outcomes: list[parse_step.Outcome | None] = [None] * len(bundle)
            # The worker may have been killed for its memory, with any of these in hand.
            with suppress(Exception):
                outcomes = workers.outcomes(future)
            for job, outcome in zip(bundle, outcomes, strict=True):
                if outcome is None:
                    self.failed[job.session_id] = None
                elif outcome.is_done or outcome.batch.replaces_all:
                    yield job, outcome
                else:
                    submit([_continued(job, outcome)])
                    self._store(job, outcome)
                    self._commit_if_due()

    def _bundle(self, jobs: Iterator[parse_step.Job]) -> list[parse_step.Job]:
        bundle, size = [], 0
        for job in jobs:
            bundle.append(job)
            size += sum(file.size for file in job.transcripts) - self._bytes_read[job.session_id]
            if size >= _BUNDLE_BYTES or len(bundle) == _BUNDLE_JOBS:
                break
        return bundle

    def _finish(self, job: parse_step.Job, outcome: parse_step.Outcome | None) -> None:
        is_replacing = False
        while True:
            try:
                outcome = outcome or parse_step.take(self._db, job)
            except Exception as error:
                # Only a rollback brings back the rows that an earlier step took away.
                if is_replacing or sqlite_errors.is_fatal(error):
                    raise
                self.failed[job.session_id] = error.with_traceback(None)
                return
            is_replacing |= outcome.batch.replaces_all
            self._store(job, outcome)
            if outcome.is_done or not is_replacing:
                self._commit_if_due()
            if outcome.is_done:
                return
            job, outcome = _continued(job, outcome), None

    def _store(self, job: parse_step.Job, outcome: parse_step.Outcome) -> None:
        db, session_id = self._db, job.session_id
        self.uncommitted.add(session_id)
        self._writer.write(outcome.batch)
        derivation = Derivation(job.number, session_id, outcome.bytes_read, outcome.facts)
        derivations.save(db, derivation, outcome.checkpoint)
        problems.add_from_batch(db, outcome.batch)
        done = max(outcome.bytes_read - self._bytes_read[session_id], 0)
        self._bytes_read[session_id] = outcome.bytes_read
        if done or outcome.batch.messages:
            self.updated.add(session_id)
        if outcome.is_done:
            derivations.mark_fresh(db, session_id)
            problems.drop(db, "failed_session", session_id)
            done += SESSION_OVERHEAD_BYTES
        else:
            derivations.mark_begun(db, session_id)
        self._progress.advance(done)
        self._uncommitted_bytes += done

    def _commit_if_due(self) -> None:
        if self._uncommitted_bytes >= COMMIT_BYTES:
            self._commit()

    def _commit(self) -> None:
        self._settler.settle(self._writer.flush())
        database.commit_so_far(self._db)
        self._uncommitted_bytes = 0
        self.uncommitted.clear()


def _continued(job: parse_step.Job, outcome: parse_step.Outcome) -> parse_step.Job:
    return structs.replace(job, checkpoint=outcome.checkpoint, has_rows=True)
