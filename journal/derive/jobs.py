"""Making the parse jobs for stale sessions, and handing them to the workers in bundles."""

import sqlite3
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

from journal.derive.step_types import Job
from journal.model.kinds import FileRole
from journal.store import archive, derivations, session_refs
from journal.store.archive import Generation
from journal.store.staleness import StaleSession

if TYPE_CHECKING:
    from journal.derive.workers import Submitted, Workers

# Small sessions go to a worker together, up to this many bytes or sessions.
_BUNDLE_BYTES, _BUNDLE_JOBS = 4 * 2**20, 200


class Jobs:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._incomplete = {(file.session_id, file.role) for file in archive.incomplete(db)}
        self.bytes_read: dict[str, int] = {}  # of each session that has a job

    def first(self, stale: StaleSession) -> Job:
        db, session_id = self._db, stale.session_id
        session = session_refs.get(db, session_id)
        derivation = derivations.find_or_create(db, session)
        self.bytes_read[session_id] = 0 if stale.is_outdated else derivation.bytes_read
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

    def bundles(self, jobs: Iterator[Job]) -> Iterator[list[Job]]:
        bundle, size = [], 0
        for job in jobs:
            bundle.append(job)
            size += sum(file.size for file in job.transcripts) - self.bytes_read[job.session.id]
            if size >= _BUNDLE_BYTES or len(bundle) == _BUNDLE_JOBS:
                yield bundle
                bundle, size = [], 0
        if bundle:
            yield bundle

    def start_ahead(self, stale: Iterable[StaleSession], workers: "Workers") -> None:
        """Have the workers parse some sessions while others are still being archived."""
        for bundle in islice(self.bundles(map(self.first, stale)), workers.capacity):
            if submitted := workers.submit(bundle):
                workers.ahead.append((submitted, self._side_files(bundle)))

    def take_ahead(self, waiting: dict[str, StaleSession], workers: "Workers") -> list["Submitted"]:
        """Return the bundles that were started ahead, and take their sessions out of `waiting`.

        A bundle is dropped if anything that it reads has been archived since.
        """
        taken = []
        for submitted, side_files in workers.ahead:
            ids = [job.session.id for job in submitted.jobs]
            jobs = [self.first(waiting[id_]) for id_ in ids if id_ in waiting]
            if jobs == submitted.jobs and self._side_files(jobs) == side_files:
                taken.append(submitted)
                for id_ in ids:
                    del waiting[id_]
        workers.ahead.clear()
        return taken

    def _side_files(self, jobs: list[Job]) -> list[Generation]:
        families = sorted({job.session.family_id for job in jobs})
        return [file for id_ in families for file in archive.of_role(self._db, id_, FileRole.SIDE)]
