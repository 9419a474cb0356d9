"""Reading the archive."""

import sqlite3
from collections.abc import Iterator
from itertools import starmap, zip_longest
from operator import eq
from typing import NamedTuple

import zstandard

from journal.errors import JournalError

CHUNK_BYTES = 4 * 2**20
CHECKSUM_BYTES = 4

_COLUMNS = "id, session_id, role, name, size, modified_at"


class Generation(NamedTuple):
    id: int
    session_id: str
    role: str
    name: str
    size: int
    modified_at: str


class DamagedArchiveError(JournalError):
    """A chunk is missing, or is not what was stored."""


def of_session(db: sqlite3.Connection, session_id: str) -> list[Generation]:
    sql = f"SELECT {_COLUMNS} FROM archive_files WHERE session_id = ? ORDER BY id"
    return [Generation(*row) for row in db.execute(sql, [session_id])]


def of_file(db: sqlite3.Connection, session_id: str, role: str, name: str) -> list[Generation]:
    sql = f"SELECT {_COLUMNS} FROM archive_files WHERE session_id = ? AND role = ? AND name = ?"
    return [Generation(*row) for row in db.execute(sql, [session_id, role, name])]


def of_family(db: sqlite3.Connection, family: str) -> list[Generation]:
    sql = f"SELECT {_COLUMNS} FROM archive_files WHERE family = ? ORDER BY id"
    return [Generation(*row) for row in db.execute(sql, [family])]


def everything(db: sqlite3.Connection) -> list[Generation]:
    return [Generation(*row) for row in db.execute(f"SELECT {_COLUMNS} FROM archive_files")]


def holds_same(db: sqlite3.Connection, other: sqlite3.Connection, file: Generation) -> bool:
    """Is this generation of the other journal in this one too, frame for frame?"""
    sql = "SELECT data FROM archive_chunks WHERE file_id = ? ORDER BY number"
    return any(
        ours.size == file.size
        and ours.modified_at >= file.modified_at
        and all(starmap(eq, zip_longest(db.execute(sql, [ours.id]), other.execute(sql, [file.id]))))
        for ours in of_file(db, file.session_id, file.role, file.name)
    )


def chunk(db: sqlite3.Connection, file: Generation, number: int) -> bytes:
    sql = "SELECT checksum, data FROM archive_chunks WHERE file_id = ? AND number = ?"
    row = db.execute(sql, [file.id, number]).fetchone()
    try:
        # zstd checks the bytes against the frame's checksum. The column ties that to this row.
        is_whole = row and row[1][-CHECKSUM_BYTES:] == row[0]
        data = zstandard.decompress(row[1]) if is_whole else None
    except (zstandard.ZstdError, MemoryError, TypeError):
        data = None
    if data is None:
        raise DamagedArchiveError(
            f"The archive's copy of {file.name} is damaged at byte {number * CHUNK_BYTES:,}. "
            "`journal merge` a backup to bring it back."
        )
    return data


def stream(db: sqlite3.Connection, file: Generation, start: int = 0) -> Iterator[bytes]:
    """The file's bytes from `start`, a chunk at a time."""
    while start < file.size:
        number, skipped = divmod(start, CHUNK_BYTES)
        yield chunk(db, file, number)[skipped : file.size - number * CHUNK_BYTES]
        start += CHUNK_BYTES - skipped


def read(db: sqlite3.Connection, file: Generation, start: int, size: int) -> bytes:
    pieces = stream(db, file._replace(size=min(file.size, start + size)), start)
    return b"".join(pieces)


def fault_in(db: sqlite3.Connection, file: Generation) -> str | None:
    """What is wrong with a generation, if its chunks do not match their checksums."""
    try:
        size = sum(map(len, stream(db, file)))
    except DamagedArchiveError as error:
        return str(error)
    return None if size == file.size else f"The archive's copy of {file.name} is cut short."


def whole(db: sqlite3.Connection, file: Generation) -> bytes:
    return b"".join(stream(db, file))
