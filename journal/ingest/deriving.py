"""Bringing the rows of stale sessions up to date with the archive."""

import sqlite3
from collections import deque
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from msgspec import structs

from journal.ingest import step
from journal.ingest.progress import Progress
from journal.ingest.settle import Settler
from journal.store import archive, derivations, problems
from journal.store.derivations import Derivation
from journal.store.problems import Problem
from journal.store.rows import RowWriter

if TYPE_CHECKING:
    from concurrent.futures import Future

    from journal.ingest.workers import Workers

# An interrupted ingest loses at most this much work.
COMMIT_BYTES = 48 * 2**20
# Small sessions go to a worker together, up to this many bytes or sessions.
_BUNDLE_BYTES, _BUNDLE_JOBS = 4 * 2**20, 200
_BUNDLES_PER_WORKER = 4
# What it costs to derive a session at all, in bytes of transcript that take as long.
_SESSION_OVERHEAD_BYTES = 16 * 1024


def backlog_bytes(db: sqlite3.Connection) -> int:
    return derivations.backlog(db, _SESSION_OVERHEAD_BYTES)


class Deriver:
    """Works inside the caller's transaction, and calls `commit` wherever stopping is safe."""

    def __init__(
        self,
        db: sqlite3.Connection,
        writer: RowWriter,
        settler: Settler,
        commit: Callable[[], None],
        progress: Progress,
    ) -> None:
        self._db = db
        self._writer = writer
        self._settler = settler
        self._commit = commit
        self._progress = progress
        self._uncommitted_bytes = 0
        self._bytes_read: dict[str, int] = {}
        self.updated: set[str] = set()

    def run(self, workers: "Workers | None" = None) -> None:
        self._progress.start("Indexing", backlog_bytes(self._db))
        self._derive(derivations.stale(self._db, with_transcript=True), workers)
        # History leaves out what transcripts hold, so it goes last, where it can see their rows.
        self._derive(derivations.stale(self._db, with_transcript=False), None)
        self._writer.index.complete_vocabulary()

    def _derive(self, session_ids: list[str], workers: "Workers | None") -> None:
        jobs = self._jobs(session_ids)
        if workers:
            self._share_out(jobs, workers)
        else:
            for job, _ in jobs:
                self._finish_here(job)
        self._settle()

    def _jobs(self, session_ids: list[str]) -> Iterator[tuple[step.Job, int]]:
        """Each job with the bytes that it has yet to read."""
        db = self._db
        for session_id in session_ids:
            files = archive.of_session(db, session_id)
            transcripts = [file for file in files if file.role == "transcript"]
            derivation = derivations.start(db, session_id)
            self._bytes_read[session_id] = derivation.bytes_read
            try:
                transcripts = step.in_reading_order(db, transcripts)
            except archive.DamagedArchiveError:
                transcripts = self._sound(transcripts)
            job = step.Job(
                session_id,
                derivation.number,
                transcripts,
                next((file for file in files if file.role == "history"), None),
                derivations.checkpoint(db, derivation.number),
                has_rows=derivation.facts is not None,
            )
            yield job, sum(file.size for file in transcripts) - derivation.bytes_read

    def _share_out(self, jobs: Iterator[tuple[step.Job, int]], workers: "Workers") -> None:
        from concurrent.futures import BrokenExecutor

        running: deque[tuple[list[step.Job], Future[bytes] | None]] = deque()

        def submit(bundle: list[step.Job]) -> None:
            try:
                running.append((bundle, workers.submit(bundle)))
            except (BrokenExecutor, OSError):
                running.append((bundle, None))

        while True:
            while len(running) < workers.count * _BUNDLES_PER_WORKER and (bundle := _bundle(jobs)):
                submit(bundle)
            if not running:
                return
            bundle, future = running.popleft()
            try:
                outcomes = workers.outcomes(future) if future else None
            except (BrokenExecutor, sqlite3.Error, archive.DamagedArchiveError):
                outcomes = None
            if outcomes is None:
                # A worker was killed, or met something that is better dealt with here.
                for job in bundle:
                    self._finish_here(job)
                continue
            for job, outcome in zip(bundle, outcomes, strict=True):
                if not outcome.is_done:
                    submit([_continued(job, outcome)])
                self._store(job, outcome)

    def _finish_here(self, job: step.Job) -> None:
        while True:
            try:
                outcome = step.take(self._db, job)
            except archive.DamagedArchiveError as error:
                sound = self._sound(job.transcripts)
                if sound and sound != job.transcripts:
                    job.transcripts = sound
                    continue
                problems.add(self._db, Problem("damaged_archive", job.session_id, 0, str(error)))
                derivations.mark_fresh(self._db, job.session_id)
                return
            self._store(job, outcome)
            if outcome.is_done:
                return
            job = _continued(job, outcome)

    def _sound(self, files: list[archive.Generation]) -> list[archive.Generation]:
        """The generations that can be read. One bad chunk must not stop every later ingest."""
        sound = []
        for file in files:
            if fault := archive.fault_in(self._db, file):
                problems.add(self._db, Problem("damaged_archive", file.session_id, 0, fault))
            else:
                sound.append(file)
        return step.in_reading_order(self._db, sound)

    def _store(self, job: step.Job, outcome: step.Outcome) -> None:
        db, session_id = self._db, job.session_id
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
            del self._bytes_read[session_id]
            done += _SESSION_OVERHEAD_BYTES
        self._progress.advance(done)
        self._uncommitted_bytes += done
        if self._uncommitted_bytes >= COMMIT_BYTES:
            self._settle()
            self._commit()

    def _settle(self) -> None:
        self._settler.settle(self._writer.flush())
        self._uncommitted_bytes = 0


def _continued(job: step.Job, outcome: step.Outcome) -> step.Job:
    return structs.replace(job, checkpoint=outcome.checkpoint, has_rows=True)


def _bundle(jobs: Iterator[tuple[step.Job, int]]) -> list[step.Job]:
    bundle, size = [], 0
    for job, unread in jobs:
        bundle.append(job)
        size += unread
        if size >= _BUNDLE_BYTES or len(bundle) == _BUNDLE_JOBS:
            break
    return bundle
