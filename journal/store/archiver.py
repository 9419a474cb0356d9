"""Adding bytes to the archive, where they extend a generation or start a new one."""

import os
import sqlite3
from collections import deque
from collections.abc import Callable, Iterable
from hashlib import sha256
from typing import TYPE_CHECKING, NamedTuple

import zstandard

from journal.store import archive
from journal.store.archive import CHUNK_BYTES, Generation
from journal.transcript.layout import family_of

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

ZSTD_LEVEL = 3
# A large file that grew in place is taken to be appended to if this much at each end still matches.
SPOT_CHECK_BYTES = 32 * 1024
_LARGE_FILE_BYTES = 2 * CHUNK_BYTES
_THREAD_WORTHY_BYTES = 64 * 1024
_CHUNKS_IN_FLIGHT = 8
# These are rewritten rather than appended to, and the version seen last is the one shown.
_REWRITTEN_ROLES = ("meta", "plan", "task")

Read = Callable[[int, int], bytes]


class Content(NamedTuple):
    """Bytes to archive. `read(start, size)` gives fewer than `size` only at their end."""

    session_id: str
    role: str
    name: str
    size: int
    modified_at: str
    read: Read


class Added(NamedTuple):
    file_id: int
    new_bytes: int


class Archiver:
    """Call `flush` before a commit: chunks may be with the compressing threads until then."""

    def __init__(self, db: sqlite3.Connection, threads: "ThreadPoolExecutor | None" = None) -> None:
        self._db = db
        self._threads = threads
        self._waiting: deque[tuple[int, int, Future[tuple[bytes, bytes]]]] = deque()

    def add(self, content: Content, grew_from: int | None = None) -> Added:
        """`grew_from` is the generation that the same file on disk held when last seen."""
        if content.role == "transcript":
            content = content._replace(read=self._with_erasures(content))
        held = archive.of_file(self._db, content.session_id, content.role, content.name)
        if held:
            self.flush()
        for file in sorted(held, key=lambda file: file.id != grew_from):
            if not self._agrees(file, content, file.id == grew_from):
                continue
            if content.size > file.size:
                return self._extend(file, content)
            if content.role in _REWRITTEN_ROLES:
                self._db.execute(
                    "UPDATE archive_files SET modified_at = max(modified_at, ?) WHERE id = ?",
                    [content.modified_at, file.id],
                )
            return Added(file.id, 0)
        (file_id,) = self._db.execute(
            """INSERT INTO archive_files (session_id, family, role, name, size, modified_at)
            VALUES (?, ?, ?, ?, 0, ?) RETURNING id""",
            [content.session_id, family_of(content.session_id), *content[1:3], content.modified_at],
        ).fetchone()
        return self._extend(Generation(file_id, *content[:3], 0, content.modified_at), content)

    def replace(self, file: Generation, read: Read, size: int) -> None:
        """Put other bytes in a generation's place. Only forgetting does this."""
        for number in range(-(-size // CHUNK_BYTES)):
            self._store(file.id, number, _pack(read(number * CHUNK_BYTES, CHUNK_BYTES)))
        self._db.execute(
            "DELETE FROM archive_chunks WHERE file_id = ? AND number * ? >= ?",
            [file.id, CHUNK_BYTES, size],
        )
        self._db.execute("UPDATE archive_files SET size = ? WHERE id = ?", [size, file.id])

    def add_lines(self, session_id: str, name: str, lines: Iterable[bytes], at: str) -> bool:
        """Add to a session's share of the prompt history the lines that it does not have yet."""
        held = archive.of_file(self._db, session_id, "history", name)
        old = archive.whole(self._db, held[0]) if held else b""
        known = set(old.split(b"\n"))
        new = b"".join(line + b"\n" for line in dict.fromkeys(lines) if line not in known)
        if new:
            self.add(Content(session_id, "history", name, len(old + new), at, reader(old + new)))
            self.flush()
        return bool(new)

    def erase_lines(self, session_id: str) -> None:
        """Blank what `archive_erasures` lists for a session in each of its generations."""
        for file in archive.of_session(self._db, session_id):
            if file.role == "transcript":
                held = copy_of(self._db, file)
                self.replace(file, self._with_erasures(held), file.size)

    def flush(self) -> None:
        while self._waiting:
            self._store_oldest()

    def _with_erasures(self, content: Content) -> Read:
        sql = "SELECT start, size, sha256 FROM archive_erasures WHERE session_id = ?"
        blanks = [
            (start, size)
            for start, size, digest in self._db.execute(sql, [content.session_id]).fetchall()
            if sha256(content.read(start, size)).digest() == digest
        ]

        def read(start: int, size: int) -> bytes:
            data = bytearray(content.read(start, size))
            for blank_start, blank_size in blanks:
                low = max(blank_start - start, 0)
                high = min(blank_start + blank_size - start, len(data))
                if low < high:
                    data[low:high] = b" " * (high - low)
            return bytes(data)

        return read if blanks else content.read

    def _agrees(self, file: Generation, content: Content, is_same_file: bool) -> bool:
        """Is one of the two a prefix of the other?"""
        if content.role in _REWRITTEN_ROLES and file.size != content.size:
            return False
        shared = min(file.size, content.size)
        if is_same_file and _LARGE_FILE_BYTES < file.size < content.size:
            spans = [(0, SPOT_CHECK_BYTES), (shared - SPOT_CHECK_BYTES, SPOT_CHECK_BYTES)]
        else:
            spans = [(at, min(CHUNK_BYTES, shared - at)) for at in range(0, shared, CHUNK_BYTES)]
        try:
            return all(content.read(*span) == archive.read(self._db, file, *span) for span in spans)
        except archive.DamagedArchiveError:
            # The good bytes become a generation of their own.
            return False

    def _extend(self, file: Generation, content: Content) -> Added:
        number, partial = divmod(file.size, CHUNK_BYTES)
        data = archive.chunk(self._db, file, number) if partial else b""
        size = file.size
        try:
            while new := content.read(size, min(CHUNK_BYTES - len(data), content.size - size)):
                self._queue(file.id, number, data + new)
                size += len(new)
                if size % CHUNK_BYTES:
                    break
                number, data = number + 1, b""
        except OSError:
            self._resize(file, size, content.modified_at)
            raise
        self._resize(file, size, content.modified_at)
        return Added(file.id, size - file.size)

    def _resize(self, file: Generation, size: int, modified_at: str) -> None:
        sql = "UPDATE archive_files SET size = ?, modified_at = ? WHERE id = ?"
        self._db.execute(sql, [size, modified_at, file.id])

    def _queue(self, file_id: int, number: int, data: bytes) -> None:
        if self._threads is None or len(data) < _THREAD_WORTHY_BYTES:
            self._store(file_id, number, _pack(data))
            return
        self._waiting.append((file_id, number, self._threads.submit(_pack, data)))
        if len(self._waiting) > _CHUNKS_IN_FLIGHT:
            self._store_oldest()

    def _store_oldest(self) -> None:
        file_id, number, packed = self._waiting.popleft()
        self._store(file_id, number, packed.result())

    def _store(self, file_id: int, number: int, packed: tuple[bytes, bytes]) -> None:
        sql = "INSERT OR REPLACE INTO archive_chunks VALUES (?, ?, ?, ?)"
        self._db.execute(sql, [file_id, number, *packed])


def reader(data: bytes) -> Read:
    return lambda start, size: data[start : start + size]


def copy_of(db: sqlite3.Connection, file: Generation) -> Content:
    """A generation as content, to add to another journal."""
    return Content(*file[1:], lambda start, size: archive.read(db, file, start, size))


def compressing_threads() -> "ThreadPoolExecutor":
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(min(os.cpu_count() or 1, 8))


def _pack(data: bytes) -> tuple[bytes, bytes]:
    frame = zstandard.ZstdCompressor(ZSTD_LEVEL, write_checksum=True).compress(data)
    return frame[-archive.CHECKSUM_BYTES :], frame
