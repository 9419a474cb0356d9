"""Choosing the sessions that a large first ingest takes before the others."""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from journal.agents.common import disk
from journal.model.kinds import FileRole
from journal.model.sources import Unit

# The newest week goes first. Older sessions make it up to the least, and it is cut at the most.
LEAST_BYTES, MOST_BYTES = 32 * 2**20, 128 * 2**20
# Archiving this much takes seconds, so the newest sessions are made searchable before it.
LONG_WAIT_BYTES = 384 * 2**20
_WEEK_SECONDS = 7 * 86_400
_TAIL_BYTES = 8 * 1024
# A whole JSON string. One that is quoted inside another string ends in a backslash.
_TIME = re.compile(rb'"([0-9-]{10}T[0-9:.]{8,18}Z)"')


def split(units: list[Unit]) -> tuple[list[Unit], list[Unit]]:
    """Return the units of the newest families, and all the others."""
    newest: list[Unit] = []
    size, week_start = 0, None
    for ended, family in _latest_first(units):
        week_start = week_start or ended - _WEEK_SECONDS
        if size >= (MOST_BYTES if ended >= week_start else LEAST_BYTES):
            break
        newest += family
        size += sum(unit.size for unit in family)
    taken = {unit.session.family_id for unit in newest}
    return newest, [unit for unit in units if unit.session.family_id not in taken]


def _latest_first(units: list[Unit]) -> Iterator[tuple[float, list[Unit]]]:
    """Yield each family's units, with the time at which it ended.

    Copying a file makes it look new, so its last records decide. They are no later than the file,
    so only the files that come to the front need to be opened.
    """
    families: dict[str, list[Unit]] = defaultdict(list)
    for unit in units:
        families[unit.session.family_id].append(unit)
    queue = [
        (-max(disk.modified_in(unit.signature) for unit in family), id_, False)
        for id_, family in families.items()
    ]
    heapq.heapify(queue)
    while queue:
        age, id_, is_checked = heapq.heappop(queue)
        if is_checked:
            yield -age, families[id_]
        else:
            own = (unit for unit in families[id_] if unit.session.id == id_)
            last = max(map(_last_time, own), default=0)
            heapq.heappush(queue, (max(age, -last) if last else age, id_, True))


def _last_time(unit: Unit) -> float:
    """Return the latest time that is written near the end of a transcript, or 0.

    Nothing is archived yet, so no reader may run: a fault in it could keep every file out.
    """
    if unit.role == FileRole.TRANSCRIPT and disk.modified_in(unit.signature):
        with suppress(OSError, ValueError), disk.snapshot_of_file(unit.path) as file:
            for size in (_TAIL_BYTES, 16 * _TAIL_BYTES):
                if times := _TIME.findall(file.read(max(file.size - size, 0), size)):
                    return datetime.fromisoformat(max(times).decode()).timestamp()
    return 0
