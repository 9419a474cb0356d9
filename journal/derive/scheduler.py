"""Which stale sessions are derived first, and keeping one that fails from stopping the others.

Sessions share transactions, since that is quick. When one of those fails, each session that was in
it gets a transaction of its own at the end, which shows whose fault it was.
"""

import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Collection
from enum import IntEnum
from functools import partial
from typing import TYPE_CHECKING

from journal.config import Config
from journal.derive.step_runner import SESSION_OVERHEAD_BYTES, StepRunner
from journal.model.kinds import ProblemKind
from journal.progress import Progress
from journal.store import archive, problems, sqlite_errors, staleness
from journal.store.archive import Generation
from journal.store.lock import YieldRequests
from journal.store.search_index import SearchIndex
from journal.store.staleness import StaleSession
from journal.store.transactions import Attempt, committed_at_once

if TYPE_CHECKING:
    from journal.derive.workers import Workers

# With no worker to die in its place, this much could get the whole process killed for its memory.
_RISKY_BYTES = 32 * 2**20
# An upgrade works this long before it yields the lock, so that it ends however often the hook runs.
_MIN_WORK_SECONDS = 0.5
# Finalizing one session can make another stale. This bounds how often one run derives a session.
_MAX_ROUNDS = 6


class _Priority(IntEnum):
    """The prompt history leaves out what transcripts hold, so it comes after them."""

    CHANGED = 0
    CHANGED_HISTORY = 1
    OUTDATED = 2
    OUTDATED_HISTORY = 3
    ALONE = 4


class Scheduler:
    """`heal` checks some files, repairs what it can, and says whether it found new damage."""

    def __init__(
        self,
        db: sqlite3.Connection,
        config: Config,
        machine_id: str,
        progress: Progress,
        left_out: Collection[StaleSession],
        heal: Callable[[list[Generation]], bool],
    ) -> None:
        self._db = db
        self._new_runner = partial(StepRunner, db, config, machine_id, progress)
        self._progress = progress
        self._left_out = left_out
        self._heal = heal
        self._suspects: set[str] = set()
        self._given_up: set[str] = set()
        self._rounds: Counter[str] = Counter()
        self._has_reindexed = False
        self.updated: set[str] = set()

    def run(
        self,
        unread_bytes: dict[str, int],
        workers: "Workers | None" = None,
        requests: YieldRequests | None = None,
    ) -> bool:
        """Derive the stale sessions. Return False if it stopped early, to yield the lock."""
        overhead = SESSION_OVERHEAD_BYTES * len(unread_bytes)
        self._progress.start("Indexing", sum(unread_bytes.values()) + overhead)
        if not workers:
            self._suspects |= {id_ for id_, size in unread_bytes.items() if size > _RISKY_BYTES}
        earliest_stop = time.monotonic() + _MIN_WORK_SECONDS

        def should_stop() -> bool:
            return bool(requests and time.monotonic() > earliest_stop and requests.is_pending())

        while pending := self._pending():
            priority = min(map(self._priority, pending))
            group = [one for one in pending if self._priority(one) == priority]
            if priority == _Priority.ALONE:
                for one in group:
                    self._derive_alone(one)
            elif priority == _Priority.OUTDATED:
                self._derive_together(group, workers, should_stop)
                if should_stop():
                    return False
            else:
                self._derive_together(group, workers if priority == _Priority.CHANGED else None)
        return True

    def _pending(self) -> list[StaleSession]:
        return [
            one
            for one in staleness.stale_sessions(self._db)
            if one not in self._left_out
            and one.session_id not in self._given_up
            and self._rounds[one.session_id] < _MAX_ROUNDS
        ]

    def _priority(self, one: StaleSession) -> _Priority:
        if one.failures or one.session_id in self._suspects:
            return _Priority.ALONE
        if one.is_changed:
            return _Priority.CHANGED if one.has_transcript else _Priority.CHANGED_HISTORY
        return _Priority.OUTDATED if one.has_transcript else _Priority.OUTDATED_HISTORY

    def _derive_together(
        self,
        group: list[StaleSession],
        workers: "Workers | None",
        should_stop: Callable[[], bool] = lambda: False,
    ) -> None:
        runner = self._new_runner()
        error = runner.run(group, workers, should_stop)
        if error is None:
            self._rounds.update(one.session_id for one in group)
        elif not (runner.uncommitted or runner.failed):
            raise error
        self._suspects |= runner.uncommitted | runner.failed.keys()
        self.updated |= runner.updated - runner.uncommitted

    def _derive_alone(self, one: StaleSession) -> None:
        self._rounds[one.session_id] += 1
        # This is written beforehand, since a process that the system kills gets no last word.
        reason = "the process was stopped, perhaps for lack of memory"
        self._record_failure(one, one.failures + 1, reason)
        while error := self._try_alone(one):
            if not (sqlite_errors.is_damage(error) and self._repaired_something(one, error)):
                with committed_at_once(self._db):
                    self._give_up(one, error)
                return

    def _try_alone(self, one: StaleSession) -> Exception | None:
        runner = self._new_runner()
        error = runner.run([one])
        if error is None:
            self.updated |= runner.updated
        return runner.failed.get(one.session_id) or error

    def _repaired_something(self, one: StaleSession, error: Exception) -> bool:
        with Attempt(self._db) as attempt:
            if sqlite_errors.is_index_damage(error) and not self._has_reindexed:
                self._has_reindexed = is_repaired = True
                SearchIndex(self._db).rebuild()
            else:
                is_repaired = self._heal(archive.of_family(self._db, one.family_id))
        return attempt.error is None and is_repaired

    def _give_up(self, one: StaleSession, error: Exception) -> None:
        db, session_id = self._db, one.session_id
        self._given_up.add(session_id)
        if sqlite_errors.is_damage(error):
            staleness.on_failure(db, session_id, one.failures + 1)
            problems.clear(db, ProblemKind.FAILED_SESSION, session_id)
            problems.add_damaged_database(db, f"session {session_id} is archived but not indexed")
        else:
            # The next run may have more memory, so that failure does not count towards a pause.
            failures = 1 if isinstance(error, MemoryError) else one.failures + 1
            self._record_failure(one, failures, sqlite_errors.reason(error))

    def _record_failure(self, one: StaleSession, failures: int, reason: str) -> None:
        db, session_id = self._db, one.session_id
        message = (
            f"Cannot index {problems.source_of(db, session_id)}: {reason}. "
            "It is archived, and will be tried again."
        )
        staleness.on_failure(db, session_id, failures)
        problems.add(db, ProblemKind.FAILED_SESSION, session_id, message)
