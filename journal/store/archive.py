"""Reading the archive, which holds every generation of every source file."""

import sqlite3
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import starmap, zip_longest
from operator import eq
from typing import NamedTuple
from zlib import crc32

from journal.errors import RUN_REPAIR, DamageError
from journal.model.kinds import FileRole, SessionKind
from journal.model.sessions import SessionRef
from journal.model.sources import FileKey, Snapshot
from journal.store import archive_chunks, session_refs
from journal.store.archive_chunks import CHUNK_BYTES, BadChunkError, Extent

# No more than this is read of a plan, a task or a subagent's details.
_SMALL_FILE_BYTES = 2**20


class Generation(NamedTuple):
    """One version of a file. Bytes that do not extend it start the next."""

    id: int
    session_id: str
    agent: str
    kind: SessionKind | None  # as stored; `session` always has one
    family: str
    role: FileRole
    name: str
    size: int
    modified_at: str
    is_damaged: int = 0
    whole_size: int | None = None  # if it has lost bytes for good, the size that it had

    @property
    def session(self) -> SessionRef:
        return session_refs.from_columns(self.session_id, self.agent, self.kind, self.family)

    @property
    def key(self) -> FileKey:
        return FileKey(self.session, self.role, self.name)

    @property
    def is_incomplete(self) -> bool:
        return bool(self.is_damaged) or self.whole_size is not None

    @property
    def chunk_numbers(self) -> range:
        return range(-(-self.size // CHUNK_BYTES))

    def chunk_size(self, number: int) -> int:
        return min(self.size - number * CHUNK_BYTES, CHUNK_BYTES)

    def label(self) -> str:
        """Name it for a message."""
        is_named = self.role == FileRole.TRANSCRIPT or self.family in self.name
        return self.name if is_named else f"{self.name} (session {self.session_id})"

    def describe_loss(self) -> str:
        """Say in a sentence what an incomplete generation lacks."""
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
        WHERE role <> '{FileRole.RETIRED}' AND {where} ORDER BY +id""",
        values,
    )
    return list(map(Generation._make, rows))


def of_session(db: sqlite3.Connection, session_id: str) -> list[Generation]:
    return _select(db, "session_id = ?", session_id)


def of_role(db: sqlite3.Connection, session_id: str, role: FileRole) -> list[Generation]:
    return _select(db, "session_id = ? AND role = ?", session_id, role)


def of_file(db: sqlite3.Connection, key: FileKey) -> list[Generation]:
    return _select(
        db, "session_id = ? AND role = ? AND name = ?", key.session.id, key.role, key.name
    )


def of_sessions_starting(db: sqlite3.Connection, prefix: str) -> list[Generation]:
    return _select(db, "session_id >= ?1 AND session_id < ?1 || char(0x10FFFF)", prefix)


def of_family(db: sqlite3.Connection, family: str) -> list[Generation]:
    return _select(db, "family = ?", family)


def everything(db: sqlite3.Connection) -> list[Generation]:
    return _select(db, "1")


def is_empty(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM archive_files").fetchone() is None


def incomplete(db: sqlite3.Connection) -> list[Generation]:
    return _select(db, "(is_damaged OR whole_size IS NOT NULL)")


def undamaged(files: Iterable[Generation]) -> list[Generation]:
    """Leave out those that are known to be damaged."""
    return [file for file in files if not file.is_damaged]


def has_identical_copy(db: sqlite3.Connection, other: sqlite3.Connection, file: Generation) -> bool:
    """Is this generation of the other journal in this one too, frame for frame?"""
    sql = "SELECT data FROM archive_chunks WHERE file_id = ? AND recipe IS NULL ORDER BY number"
    return not any(
        archive_chunks.read_recipe(other, file.id, n) for n in file.chunk_numbers
    ) and any(
        (ours.size, ours.whole_size) == (file.size, file.whole_size)
        and ours.modified_at >= file.modified_at
        and all(starmap(eq, zip_longest(db.execute(sql, [ours.id]), other.execute(sql, [file.id]))))
        for ours in undamaged(of_file(db, file.key))
    )


def extents(db: sqlite3.Connection, file: Generation, number: int) -> list[Extent]:
    """Say where the bytes of a chunk are stored."""
    try:
        recipe = archive_chunks.read_recipe(db, file.id, number)
    except BadChunkError as error:
        raise DamagedArchiveError(file, number) from error
    return recipe.extents if recipe else [Extent(file.id, number, 0, file.chunk_size(number))]


def slice_extents(found: Iterable[Extent], start: int, end: int) -> Iterator[Extent]:
    """Yield the extents for `[start:end]` of the bytes that these give."""
    for extent in found:
        low, high = max(start, 0), min(end, extent.size)
        if low < high:
            yield extent._replace(start=extent.start + low, size=high - low)
        start, end = start - extent.size, end - extent.size


def _read_from_chunk(
    db: sqlite3.Connection, file: Generation, number: int, start: int, end: int
) -> bytes:
    @cache
    def frame(file_id: int, its_number: int) -> bytes:
        return archive_chunks.read_frame(db, file_id, its_number)

    try:
        recipe = archive_chunks.read_recipe(db, file.id, number)
        wanted = slice_extents(
            recipe.extents if recipe else [Extent(file.id, number, 0, end)], start, end
        )
        data = b"".join(frame(e.file_id, e.number)[e.start : e.start + e.size] for e in wanted)
        is_whole = recipe and len(data) == sum(extent.size for extent in recipe.extents)
        if len(data) < end - start or (recipe and is_whole and crc32(data) != recipe.crc):
            raise BadChunkError
    except BadChunkError as error:
        raise DamagedArchiveError(file, number) from error
    return data


def stream(db: sqlite3.Connection, file: Generation, start: int = 0) -> Iterator[bytes]:
    """Yield the file's bytes from `start`, a chunk at a time."""
    while start < file.size:
        number, skipped = divmod(start, CHUNK_BYTES)
        yield _read_from_chunk(db, file, number, skipped, file.chunk_size(number))
        start += CHUNK_BYTES - skipped


def read(db: sqlite3.Connection, file: Generation, start: int, size: int) -> bytes:
    pieces = stream(db, file._replace(size=min(file.size, start + size)), start)
    return b"".join(pieces)


def read_all(db: sqlite3.Connection, file: Generation) -> bytes:
    return b"".join(stream(db, file))


def snapshot(db: sqlite3.Connection, file: Generation) -> Snapshot:
    return Snapshot(file.size, file.modified_at, "", lambda at, size: read(db, file, at, size))


def verify(db: sqlite3.Connection, file: Generation) -> str | None:
    """Check a generation against its checksums, and return what is wrong with it, if anything."""
    try:
        for _ in stream(db, file):
            pass
    except DamagedArchiveError as error:
        return error.fault
    is_cut = archive_chunks.stored_size(db, file.id) > file.size
    return DamagedArchiveError(file, 0).fault if is_cut else None


def read_latest(
    db: sqlite3.Connection, files: list[Generation], role: FileRole
) -> list[tuple[Generation, bytes]]:
    """Read the last version of each small file of a role, with `2.json` before `10.json`."""
    usable = (
        file
        for file in undamaged(files)
        if file.role == role and (file.size or not file.is_incomplete)
    )
    latest = {file.name: file for file in sorted(usable, key=lambda f: (f.modified_at, f.size))}
    names = sorted(latest, key=lambda name: (len(name), name))
    return [(latest[name], read(db, latest[name], 0, _SMALL_FILE_BYTES)) for name in names]
