"""Bringing the derived tables in line with the archive, the observations and the config."""

import json
import sqlite3
from typing import TYPE_CHECKING

from journal.config import Config
from journal.ingest.progress import Progress
from journal.ingest.triviality import Thresholds
from journal.store import database, derivations, state
from journal.transcript import PARSER_VERSION

if TYPE_CHECKING:
    from journal.ingest.workers import Workers


def is_outdated(db: sqlite3.Connection) -> bool:
    """Were the rows made by a release that parses differently?"""
    return state.get(db, state.PARSER) not in (None, str(PARSER_VERSION))


def run(
    db: sqlite3.Connection,
    config: Config,
    machine_id: str,
    *,
    rebuild: bool = False,
    atomic: bool = False,
    force: bool = False,
    workers: "Workers | None" = None,
    progress: Progress | None = None,
) -> set[str]:
    """Returns the sessions that gained rows. The caller has a transaction open.

    It commits on the way unless `atomic`. A rebuild is always atomic, so that readers, and whoever
    comes after a crash, find either the old rows or the new. `force` looks for the summaries of
    forgotten sessions even if nothing is stale.
    """
    settings = json.dumps([config.aliases, Thresholds.of(config), config.machine], sort_keys=True)
    rebuild = rebuild or is_outdated(db)
    refile = derivations.session_ids(db) if state.get(db, state.FILING) != settings else set()
    is_owed = state.get(db, state.VOCABULARY_OWED)
    if not (force or rebuild or refile or is_owed or derivations.stale(db)):
        return set()

    from journal.ingest import summaries
    from journal.ingest.deriving import Deriver
    from journal.ingest.settle import Settler
    from journal.store.rows import RowWriter

    def commit() -> None:
        if not (atomic or rebuild):
            database.commit_so_far(db)

    writer = RowWriter(db)
    settler = Settler(db, writer.index, config, machine_id)
    if rebuild:
        settler.asks_again = False
        writer.clear_everything()
        derivations.mark_all_stale(db)
    else:
        settler.settle({}, refile)
    state.put(db, state.PARSER, str(PARSER_VERSION))
    state.put(db, state.FILING, settings)
    deriver = Deriver(db, writer, settler, commit, progress or Progress())
    deriver.run(workers)
    if summaries.erase_forgotten(db, writer):
        deriver.run()
    return deriver.updated
