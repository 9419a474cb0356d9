"""Finding damaged generations, and replacing each with what can be had of it.

These work inside the caller's transaction, and commit. They read through a second connection,
since a damaged page would end the writing of the first.
"""

import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO
from zlib import crc32

from journal.store import (
    archive,
    archive_chunks,
    database,
    derivations,
    observations,
    sqlite_errors,
)
from journal.store.archive import RETIRED, DamagedArchiveError, Generation
from journal.store.archive_chunks import CHECKSUM_BYTES, CHUNK_BYTES, BadChunkError
from journal.store.archive_writer import ArchiveWriter, Content, content_of

# Bytes that can be read, or the size of a gap.
_Piece = bytes | int


def find_damage(db: sqlite3.Connection, files: Iterable[Generation]) -> list[Generation]:
    """Mark those that do not match their checksums, and return the ones that are news."""
    database.commit_so_far(db)
    with database.second_connection(db) as reader:
        damaged = [file for file in archive.sound(files) if archive.fault_in(reader, file)]
    db.executemany("UPDATE archive_files SET is_damaged = 1 WHERE id = ?", [f[:1] for f in damaged])
    database.commit_so_far(db)
    return damaged


def mend(db: sqlite3.Connection, file: Generation, *, accept_loss: bool = False) -> None:
    """Fill the gaps in a damaged generation from the sound ones of its file.

    If they cannot all be filled it stays as it is. With `accept_loss`, its whole lines take its
    place instead.
    """
    database.commit_so_far(db)
    donors = archive.sound(archive.of_file(db, *file.identity))
    with (
        database.second_connection(db) as reader,
        tempfile.TemporaryFile(dir=database.path_of(db).parent) as spool,
    ):
        with suppress(sqlite3.DatabaseError):
            file = file._replace(size=max(file.size, archive_chunks.stored_size(reader, file.id)))
        filler = _Filler(reader, file, donors)
        is_whole = _write_whole_lines(filler.pieces(), spool)
        if not (is_whole or accept_loss):
            return

        def read(start: int, size: int) -> bytes:
            spool.seek(start)
            return spool.read(size)

        if not (is_whole and filler.is_certain):
            file = file._replace(whole_size=max(file.size, file.whole_size or 0))
        replace(db, {file: content_of(file, spool.tell(), read)})
    database.commit_so_far(db)


def tidy(db: sqlite3.Connection, session_id: str) -> bool:
    """Delete what `mend` has retired. False if SQLite cannot, as with a row on a damaged page."""
    try:
        delete_retired(db, session_id)
        database.commit_so_far(db)
    except sqlite3.Error as error:
        if not sqlite_errors.is_damage(error):
            raise
        database.start_over(db, error)
        return False
    return True


def replace(db: sqlite3.Connection, contents: dict[Generation, Content]) -> None:
    """Put other bytes in the place of generations. This does not commit.

    The old frames stay, and can be read meanwhile, until `delete_retired`.
    """
    db.executemany(
        f"""UPDATE archive_files SET role = '{RETIRED}', is_damaged = 0, whole_size = NULL
        WHERE id = ?""",
        [file[:1] for file in contents],
    )
    for file, content in contents.items():
        added = ArchiveWriter(db).add(content)
        if file.whole_size is not None:
            note_loss(db, added.file_id, file.whole_size)
        observations.repoint(db, file.session_id, file.id, added.file_id)
        derivations.mark_file_changed(db, *file.identity)


def note_loss(db: sqlite3.Connection, file_id: int, whole_size: int) -> None:
    sql = "UPDATE archive_files SET whole_size = max(coalesce(whole_size, 0), ?) WHERE id = ?"
    db.execute(sql, [whole_size, file_id])


def clear_loss(db: sqlite3.Connection, file: Generation) -> None:
    db.execute("UPDATE archive_files SET whole_size = NULL WHERE id = ?", [file.id])


