"""The second half of an ingest: heal, derive what is stale, and complete the search indexes."""

import json
import sqlite3
import time
from collections.abc import Collection
from contextlib import ExitStack
from typing import TYPE_CHECKING, NamedTuple

from journal.config import Config
from journal.derive.triviality import Thresholds
from journal.progress import Progress
from journal.store import journal_state, staleness
from journal.store.journal_state import StateKey
from journal.store.lock import YieldRequests
from journal.store.staleness import StaleSession

if TYPE_CHECKING:
    from journal.derive.workers import Workers

# Below this, starting threads and workers takes longer than the job.
BIG_JOB_BYTES = 16 * 2**20
# The longest that the newest sessions may keep the others from being archived.
EARLY_SECONDS = 15


class StaleFilter(NamedTuple):
    """Which stale sessions to derive. Those that become stale on the way always are."""

    outdated: bool = True
    failed: bool = True
    families: Collection[str] | None = None

    def includes(self, one: StaleSession) -> bool:
        if self.families is not None and one.family_id not in self.families:
            return False
        return bool(one.is_changed) or (self.failed if one.failures else self.outdated)


CHANGED_ONLY = StaleFilter(outdated=False, failed=False)


class Derived(NamedTuple):
    updated: set[str]  # the sessions that gained rows
    is_done: bool  # False if it stopped to yield the lock


def derive_stale(
    db: sqlite3.Connection,
    config: Config,
    machine_id: str,
    which: StaleFilter,
    *,
    force: bool = False,
    workers: "Workers | None" = None,
    progress: Progress | None = None,
    requests: YieldRequests | None = None,
) -> Derived:
    """With `force`, erase the summaries of forgotten sessions even if nothing is stale."""
    _notice_settings(db, config)
    stale = staleness.stale_sessions(db)
    wanted = [one for one in stale if which.includes(one)]
    pending = [StateKey.VOCABULARY_PENDING]
    if which.outdated:
        pending += [StateKey.IS_UPGRADING, StateKey.REINDEX_PENDING, StateKey.SCRUB_PENDING]
    if not (force or wanted or any(journal_state.get(db, key) for key in pending)):
        return Derived(set(), is_done=True)

    from journal.derive.scheduler import Scheduler
    from journal.ingest import forgotten_summaries
    from journal.ingest.healing import Healer
    from journal.store.search_index import SearchIndex

    healer = Healer(db, config, machine_id)
    healer.retry({one.session_id for one in wanted})
    unread = {one.session_id: staleness.unread_bytes(db, one) for one in wanted}
    left_out = set(stale) - set(wanted)
    scheduler = Scheduler(db, config, machine_id, progress or Progress(), left_out, healer.check)
    with ExitStack() as stack:
        if workers is None and sum(unread.values()) >= BIG_JOB_BYTES:
            workers = start_workers(config, stack)
        if not scheduler.run(unread, workers, requests):
            return Derived(scheduler.updated, is_done=False)
    if forgotten_summaries.erase_from_archive(db, healer):
        scheduler.run({})
    index = SearchIndex(db)
    if which.outdated:
        if journal_state.get(db, StateKey.REINDEX_PENDING):
            # A rebuild trusts nothing that was derived, the indexes included.
            index.rebuild()
        journal_state.delete(db, StateKey.REINDEX_PENDING)
        journal_state.delete(db, StateKey.IS_UPGRADING)
    index.complete_vocabulary()
    return Derived(scheduler.updated, is_done=True)


def _notice_settings(db: sqlite3.Connection, config: Config) -> None:
    settings: list[object] = [config.aliases, Thresholds.of(config), config.machine]
    # The default adds nothing, so that an upgrade does not count as a change of settings.
    settings += [] if config.fold_clones else ["clones apart"]
    staleness.on_derive_starting(db, json.dumps(settings, sort_keys=True))


def parse_ahead(db: sqlite3.Connection, workers: "Workers") -> None:
    """Keep the workers busy until `derive_stale` is called."""
    from journal.derive.jobs import Jobs

    Jobs(db).start_ahead(_with_transcripts(db), workers)


def derive_early(
    db: sqlite3.Connection, config: Config, machine_id: str, workers: "Workers", progress: Progress
) -> set[str]:
    """Derive what the workers can in a short while. Return the sessions that gained rows.

    Files are still waiting to be archived, so this process parses nothing. What fails or hangs is
    left for `derive_stale`, which reports it.
    """
    from journal.derive.step_runner import StepRunner
    from journal.store.search_index import SearchIndex

    _notice_settings(db, config)
    group = _with_transcripts(db)
    progress.start("Newest", sum(staleness.unread_bytes(db, one) for one in group))
    runner = StepRunner(db, config, machine_id, progress, time.monotonic() + EARLY_SECONDS)
    runner.run(group, workers)
    SearchIndex(db).complete_vocabulary()
    return runner.updated - runner.uncommitted


def _with_transcripts(db: sqlite3.Connection) -> list[StaleSession]:
    return [one for one in staleness.stale_sessions(db) if one.has_transcript]


def start_workers(config: Config, stack: ExitStack) -> "Workers | None":
    from journal.derive import workers

    if started := workers.start(config.db):
        stack.callback(started.close)
    return started
