"""Bringing the derived tables in line with the archive, the observations and the config."""

import json
import sqlite3
from collections.abc import Collection
from contextlib import ExitStack
from typing import TYPE_CHECKING, NamedTuple

from journal.agents.claude_code import layout
from journal.config import Config
from journal.derive.triviality import Thresholds
from journal.model.version import PARSER_VERSION
from journal.progress import Progress
from journal.store import database, derivations, journal_state, lock
from journal.store.derivations import Stale

if TYPE_CHECKING:
    from journal.derive.workers import Workers

# Below this, starting threads and workers takes longer than the job.
BIG_JOB_BYTES = 16 * 2**20


class Scope(NamedTuple):
    """Which stale sessions to derive, besides those that become stale on the way."""

    outdated: bool = True
    failed: bool = True
    families: Collection[str] | None = None

    def includes(self, one: Stale) -> bool:
        if self.families is not None and layout.family_of(one.session_id) not in self.families:
            return False
        return bool(one.is_changed) or (self.failed if one.failures else self.outdated)


CHANGED_ONLY = Scope(outdated=False, failed=False)


class Refreshed(NamedTuple):
    updated: set[str]  # the sessions that gained rows
    is_done: bool  # false if it stopped for another process to have a turn


def begin_rebuild(db: sqlite3.Connection) -> None:
    derivations.mark_all_outdated(db)
    journal_state.put(db, journal_state.PARSER, str(PARSER_VERSION))
    journal_state.put(db, journal_state.REINDEX_OWED)


def run(
    db: sqlite3.Connection,
    config: Config,
    machine_id: str,
    scope: Scope,
    *,
    force: bool = False,
    workers: "Workers | None" = None,
    progress: Progress | None = None,
    turn: lock.Turn | None = None,
) -> Refreshed:
    """The caller has a transaction open, which this commits on the way.

    `force` looks for the summaries of forgotten sessions even if nothing is stale.
    """
    _note_what_changed(db, config)
    stale = derivations.stale(db)
    wanted = [one for one in stale if scope.includes(one)]
    owed = [
        journal_state.VOCABULARY_OWED,
        *([journal_state.REINDEX_OWED, journal_state.SCRUB_OWED] if scope.outdated else []),
    ]
    if not (force or wanted or any(journal_state.get(db, key) for key in owed)):
        return Refreshed(set(), True)

    from journal.derive.scheduler import Scheduler
    from journal.ingest import forgotten_summaries
    from journal.ingest.healing import Healer
    from journal.store.search_index import SearchIndex

    left_out = set(stale) - set(wanted)
    healer = Healer(db, config, machine_id)
    healer.mend({one.session_id for one in wanted})
    unread = derivations.backlog(db, wanted)
    scheduler = Scheduler(
        db, config, machine_id, progress or Progress(), lambda s: s not in left_out
    )
    with ExitStack() as stack:
        if workers is None and sum(unread.values()) >= BIG_JOB_BYTES:
            workers = start_workers(config, stack)
        if not scheduler.run(unread, workers, turn):
            return Refreshed(scheduler.updated, False)
    if forgotten_summaries.erase_forgotten(db, healer):
        scheduler.run({}, None, None)
    index = SearchIndex(db)
    if scope.outdated and journal_state.get(db, journal_state.REINDEX_OWED):
        # Replacing every row leaves the indexes with each entry, its deletion and its successor.
        index.purge()
        journal_state.drop(db, journal_state.REINDEX_OWED)
    index.complete_vocabulary()
    database.commit_so_far(db)
    return Refreshed(scheduler.updated, True)


def start_workers(config: Config, stack: ExitStack) -> "Workers | None":
    from journal.derive import workers

    if started := workers.start(config.db):
        stack.callback(started.close)
    return started


def _note_what_changed(db: sqlite3.Connection, config: Config) -> None:
    if journal_state.has_older_reader(db):
        begin_rebuild(db)
    elif journal_state.get(db, journal_state.PARSER) is None:
        journal_state.put(db, journal_state.PARSER, str(PARSER_VERSION))
    settings = json.dumps([config.aliases, Thresholds.of(config), config.machine], sort_keys=True)
    if journal_state.get(db, journal_state.FILING) != settings:
        derivations.mark_stale(db, derivations.session_ids(db))
        journal_state.put(db, journal_state.FILING, settings)
