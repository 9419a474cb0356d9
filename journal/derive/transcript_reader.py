"""Reading a transcript from the archive: its generations in what order, and each from where."""

import sqlite3
from collections.abc import Iterator
from functools import cmp_to_key, partial

from journal import decoding
from journal.agents import registry
from journal.agents.capabilities import ReadPaste
from journal.agents.common import run_reader
from journal.derive.row_builder import MAX_TEXT_BYTES
from journal.model.events import Bookmark, Record
from journal.model.kinds import FileRole
from journal.model.sessions import SessionRef
from journal.model.sources import FileKey
from journal.store import archive, archive_deltas
from journal.store.archive import Generation
from journal.store.archive_chunks import CHUNK_BYTES

# This much of what two generations share is read in both. Its records are known by then, but they
# tell how far in time the second one reaches, which decides whose title stands.
_OVERLAP_BYTES = 64 * 1024


def in_reading_order(db: sqlite3.Connection, files: list[Generation]) -> list[Generation]:
    """Sort by the times in them, so that the order they were archived in makes no difference."""

    def compare(first: Generation, second: Generation) -> int:
        return -1 if comes_before(db, first, second) else 1

    return sorted(files, key=cmp_to_key(compare))


def comes_before(db: sqlite3.Connection, first: Generation, second: Generation) -> bool:
    start = _skippable_bytes(db, first, second, overlap=0)
    for ours, theirs in zip(_times(db, first, start), _times(db, second, start), strict=False):
        if ours != theirs:
            return ours < theirs
    return _tie_breaker(first) < _tie_breaker(second)


def start_after(db: sqlite3.Connection, earlier: Generation, file: Generation) -> Bookmark:
    """Return where to begin `file` once `earlier` has been read."""
    offset = _skippable_bytes(db, earlier, file, _OVERLAP_BYTES)
    skipped = archive.stream(db, file._replace(size=offset))
    return Bookmark(offset, line=1 + sum(chunk.count(b"\n") for chunk in skipped))


def utf8_bytes(db: sqlite3.Connection, file: Generation, start: int = 0) -> Iterator[bytes]:
    return decoding.as_utf8(partial(archive.stream, db, file), start)


def records(db: sqlite3.Connection, file: Generation, start: int = 0) -> Iterator[Record]:
    """Parse a transcript or lines of the prompt history. Other files have no records."""
    agent = registry.get(file.agent)
    if file.role == FileRole.TRANSCRIPT:
        yield from run_reader.records(agent, utf8_bytes(db, file, start))
    elif file.role == FileRole.HISTORY and (history := agent.prompt_history()):
        yield from history.records(archive.read_all(db, file), paste_reader(db, file.session))


def paste_reader(db: sqlite3.Connection, session: SessionRef) -> ReadPaste:
    def read(name: str) -> str | None:
        files = archive.undamaged(archive.of_file(db, FileKey(session, FileRole.PASTE, name)))
        longest = max(files, key=lambda file: file.size, default=None)
        # Reading more than is stored of a message lets that be marked as cut.
        return longest and decoding.decode(archive.read(db, longest, 0, MAX_TEXT_BYTES + 4))

    return read


def _tie_breaker(file: Generation) -> tuple[str, int, int]:
    return file.modified_at, -file.size, file.id


def _times(db: sqlite3.Connection, file: Generation, start: int) -> Iterator[str]:
    yield from filter(None, (record.timestamp for record in records(db, file, start)))
    # The tilde sorts after any time: a stub or a truncated copy comes after the whole.
    yield "~"


def _skippable_bytes(
    db: sqlite3.Connection, first: Generation, second: Generation, overlap: int
) -> int:
    """Return their common prefix's length minus `overlap`, rounded down to a whole line."""
    if not registry.get(first.agent).starts_at_any_line:
        return 0
    end = archive_deltas.common_prefix_size(db, first, second) - overlap
    while end > 0 and decoding.is_utf8(archive.read(db, first, 0, 4)):
        start = (end - 1) // CHUNK_BYTES * CHUNK_BYTES
        if found := archive.read(db, first, start, end - start).rfind(b"\n") + 1:
            return start + found
        end = start
    return 0
