"""One ingest, from start to finish.

Files are archived and committed first, and then rows are derived from the archive. Whatever stops
an ingest, the next one finds in the database what is left to do.
"""

import os
import sqlite3
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from journal import clock
from journal.config import Config
from journal.errors import DamageError, JournalError, ModelError
from journal.ingest import sources
from journal.ingest.single_pass import IngestOptions, IngestPass
from journal.model.kinds import ProblemKind
from journal.progress import Progress
from journal.store import database, filling, journal_state, problems, session_lookups, vectors
from journal.store.journal_state import StateKey
from journal.store.lock import YieldRequests
from journal.store.problems import Problem
from journal.store.transactions import transaction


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


def ingest(
    config: Config,
    paths: Sequence[Path] = (),
    *,
    rebuild: bool = False,
    background: bool = False,
    retry: bool = True,
    progress: Progress | None = None,
    allow_missing: bool = False,
    embed: bool = True,
) -> Report:
    """Read `paths`, or else the configured sources.

    `background` is for a caller that nobody is watching: it does not wait for the lock, derives
    only the sessions that it reads, and leaves problems and vectors for a later run. Without
    `retry`, sessions that failed before are left alone unless they have changed.
    """
    options = IngestOptions(
        sources=list(dict.fromkeys(sources.of(config, path) for path in paths or config.sources)),
        are_named=bool(paths),
        rebuild=rebuild,
        background=background,
        retry=retry,
        allow_missing=allow_missing,
        progress=progress or Progress(),
    )
    if not os.path.exists(config.db) and not allow_missing:
        sources.require(options.sources, read_before=set(), every=options.are_named)
    try:
        report, is_blocked = _run_passes(config, options)
    except DamageError as error:
        from journal.store.recovery import readable_rows

        if not readable_rows.was_journal(config.db):
            raise
        raise DamageError(f"{error}\n{_rescue(config, options)}") from error
    if is_blocked:
        outcome = _rescue(config, options)
        for index, problem in enumerate(report.problems):
            if problem.kind == ProblemKind.DAMAGED_DATABASE:
                report.problems[index] = problem._replace(message=f"{problem.message} {outcome}")
    elif embed and not background:
        report.problems.extend(_embed(config.db, options.progress))
    return report


def _embed(journal: Path, progress: Progress) -> list[Problem]:
    """Bring the vectors up to date, if search by meaning is on. Return any new problem."""
    with database.reading(journal) as db:
        if not vectors.model(db):
            return []

    from journal.semantic import embedding

    failure = None
    try:
        embedding.catch_up(journal, progress)
    except ModelError as error:
        failure = f"New sessions can be searched by words alone. {error}"
    with database.without_lock(journal) as db:
        if not (failure or problems.subjects(db, ProblemKind.NO_MODEL)):
            return []
        with transaction(db):
            if failure:
                problems.add(db, ProblemKind.NO_MODEL, "", failure)
            else:
                problems.clear(db, ProblemKind.NO_MODEL)
            return problems.take_unreported(db)


def _rescue(config: Config, options: IngestOptions) -> str:
    """Archive the sources beside a journal that is too damaged to take them. Say how that went."""
    from journal.store.recovery import rescue_journal

    try:
        path = rescue_journal.prepare(config.db)
        _run_passes(config._replace(db=path), options._replace(rebuild=False, allow_missing=True))
    except JournalError as error:
        return f"Until then, new transcripts are not being archived. {error}"
    return f"Until then, transcripts are archived in {path}, which the repair will merge."


def _run_passes(config: Config, options: IngestOptions) -> tuple[Report, bool]:
    """Return the report, and whether damage kept any file out of the archive."""
    started = time.monotonic()
    counts: Counter[str] = Counter()
    updated: set[str] = set()
    while True:
        with database.writing(config.db, create=True, wait=not options.background) as db:
            with ExitStack() as stack, transaction(db):
                this_pass = IngestPass(db, config, options, stack)
                this_pass.run()
            counts += this_pass.counts
            updated |= this_pass.updated
            if this_pass.is_done:
                new_problems = [] if options.background else _finish(db, options)
                sessions = session_lookups.count_sessions(db)
                break
        YieldRequests.wait_for_other()
        options = options._replace(rebuild=False, retry=False)
    report = Report(
        files_seen=this_pass.files_seen,
        files_read=counts["files_read"],
        files_excluded=counts["files_excluded"],
        bytes_read=counts["bytes_read"],
        sessions_updated=len(updated),
        kept=sessions.kept,
        trivial=sessions.trivial,
        seconds=time.monotonic() - started,
        problems=new_problems,
    )
    return report, this_pass.is_blocked


def _finish(db: sqlite3.Connection, options: IngestOptions) -> list[Problem]:
    if journal_state.get(db, StateKey.SCRUB_PENDING):
        from journal.store import erasure

        erasure.scrub_or_report(db)
    with transaction(db):
        journal_state.put(db, StateKey.LAST_INGEST, clock.now())
        filling.end(db, options.paths, are_named=options.are_named)
        return problems.take_unreported(db)
