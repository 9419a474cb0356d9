"""Adding bytes to the archive, where they extend a generation or start a new one."""

import os
import sqlite3
from collections import deque
from collections.abc import Callable, Iterable
from hashlib import sha256
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

from journal.agents.claude_code.layout import family_of
from journal.store import archive, archive_chunks, archive_deltas
from journal.store.archive import DamagedArchiveError, Generation
from journal.store.archive_chunks import CHUNK_BYTES, Extent, Recipe

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

# A large file that grew in place is taken to be appended to if this much at each end still matches.
SPOT_CHECK_BYTES = 32 * 1024
_LARGE_FILE_BYTES = 2 * CHUNK_BYTES
# Generations mostly differ at their ends, so this much is compared there first.
_TAIL_BYTES = 256
_THREAD_WORTHY_BYTES = 64 * 1024
_CHUNKS_IN_FLIGHT = 8
# These are rewritten rather than appended to, and the version seen last is the one shown.
REWRITTEN_ROLES = ("meta", "plan", "task")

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


class ArchiveWriter:
    """Call `flush` before a commit: chunks may be with the compressing threads until then."""

    def __init__(self, db: sqlite3.Connection, threads: "ThreadPoolExecutor | None" = None) -> None:
        self._db = db
        self._threads = threads
        self._waiting: deque[tuple[int, int, Future[bytes], Recipe | None]] = deque()

    def add(self, content: Content, grew_from: int | None = None) -> Added:
        """`grew_from` is the generation that the same file on disk held when last seen.

        A generation that is known to be damaged is neither extended nor shared with.
        """
        if content.role == "transcript":
            content = content._replace(read=self._with_erasures(content))
        held = archive.sound(archive.of_file(self._db, *content[:3]))
        if held:
            self.flush()
        held.sort(key=lambda file: (file.id != grew_from, -file.id))
        for file in held:
            if not self._agrees(file, content, file.id == grew_from):
                continue
            if content.size > file.size:
                return self._extend(file, content)
            if content.role in REWRITTEN_ROLES:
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
        file = Generation(file_id, *content[:3], 0, content.modified_at)
        return self._extend(file, content, archive_deltas.Base(self._db, held[0]) if held else None)

    def add_lines(self, session_id: str, name: str, lines: Iterable[bytes], at: str) -> bool:
        """Add to a session's share of the prompt history the lines that it does not have yet."""
        held = archive.sound(archive.of_file(self._db, session_id, "history", name))
        texts = [archive.whole(self._db, file) for file in held] or [b""]
        known = {line for text in texts for line in text.split(b"\n")}
        new = b"".join(line + b"\n" for line in dict.fromkeys(lines) if line not in known)
        if new:
            data = texts[-1] + new
            self.add(Content(session_id, "history", name, len(data), at, reader(data)))
            self.flush()
        return bool(new)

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
        if content.role in REWRITTEN_ROLES and file.size != content.size:
            return False
        shared = min(file.size, content.size)
        if is_same_file and _LARGE_FILE_BYTES < file.size < content.size:
            spans = [(0, SPOT_CHECK_BYTES), (shared - SPOT_CHECK_BYTES, SPOT_CHECK_BYTES)]
        else:
            spans = [(at, min(CHUNK_BYTES, shared - at)) for at in range(0, shared, CHUNK_BYTES)]
            if shared > _TAIL_BYTES and not is_same_file:
                spans.insert(0, (shared - _TAIL_BYTES, _TAIL_BYTES))
        return all(content.read(*span) == archive.read(self._db, file, *span) for span in spans)

    def _extend(
        self, file: Generation, content: Content, base: archive_deltas.Base | None = None
    ) -> Added:
        size = file.size
        try:
            while new := content.read(
                size, min(CHUNK_BYTES - size % CHUNK_BYTES, content.size - size)
            ):
                number, filled = divmod(size, CHUNK_BYTES)
                if filled:
                    self._queue(file.id, number, *self._appended(file, number, new))
                else:
                    shared = base and base.share(file.id, number, new)
                    self._queue(file.id, number, *shared or (new, None))
                size += len(new)
                if size % CHUNK_BYTES:
                    break
        except OSError:
            self._resize(file, size, content.modified_at)
            raise
        self._resize(file, size, content.modified_at)
        return Added(file.id, size - file.size)

    def _appended(self, file: Generation, number: int, new: bytes) -> tuple[bytes, Recipe | None]:
        try:
            own = archive_chunks.frame_bytes(self._db, file.id, number)
            recipe = archive_chunks.recipe(self._db, file.id, number)
        except archive_chunks.BadChunkError as error:
            raise DamagedArchiveError(file, number) from error
        if recipe is None and len(own) != file.chunk_size(number):
            raise DamagedArchiveError(file, number)
        if recipe:
            extents = archive_deltas.joined(
                [*recipe.extents, Extent(file.id, number, len(own), len(new))]
            )
            recipe = Recipe(crc32(new, recipe.crc), extents)
        return own + new, recipe

    def _resize(self, file: Generation, size: int, modified_at: str) -> None:
        sql = "UPDATE archive_files SET size = ?, modified_at = ? WHERE id = ?"
        self._db.execute(sql, [size, modified_at, file.id])

    def _queue(self, file_id: int, number: int, own: bytes, recipe: Recipe | None) -> None:
        if self._threads is None or len(own) < _THREAD_WORTHY_BYTES:
            archive_chunks.store(self._db, file_id, number, archive_chunks.pack(own), recipe)
            return
        self._waiting.append(
            (file_id, number, self._threads.submit(archive_chunks.pack, own), recipe)
        )
        if len(self._waiting) > _CHUNKS_IN_FLIGHT:
            self._store_oldest()

    def _store_oldest(self) -> None:
        file_id, number, frame, recipe = self._waiting.popleft()
        archive_chunks.store(self._db, file_id, number, frame.result(), recipe)


def reader(data: bytes) -> Read:
    return lambda start, size: data[start : start + size]


def content_of(file: Generation, size: int, read: Read) -> Content:
    """Bytes to stand as this generation."""
    return Content(file.session_id, file.role, file.name, size, file.modified_at, read)


def copy_of(db: sqlite3.Connection, file: Generation) -> Content:
    """A generation as content, to add to another journal."""
    return content_of(file, file.size, lambda start, size: archive.read(db, file, start, size))


def compressing_threads() -> "ThreadPoolExecutor":
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
