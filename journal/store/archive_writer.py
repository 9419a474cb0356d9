"""Adding bytes to the archive, where they extend a generation or start a new one."""

import os
import sqlite3
from collections import deque
from collections.abc import Iterable
from hashlib import sha256
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

from journal.model.kinds import FileRole
from journal.model.sources import FileKey, Snapshot
from journal.store import archive, archive_chunks, archive_deltas
from journal.store.archive import DamagedArchiveError, Generation
from journal.store.archive_chunks import CHUNK_BYTES, Extent, Recipe
from journal.store.archive_deltas import DeltaEncoder

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

# A large file that grew in place is taken to be appended to if this much at each end still matches.
SPOT_CHECK_BYTES = 32 * 1024
_LARGE_FILE_BYTES = 2 * CHUNK_BYTES
# Generations mostly differ at their ends, so this much is compared there first.
_TAIL_BYTES = 256
# Less than this is compressed sooner than it is handed to a thread.
_MIN_THREAD_BYTES = 64 * 1024
_CHUNKS_IN_FLIGHT = 8
# These are rewritten rather than appended to, and the version seen last is the one shown.
REWRITTEN_ROLES = (FileRole.META, FileRole.PLAN, FileRole.TASK)


class Added(NamedTuple):
    file_id: int
    new_bytes: int


class ArchiveWriter:
    """Call `flush` before a commit: chunks may be with the compressing threads until then."""

    def __init__(self, db: sqlite3.Connection, threads: "ThreadPoolExecutor | None" = None) -> None:
        self._db = db
        self._threads = threads
        self._compressing: deque[tuple[int, int, Future[bytes], Recipe | None]] = deque()

    def add(self, key: FileKey, content: Snapshot, grew_from: int | None = None) -> Added:
        """Archive what is new. `grew_from` is the generation that the same file was last seen as.

        A generation that is known to be damaged is neither extended nor shared with.
        """
        if key.role == FileRole.TRANSCRIPT:
            content = self._with_erasures(key.session.id, content)
        stored = archive.undamaged(archive.of_file(self._db, key))
        if stored:
            self.flush()
        stored.sort(key=lambda file: (file.id != grew_from, -file.id))
        for file in stored:
            if not self._is_one_a_prefix(file, content, file.id == grew_from):
                continue
            if content.size > file.size:
                return self._extend(file, content)
            if key.role in REWRITTEN_ROLES:
                self._db.execute(
                    "UPDATE archive_files SET modified_at = max(modified_at, ?) WHERE id = ?",
                    [content.modified_at, file.id],
                )
            return Added(file.id, 0)
        file = self._new_generation(key, content.modified_at)
        return self._extend(file, content, DeltaEncoder(self._db, stored[0]) if stored else None)

    def add_lines(self, key: FileKey, lines: Iterable[bytes], modified_at: str) -> bool:
        """Append the lines that a file does not have yet. Return whether there were any."""
        stored = archive.undamaged(archive.of_file(self._db, key))
        texts = [archive.read_all(self._db, file) for file in stored] or [b""]
        known = {line for text in texts for line in text.split(b"\n")}
        new = b"".join(line + b"\n" for line in dict.fromkeys(lines) if line not in known)
        if new:
            self.add(key, Snapshot.of_bytes(texts[-1] + new, modified_at))
            self.flush()
        return bool(new)

    def flush(self) -> None:
        while self._compressing:
            self._store_oldest()

    def _new_generation(self, key: FileKey, modified_at: str) -> Generation:
        session = key.session
        row = self._db.execute(
            f"""INSERT INTO archive_files
                (session_id, agent, kind, family, role, name, size, modified_at)
            VALUES (?, ?, ?, ?, ?, ?, 0, ?) RETURNING {", ".join(Generation._fields)}""",
            [
                session.id,
                session.agent,
                session.kind,
                session.family_id,
                key.role,
                key.name,
                modified_at,
            ],
        ).fetchone()
        return Generation._make(row)

    def _with_erasures(self, session_id: str, content: Snapshot) -> Snapshot:
        """Blank out the summaries of forgotten sessions."""
        sql = "SELECT start, size, sha256 FROM archive_erasures WHERE session_id = ?"
        blanks = [
            (start, size)
            for start, size, digest in self._db.execute(sql, [session_id]).fetchall()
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

        return content._replace(read=read) if blanks else content

    def _is_one_a_prefix(self, file: Generation, content: Snapshot, is_same_file: bool) -> bool:
        if file.role in REWRITTEN_ROLES and file.size != content.size:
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
        self, file: Generation, content: Snapshot, deltas: DeltaEncoder | None = None
    ) -> Added:
        size = file.size
        try:
            while new := content.read(
                size, min(CHUNK_BYTES - size % CHUNK_BYTES, content.size - size)
            ):
                number, filled = divmod(size, CHUNK_BYTES)
                if filled:
                    own, recipe = self._append_to_chunk(file, number, new)
                else:
                    own, recipe = (deltas and deltas.encode(file.id, number, new)) or (new, None)
                self._store_chunk(file.id, number, own, recipe)
                size += len(new)
                if size % CHUNK_BYTES:
                    break
        except OSError:
            # What was read before the source failed is kept.
            self._set_size(file, size, content.modified_at)
            raise
        self._set_size(file, size, content.modified_at)
        return Added(file.id, size - file.size)

    def _append_to_chunk(
        self, file: Generation, number: int, new: bytes
    ) -> tuple[bytes, Recipe | None]:
        """Return what a partly filled chunk's frame and recipe become."""
        try:
            own = archive_chunks.read_frame(self._db, file.id, number)
            recipe = archive_chunks.read_recipe(self._db, file.id, number)
        except archive_chunks.BadChunkError as error:
            raise DamagedArchiveError(file, number) from error
        if recipe is None and len(own) != file.chunk_size(number):
            raise DamagedArchiveError(file, number)
        if recipe:
            extents = [*recipe.extents, Extent(file.id, number, len(own), len(new))]
            recipe = Recipe(crc32(new, recipe.crc), archive_deltas.merge_adjacent(extents))
        return own + new, recipe

    def _set_size(self, file: Generation, size: int, modified_at: str) -> None:
        sql = "UPDATE archive_files SET size = ?, modified_at = ? WHERE id = ?"
        self._db.execute(sql, [size, modified_at, file.id])

    def _store_chunk(self, file_id: int, number: int, own: bytes, recipe: Recipe | None) -> None:
        if self._threads is None or len(own) < _MIN_THREAD_BYTES:
            archive_chunks.store(self._db, file_id, number, archive_chunks.compress(own), recipe)
            return
        frame = self._threads.submit(archive_chunks.compress, own)
        self._compressing.append((file_id, number, frame, recipe))
        if len(self._compressing) > _CHUNKS_IN_FLIGHT:
            self._store_oldest()

    def _store_oldest(self) -> None:
        file_id, number, frame, recipe = self._compressing.popleft()
        archive_chunks.store(self._db, file_id, number, frame.result(), recipe)


def compressing_threads() -> "ThreadPoolExecutor":
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
