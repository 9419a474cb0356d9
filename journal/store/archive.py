"""Reading the archive."""

import sqlite3
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import starmap, zip_longest
from operator import eq
from typing import NamedTuple
from zlib import crc32

from journal.errors import RUN_REPAIR, DamageError
from journal.store import archive_chunks
from journal.store.archive_chunks import CHUNK_BYTES, BadChunkError, Extent

# The role of a generation that was replaced, and stays only for the frames that others use.
RETIRED = "retired"


class Generation(NamedTuple):
    id: int
    session_id: str
    role: str
    name: str
    size: int
    modified_at: str
    is_damaged: int = 0
    whole_size: int | None = None  # if it is what is left of one that lost bytes

    @property
    def identity(self) -> tuple[str, str, str]:
        """What the generations of one file have in common."""
        return self.session_id, self.role, self.name

    @property
    def is_incomplete(self) -> bool:
        return bool(self.is_damaged) or self.whole_size is not None

    @property
    def chunk_numbers(self) -> range:
        return range(-(-self.size // CHUNK_BYTES))

    def chunk_size(self, number: int) -> int:
        return min(self.size - number * CHUNK_BYTES, CHUNK_BYTES)

    def label(self) -> str:
        """What to call it in a message."""
        is_named = self.session_id.partition("@")[0] in self.name
        return self.name if is_named else f"{self.name} (session {self.session_id})"

    def loss(self) -> str:
        """For one that is incomplete: what it lacks, as a sentence."""
        whole = self.whole_size or 0
        if self.is_damaged:
            return f"The archive's copy of {self.label()} is damaged."
        if whole <= self.size:
            return f"Lines that {self.label()} once had are lost."
        return f"{self.label()} has lost {whole - self.size:,} of its {whole:,} bytes."


class DamagedArchiveError(DamageError):
    def __init__(self, file: Generation, number: int) -> None:
        where = f" at byte {number * CHUNK_BYTES:,}" if number else ""
        self.file = file
        self.fault = f"The archive's copy of {file.label()} is damaged{where}."
        super().__init__(f"{self.fault} {RUN_REPAIR}")


def _select(db: sqlite3.Connection, where: str, *values: object) -> list[Generation]:
    rows = db.execute(
        f"""SELECT {", ".join(Generation._fields)} FROM archive_files
        WHERE role <> '{RETIRED}' AND {where} ORDER BY +id""",
        values,
    )
    return list(map(Generation._make, rows))


def of_session(db: sqlite3.Connection, session_id: str) -> list[Generation]:
    return _select(db, "session_id = ?", session_id)


def of_role(db: sqlite3.Connection, session_id: str, role: str) -> list[Generation]:
    return _select(db, "session_id = ? AND role = ?", session_id, role)


def of_file(db: sqlite3.Connection, session_id: str, role: str, name: str) -> list[Generation]:
    return _select(db, "session_id = ? AND role = ? AND name = ?", session_id, role, name)


def of_sessions_starting(db: sqlite3.Connection, prefix: str) -> list[Generation]:
    return _select(db, "session_id >= ?1 AND session_id < ?1 || char(0x10FFFF)", prefix)


def of_family(db: sqlite3.Connection, family: str) -> list[Generation]:
    return _select(db, "family = ?", family)


def everything(db: sqlite3.Connection) -> list[Generation]:
    return _select(db, "1")


def incomplete(db: sqlite3.Connection) -> list[Generation]:
    return _select(db, "(is_damaged OR whole_size IS NOT NULL)")


def sound(files: Iterable[Generation]) -> list[Generation]:
    """Those that are not known to be damaged."""
    return [file for file in files if not file.is_damaged]


def holds_same(db: sqlite3.Connection, other: sqlite3.Connection, file: Generation) -> bool:
    """Is this generation of the other journal in this one too, frame for frame?"""
    sql = "SELECT data FROM archive_chunks WHERE file_id = ? AND recipe IS NULL ORDER BY number"
    return not any(archive_chunks.recipe(other, file.id, n) for n in file.chunk_numbers) and any(
        (ours.size, ours.whole_size) == (file.size, file.whole_size)
        and ours.modified_at >= file.modified_at
        and all(starmap(eq, zip_longest(db.execute(sql, [ours.id]), other.execute(sql, [file.id]))))
        for ours in sound(of_file(db, *file.identity))
    )


def extents(db: sqlite3.Connection, file: Generation, number: int) -> list[Extent]:
    """Where the bytes of a chunk are."""
    try:
        recipe = archive_chunks.recipe(db, file.id, number)
    except BadChunkError as error:
        raise DamagedArchiveError(file, number) from error
    return recipe.extents if recipe else [Extent(file.id, number, 0, file.chunk_size(number))]


def cut(found: Iterable[Extent], start: int, end: int) -> Iterator[Extent]:
    """The extents that give `[start:end]` of what these give."""
    for extent in found:
        low, high = max(start, 0), min(end, extent.size)
        if low < high:
            yield extent._replace(start=extent.start + low, size=high - low)
        start, end = start - extent.size, end - extent.size


def _part(db: sqlite3.Connection, file: Generation, number: int, start: int, end: int) -> bytes:
    @cache
    def frame(file_id: int, its_number: int) -> bytes:
        return archive_chunks.frame_bytes(db, file_id, its_number)

    try:
        recipe = archive_chunks.recipe(db, file.id, number)
        wanted = cut(recipe.extents if recipe else [Extent(file.id, number, 0, end)], start, end)
        data = b"".join(frame(e.file_id, e.number)[e.start : e.start + e.size] for e in wanted)
        is_whole = recipe and len(data) == sum(extent.size for extent in recipe.extents)
        if len(data) < end - start or (recipe and is_whole and crc32(data) != recipe.crc):
            raise BadChunkError
    except BadChunkError as error:
        raise DamagedArchiveError(file, number) from error
    return data


def stream(db: sqlite3.Connection, file: Generation, start: int = 0) -> Iterator[bytes]:
    """The file's bytes from `start`, a chunk at a time."""
    while start < file.size:
        number, skipped = divmod(start, CHUNK_BYTES)
        yield _part(db, file, number, skipped, file.chunk_size(number))
        start += CHUNK_BYTES - skipped


def read(db: sqlite3.Connection, file: Generation, start: int, size: int) -> bytes:
    pieces = stream(db, file._replace(size=min(file.size, start + size)), start)
    return b"".join(pieces)


def whole(db: sqlite3.Connection, file: Generation) -> bytes:
    return b"".join(stream(db, file))


def fault_in(db: sqlite3.Connection, file: Generation) -> str | None:
    """What is wrong with a generation, if its chunks do not match their checksums."""
    try:
        for _ in stream(db, file):
            pass
    except DamagedArchiveError as error:
        return error.fault
    is_cut = archive_chunks.stored_size(db, file.id) > file.size
    return DamagedArchiveError(file, 0).fault if is_cut else None
