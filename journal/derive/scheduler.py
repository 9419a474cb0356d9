"""Which stale sessions are derived first, and keeping one that fails from stopping the others.

Sessions share transactions, since that is quick. When one of those goes wrong, each session that
was in it gets a transaction of its own at the end, which shows whose fault it was.
"""

import sqlite3
import time
from collections import Counter
from collections.abc import Callable
from enum import IntEnum
from functools import partial
from typing import TYPE_CHECKING

from journal.agents.claude_code import layout
from journal.config import Config
from journal.derive import runner
from journal.derive.runner import Deriver
from journal.ingest.healing import Healer
from journal.progress import Progress
from journal.store import archive, database, derivations, lock, problems, sqlite_errors
from journal.store.derivations import Stale
from journal.store.problems import Problem
from journal.store.search_index import SearchIndex

if TYPE_CHECKING:
    from journal.derive.workers import Workers

# With no worker to die in its place, this much could get the whole process killed for its memory.
_RISKY_BYTES = 32 * 2**20
# An upgrade works this long between turns, so that it ends however often the hook runs.
_MIN_TURN_SECONDS = 0.5
# Settling one session can make another stale. This bounds how often one run goes round.
_MAX_ROUNDS = 6


class _Priority(IntEnum):
    """History leaves out what transcripts hold, so it comes after them."""

    CHANGED = 0
    CHANGED_HISTORY = 1
    OUTDATED = 2
    OUTDATED_HISTORY = 3
    ALONE = 4


class Scheduler:
    """Works inside the caller's transaction, and commits."""

    def __init__(
        self,
        db: sqlite3.Connection,
        config: Config,
        machine_id: str,
        progress: Progress,
        is_wanted: Callable[[Stale], bool],
    ) -> None:
        self._db = db
        self._deriver = partial(Deriver, db, config, machine_id, progress)
        self._healer = Healer(db, config, machine_id)
        self._progress = progress
        self._is_wanted = is_wanted
        self._suspects: set[str] = set()
        self._given_up: set[str] = set()
        self._rounds: Counter[str] = Counter()
        self._has_reindexed = False
        self.updated: set[str] = set()

    def run(
        self, unread: dict[str, int], workers: "Workers | None", turn: lock.Turn | None
    ) -> bool:
        """Returns False if it stopped early, to let another process have a `turn`."""
        overhead = runner.SESSION_OVERHEAD_BYTES * len(unread)
        self._progress.start("Indexing", sum(unread.values()) + overhead)
        if not workers:
            self._suspects |= {id_ for id_, size in unread.items() if size > _RISKY_BYTES}
        earliest_stop = time.monotonic() + _MIN_TURN_SECONDS

        def should_stop() -> bool:
            return turn is not None and time.monotonic() > earliest_stop and turn.is_asked_for()

        database.commit_so_far(self._db)
        while pending := self._pending():
            priority = min(map(self._priority, pending))
            group = [one for one in pending if self._priority(one) == priority]
            if priority == _Priority.ALONE:
                for one in group:
                    self._alone(one)
            elif priority == _Priority.OUTDATED:
                self._together(group, workers, should_stop)
                if should_stop():
                    return False
            else:
                self._together(group, workers if priority == _Priority.CHANGED else None)
        return True

    def _pending(self) -> list[Stale]:
        return [
            one
            for one in derivations.stale(self._db)
            if self._is_wanted(one)
            and one.session_id not in self._given_up
            and self._rounds[one.session_id] < _MAX_ROUNDS
        ]

    def _priority(self, one: Stale) -> _Priority:
        if one.failures or one.session_id in self._suspects:
            return _Priority.ALONE
        if one.is_changed:
            return _Priority.CHANGED if one.has_transcript else _Priority.CHANGED_HISTORY
        return _Priority.OUTDATED if one.has_transcript else _Priority.OUTDATED_HISTORY

    def _together(
        self,
        group: list[Stale],
        workers: "Workers | None",
        should_stop: Callable[[], bool] = lambda: False,
    ) -> None:
        deriver = self._deriver()
        try:
            deriver.run(group, workers, should_stop)
        except Exception as error:
            if not (deriver.uncommitted or deriver.failed):
                raise
            database.start_over(self._db, error)
        else:
            self._rounds.update(one.session_id for one in group)
        self._suspects |= deriver.uncommitted | deriver.failed.keys()
        self.updated |= deriver.updated - deriver.uncommitted

    def _alone(self, one: Stale) -> None:
        db, session_id = self._db, one.session_id
        self._rounds[session_id] += 1
        # Written beforehand, since a process that the system kills gets no last word.
        self._record(one, one.failures + 1, "the process was stopped, perhaps for lack of memory")
        while error := self._attempt(one):
            database.start_over(db, error)
            if not (sqlite_errors.is_damage(error) and self._mended_something(session_id, error)):
                self._give_up(one, error)
                return

    def _attempt(self, one: Stale) -> Exception | None:
        deriver = self._deriver()
        try:
            deriver.run([one])
        except Exception as error:
            if sqlite_errors.is_fatal(error):
                raise
            return deriver.failed.get(one.session_id) or error.with_traceback(None)
        self.updated |= deriver.updated
        return deriver.failed.get(one.session_id)

    def _mended_something(self, session_id: str, error: Exception) -> bool:
        db = self._db
        try:
            if sqlite_errors.is_index_damage(error) and not self._has_reindexed:
                self._has_reindexed = True
                SearchIndex(db).purge()
                database.commit_so_far(db)
                return True
            return self._healer.check(archive.of_family(db, layout.family_of(session_id)))
        except sqlite3.Error as further:
            database.start_over(db, further)
            return False

    def _give_up(self, one: Stale, error: Exception) -> None:
        db, session_id = self._db, one.session_id
        self._given_up.add(session_id)
        if sqlite_errors.is_damage(error):
            derivations.mark_failed(db, session_id, one.failures + 1)
            problems.drop(db, "failed_session", session_id)
            problems.add_damaged_database(db, f"session {session_id} is archived but not indexed")
            database.commit_so_far(db)
        else:
            # The next run may have more memory, so that failure does not count towards a pause.
            failures = 1 if isinstance(error, MemoryError) else one.failures + 1
            self._record(one, failures, sqlite_errors.reason(error))

    def _record(self, one: Stale, failures: int, reason: str) -> None:
        db, session_id = self._db, one.session_id
        message = (
            f"Cannot index {problems.source_of(db, session_id)}: {reason}. "
            "It is archived, and will be tried again."
        )
        derivations.mark_failed(db, session_id, failures)
        problems.add(db, Problem("failed_session", session_id, 0, message))
        database.commit_so_far(db)
