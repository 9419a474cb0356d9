"""Finding the stretches of a rewritten file that its earlier generation has too."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple
from zlib import crc32

from journal.store import archive
from journal.store.archive import Generation
from journal.store.archive_chunks import CHUNK_BYTES, Extent, Recipe

# Each rewrite adds an extent or two. A chunk that needs more than this is stored whole, which
# keeps reading quick however often a file is rewritten.
MAX_EXTENTS = 256
# A stretch is found by this many of its bytes, and a shorter match is not worth an extent.
_PROBE_BYTES, _MIN_MATCH_BYTES = 256, 1024
# After each probe that fails the next lies twice as far on, so that new text costs few searches.
_MAX_STRIDE = 128 * 1024
_BLOCK_BYTES = 64 * 1024


class _Match(NamedTuple):
    start: int
    old_start: int
    size: int


class DeltaEncoder:
    """Stores a new generation as its differences from an earlier one, the base."""

    def __init__(self, db: sqlite3.Connection, file: Generation) -> None:
        self._db = db
        self._file = file
        self._moved_by = 0  # the last match's offset in the base, less its new offset
        self._base_chunks: dict[int, bytes] = {}

    def encode(self, file_id: int, number: int, new: bytes) -> tuple[bytes, Recipe] | None:
        """Return a chunk's new bytes and its recipe, or None if it is best stored whole."""
        expected_at = number * CHUNK_BYTES + self._moved_by
        middle = expected_at // CHUNK_BYTES
        near = self._file.chunk_numbers[max(middle - 1, 0) : max(middle + 2, 0)]
        if not near:
            return None
        self._base_chunks = {n: self._base_chunks.get(n) or self._chunk(n) for n in near}
        old_extents = [one for n in near for one in archive.extents(self._db, self._file, n)]
        old, old_start = b"".join(self._base_chunks.values()), near[0] * CHUNK_BYTES
        own, extents, done = bytearray(), [], 0
        found = list(_matches(new, old, max(expected_at - old_start, 0)))
        for match in [*found, _Match(len(new), 0, 0)]:
            extents.append(Extent(file_id, number, len(own), match.start - done))
            own += new[done : match.start]
            extents += archive.slice_extents(
                old_extents, match.old_start, match.old_start + match.size
            )
            done = match.start + match.size
        if found:
            self._moved_by = (
                old_start + found[-1].old_start - number * CHUNK_BYTES - found[-1].start
            )
        extents = merge_adjacent(extents)
        if not found or len(extents) > MAX_EXTENTS:
            return None
        return bytes(own), Recipe(crc32(new), extents)

    def _chunk(self, number: int) -> bytes:
        return archive.read(self._db, self._file, number * CHUNK_BYTES, CHUNK_BYTES)


def merge_adjacent(extents: list[Extent]) -> list[Extent]:
    """Drop empty extents, and join those that follow each other in one frame."""
    kept: list[Extent] = []
    for extent in extents:
        last = kept[-1] if kept else None
        if last and last.frame == extent.frame and last.start + last.size == extent.start:
            kept[-1] = last._replace(size=last.size + extent.size)
        elif extent.size:
            kept.append(extent)
    return kept


def common_prefix_size(db: sqlite3.Connection, first: Generation, second: Generation) -> int:
    """Count the bytes that two generations both start with, without reading shared extents."""
    end, at = min(first.size, second.size), 0
    while at < end:
        number = at // CHUNK_BYTES
        for ours, theirs in zip(
            *(archive.extents(db, one, number) for one in (first, second)), strict=False
        ):
            if ours._replace(size=0) == theirs._replace(size=0):
                at += min(ours.size, theirs.size)
            if ours != theirs:
                break
        if rest := min((number + 1) * CHUNK_BYTES, end) - at:
            left, right = (archive.read(db, one, at, rest) for one in (first, second))
            same = _count_equal_bytes(left, right)
            at += same
            if same < rest:
                break
    return min(at, end)


def _matches(new: bytes, old: bytes, expected_at: int) -> Iterator[_Match]:
    """Yield stretches of `new` that `old` has, in order. Look in `old` at `expected_at` first."""
    at, done, stride = 0, 0, _PROBE_BYTES
    while at + _PROBE_BYTES <= len(new):
        probe = new[at : at + _PROBE_BYTES]
        old_at = old.find(probe, expected_at)
        if old_at < 0:
            old_at = old.find(probe, 0, expected_at + _PROBE_BYTES)
        if old_at >= 0:
            reach = min(at - done, old_at, 2 * _MAX_STRIDE)
            before = _count_equal_bytes(
                new[at - reach : at][::-1], old[old_at - reach : old_at][::-1]
            )
            after = _count_equal_bytes(new, old, at, old_at)
            if before + after >= _MIN_MATCH_BYTES:
                yield _Match(at - before, old_at - before, before + after)
                done = at = at + after
                expected_at, stride = old_at + after, _PROBE_BYTES
                continue
        at, stride = at + stride, min(stride * 2, _MAX_STRIDE)


def _count_equal_bytes(first: bytes, second: bytes, first_at: int = 0, second_at: int = 0) -> int:
    limit = min(len(first) - first_at, len(second) - second_at)
    size, block = 0, _BLOCK_BYTES
    while block and size < limit:
        end = min(size + block, limit)
        if first[first_at + size : first_at + end] == second[second_at + size : second_at + end]:
            size = end
        else:
            block //= 2
    return size
