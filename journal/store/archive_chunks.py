"""How one chunk of the archive is stored.

A chunk's row has a zstd frame. Most hold the whole chunk. A chunk of a rewritten file has a recipe
as well: a list of extents, each a stretch of some frame of the same file, its own among them. A
frame's bytes are only ever added to, so an extent stays true, and none leads to another recipe.
"""

import sqlite3
import struct
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import zstandard

from journal.store.sqlite_errors import is_damage

CHUNK_BYTES = 4 * 2**20
CHECKSUM_BYTES = 4
ZSTD_LEVEL = 3
_LARGE_FRAME_BYTES = 8192
# Compressed bytes never hold such a run.
_LOST_BLOCK = bytes(256)

_CRC, _EXTENT = struct.Struct("<I"), struct.Struct("<QIII")


class BadChunkError(Exception):
    """A row is missing, or is not what was stored."""


class Extent(NamedTuple):
    file_id: int
    number: int
    start: int  # in that row's frame
    size: int

    @property
    def frame(self) -> tuple[int, int]:
        return self.file_id, self.number


class Recipe(NamedTuple):
    crc: int  # of the whole chunk
    extents: list[Extent]


def compress(data: bytes) -> bytes:
    """Make a zstd frame. It ends with the checksum of what it holds."""
    return zstandard.ZstdCompressor(ZSTD_LEVEL, write_checksum=True).compress(data)


def store(
    db: sqlite3.Connection, file_id: int, number: int, frame: bytes, recipe: Recipe | None
) -> None:
    steps = recipe and _CRC.pack(recipe.crc) + b"".join(_EXTENT.pack(*e) for e in recipe.extents)
    db.execute(
        """INSERT OR REPLACE INTO archive_chunks (file_id, number, checksum, data, recipe)
        VALUES (?, ?, ?, ?, ?)""",
        [file_id, number, frame[-CHECKSUM_BYTES:], frame, compress(steps) if steps else None],
    )


def read_frame(db: sqlite3.Connection, file_id: int, number: int, *, strict: bool = True) -> bytes:
    """Without `strict`, a frame that passes its own checksum is taken whatever its row says."""
    frame = read_column(db, "data", file_id, number)
    if strict and (frame or b"")[-CHECKSUM_BYTES:] != read_column(db, "checksum", file_id, number):
        raise BadChunkError
    return (
        _decompress_large(frame) if frame and len(frame) > _LARGE_FRAME_BYTES else decompress(frame)
    )


def readable_start(db: sqlite3.Connection, file_id: int, number: int) -> bytes:
    """Return what a damaged frame holds before a lost disk block. Other damage gives nothing.

    Damaged bytes can unpack to wrong text, so the frame is read only as far as the zeros.
    """
    with suppress(BadChunkError, zstandard.ZstdError):
        before, zeros, _ = (read_column(db, "data", file_id, number) or b"").partition(_LOST_BLOCK)
        if zeros:
            return zstandard.ZstdDecompressor().stream_reader(before).read(CHUNK_BYTES)
    return b""


def read_recipe(db: sqlite3.Connection, file_id: int, number: int) -> Recipe | None:
    stored = read_column(db, "recipe", file_id, number)
    if stored is None:
        return None
    steps = decompress(stored)
    extents = map(Extent._make, _EXTENT.iter_unpack(steps[_CRC.size :]))
    return Recipe(_CRC.unpack_from(steps)[0], list(extents))


def stored_size(db: sqlite3.Connection, file_id: int) -> int:
    """Return a generation's size, going by its last chunk. If that is bad, the least it can be."""
    sql = "SELECT max(number) FROM archive_chunks WHERE file_id = ?"
    last: int | None = db.execute(sql, [file_id]).fetchone()[0]
    if last is None:
        return 0
    try:
        steps = read_recipe(db, file_id, last)
        size = sum(e.size for e in steps.extents) if steps else len(read_frame(db, file_id, last))
    except BadChunkError:
        size = 1
    return last * CHUNK_BYTES + size


def read_column(db: sqlite3.Connection, name: str, file_id: int, number: int) -> bytes | None:
    """Read one column on its own, since the others may lie on a page that cannot be read."""
    sql = f"SELECT CAST({name} AS BLOB) FROM archive_chunks WHERE file_id = ? AND number = ?"
    try:
        row = db.execute(sql, [file_id, number]).fetchone()
    except sqlite3.Error as error:
        if is_damage(error):
            raise BadChunkError from error
        raise
    if row is None:
        raise BadChunkError
    value: bytes | None = row[0]
    return value


def decompress(frame: bytes | None) -> bytes:
    try:
        # A damaged header can claim any size, and must not pass for a lack of memory.
        if frame and 0 <= zstandard.frame_content_size(frame) <= CHUNK_BYTES:
            return zstandard.decompress(frame)
    except zstandard.ZstdError as error:
        if "memory" in str(error) and "too much" not in str(error):
            raise MemoryError from error
    raise BadChunkError


# Every generation of a rewritten file draws on the same large frame.
_decompress_large = lru_cache(maxsize=2)(decompress)