def delete_retired(db: sqlite3.Connection, session_id: str) -> None:
    """Those of a session's retired generations whose frames no recipe uses."""
    sql = f"SELECT id, name FROM archive_files WHERE session_id = ? AND role = '{RETIRED}'"
    retired = dict(db.execute(sql, [session_id]))
    for file in archive.of_session(db, session_id):
        for number in file.chunk_numbers if file.name in retired.values() else ():
            with suppress(DamagedArchiveError):
                for extent in archive.extents(db, file, number):
                    retired.pop(extent.file_id, None)
    for file_id in retired:
        db.execute("DELETE FROM archive_chunks WHERE file_id = ?", [file_id])
        db.execute("DELETE FROM archive_files WHERE id = ?", [file_id])


class _Filler:
    def __init__(self, db: sqlite3.Connection, file: Generation, donors: list[Generation]) -> None:
        self._db = db
        self._file = file
        # One that was damaged since it was last checked is no help.
        self._donors = [one for one in reversed(donors) if not archive.fault_in(db, one)]
        self.is_certain = True  # that each filled chunk matched its checksum

    def pieces(self) -> Iterator[_Piece]:
        for number in self._file.chunk_numbers:
            pieces = self._readable(number)
            has_gap = any(isinstance(piece, int) for piece in pieces)
            yield from (has_gap and self._filled(number, pieces)) or pieces

    def _readable(self, number: int) -> list[_Piece]:
        try:
            extents = archive.extents(self._db, self._file, number)
        except DamagedArchiveError:
            return [self._file.chunk_size(number)]
        frames = {}
        for row in {extent[:2] for extent in extents}:
            try:
                frames[row] = archive_chunks.frame_bytes(self._db, *row, strict=False)
            except BadChunkError:
                frames[row] = archive_chunks.readable_start(self._db, *row)
        pieces: list[_Piece] = []
        missing = self._file.chunk_size(number)
        for extent in archive.cut(extents, 0, missing):
            data = frames[extent[:2]][extent.start : extent.start + extent.size]
            pieces += filter(None, [data, extent.size - len(data)])
            missing -= extent.size
        return [*pieces, missing] if missing else pieces

    def _filled(self, number: int, pieces: list[_Piece]) -> list[_Piece] | None:
        for donor in self._donors:
            theirs = archive.read(self._db, donor, number * CHUNK_BYTES, CHUNK_BYTES)
            data = bytearray()
            for piece in pieces:
                data += theirs[len(data) : len(data) + piece] if isinstance(piece, int) else piece
            if len(data) < self._file.chunk_size(number):
                continue
            is_right = self._matches_checksum(number, bytes(data))
            if is_right or (is_right is None and self._agrees_elsewhere(donor)):
                self.is_certain &= bool(is_right)
                return [bytes(data)]
        return None

    def _matches_checksum(self, number: int, data: bytes) -> bool | None:
        """None where the checksum is lost too."""
        try:
            if recipe := archive_chunks.recipe(self._db, self._file.id, number):
                return crc32(data) == recipe.crc
            stored = archive_chunks.column(self._db, "checksum", self._file.id, number)
        except BadChunkError:
            return None
        if not stored or not any(stored):
            return None
        return archive_chunks.pack(data)[-CHECKSUM_BYTES:] == stored

    def _agrees_elsewhere(self, donor: Generation) -> bool:
        at = 0
        for piece in (p for number in self._file.chunk_numbers for p in self._readable(number)):
            size = piece if isinstance(piece, int) else len(piece)
            if isinstance(piece, bytes) and archive.read(self._db, donor, at, size) != piece:
                return False
            at += size
        return True


def _write_whole_lines(pieces: Iterable[_Piece], out: IO[bytes]) -> bool:
    """Leave out each gap with the lines that it cuts. Returns whether there was none."""
    line_start, is_whole, is_in_cut_line = 0, True, False
    for piece in pieces:
        if isinstance(piece, int):
            out.truncate(out.seek(line_start))
            is_whole, is_in_cut_line = False, True
            continue
        if is_in_cut_line:
            _, newline, piece = piece.partition(b"\n")
            is_in_cut_line = not newline
        if b"\n" in piece:
            line_start = out.tell() + piece.rindex(b"\n") + 1
        out.write(piece)
    return is_whole
