"""Reading the generations of a rewritten transcript: in what order, and from where."""

import sqlite3
from collections.abc import Iterator
from functools import cmp_to_key

from journal.agents.claude_code import reader
from journal.agents.claude_code.reader import Bookmark
from journal.agents.common import jsonl
from journal.model.events import Record
from journal.store import archive, archive_deltas
from journal.store.archive import Generation
from journal.store.archive_chunks import CHUNK_BYTES

# This much of what two generations share is read in both. Its records are known by then, but they
# tell how far in time the second one reaches, which decides whose title stands.
_OVERLAP_BYTES = 64 * 1024


def in_reading_order(db: sqlite3.Connection, files: list[Generation]) -> list[Generation]:
    """By the times in them, so that the order they were met in makes no difference."""

    def compare(first: Generation, second: Generation) -> int:
        return -1 if comes_before(db, first, second) else 1

    return sorted(files, key=cmp_to_key(compare))


def comes_before(db: sqlite3.Connection, first: Generation, second: Generation) -> bool:
    start = _shared_lines(db, first, second, 0)
    for ours, theirs in zip(_times(db, first, start), _times(db, second, start), strict=False):
        if ours != theirs:
            return ours < theirs
    return (first.modified_at, -first.size, first.id) < (
        second.modified_at,
        -second.size,
        second.id,
    )


def start_after(db: sqlite3.Connection, earlier: Generation, file: Generation) -> Bookmark:
    """Where to begin `file` once `earlier` has been read."""
    offset = _shared_lines(db, earlier, file, _OVERLAP_BYTES)
    skipped = archive.stream(db, file._replace(size=offset))
    return Bookmark(offset, 1 + sum(chunk.count(b"\n") for chunk in skipped))


def text_of(db: sqlite3.Connection, file: Generation, start: int = 0) -> Iterator[bytes]:
    """A transcript as UTF-8, from `start` in that form."""
    if not _is_utf16(db, file):
        yield from archive.stream(db, file, start)
        return
    for chunk in jsonl.from_utf16(archive.stream(db, file)):
        yield chunk[start:]
        start = max(start - len(chunk), 0)


def records(db: sqlite3.Connection, file: Generation, start: int = 0) -> Iterator[Record]:
    return (item for item in reader.read(text_of(db, file, start)) if isinstance(item, Record))


def _is_utf16(db: sqlite3.Connection, file: Generation) -> bool:
    return jsonl.is_utf16(archive.read(db, file, 0, 2))


def _times(db: sqlite3.Connection, file: Generation, start: int) -> Iterator[str]:
    yield from filter(None, (record.timestamp for record in records(db, file, start)))
    # The tilde sorts after any time: a stub or a cut copy comes after the whole.
    yield "~"


def _shared_lines(db: sqlite3.Connection, first: Generation, second: Generation, less: int) -> int:
    """The size of the whole lines that both start with, leaving at least `less` of them out."""
    end = archive_deltas.shared_start(db, first, second) - less
    while end > 0 and not _is_utf16(db, first):
        start = (end - 1) // CHUNK_BYTES * CHUNK_BYTES
        if found := archive.read(db, first, start, end - start).rfind(b"\n") + 1:
            return start + found
        end = start
    return 0
