"""Finding damaged generations, and replacing each with what can be recovered of it."""

import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO
from zlib import crc32

from journal.model.kinds import FileRole
from journal.model.sources import Snapshot
from journal.store import (
    archive,
    archive_chunks,
    database,
    sightings,
    sqlite_errors,
    staleness,
    transactions,
)
from journal.store.archive import DamagedArchiveError, Generation
from journal.store.archive_chunks import CHECKSUM_BYTES, CHUNK_BYTES, BadChunkError
from journal.store.archive_writer import ArchiveWriter
from journal.store.transactions import Attempt

# Bytes that can be read, or the size of a gap.
_Piece = bytes | int


def find_damage(db: sqlite3.Connection, files: Iterable[Generation]) -> list[Generation]:
    """Mark those that do not match their checksums. Return the ones that were not marked before."""
    with transactions.second_connection(db) as reader:
        damaged = [file for file in archive.undamaged(files) if archive.verify(reader, file)]
    sql = "UPDATE archive_files SET is_damaged = 1 WHERE id = ?"
    db.executemany(sql, [[file.id] for file in damaged])
    return damaged


def fill_gaps(db: sqlite3.Connection, file: Generation, *, accept_loss: bool = False) -> None:
    """Fill the gaps in a damaged generation from the undamaged ones of its file.

    If they cannot all be filled it stays as it is. With `accept_loss`, its whole lines take its
    place instead.
    """
    donors = archive.undamaged(archive.of_file(db, file.key))
    with (
        transactions.second_connection(db) as reader,
        tempfile.TemporaryFile(dir=database.path_of(db).parent) as spool,
    ):
        with suppress(sqlite3.DatabaseError):
            file = file._replace(size=max(file.size, archive_chunks.stored_size(reader, file.id)))
        filler = _GapFiller(reader, file, donors)
        is_whole = _write_whole_lines(filler.pieces(), spool)
        if not (is_whole or accept_loss):
            return

        def read(start: int, size: int) -> bytes:
            spool.seek(start)
            return spool.read(size)

        if not (is_whole and filler.is_certain):
            file = file._replace(whole_size=max(file.size, file.whole_size or 0))
        replace(db, {file: Snapshot(spool.tell(), file.modified_at, "", read)})


def try_to_delete_retired(db: sqlite3.Connection, session_id: str) -> bool:
    """Return False if SQLite cannot delete them, as with a row on a damaged page."""
    with Attempt(db) as attempt:
        delete_retired(db, session_id)
    if attempt.error and not sqlite_errors.is_damage(attempt.error):
        raise attempt.error
    return attempt.error is None


def replace(db: sqlite3.Connection, contents: dict[Generation, Snapshot]) -> None:
    """Put other bytes in the place of generations.

    The old frames stay, and can be read meanwhile, until `delete_retired`.
    """
    db.executemany(
        f"""UPDATE archive_files SET role = '{FileRole.RETIRED}', is_damaged = 0, whole_size = NULL
        WHERE id = ?""",
        [[file.id] for file in contents],
    )
    for file, content in contents.items():
        added = ArchiveWriter(db).add(file.key, content)
        if file.whole_size is not None:
            record_loss(db, added.file_id, file.whole_size)
        sightings.move_to_generation(db, file.session_id, file.id, added.file_id)
        staleness.on_file_changed(db, file.key)


def record_loss(db: sqlite3.Connection, file_id: int, whole_size: int) -> None:
    sql = "UPDATE archive_files SET whole_size = max(coalesce(whole_size, 0), ?) WHERE id = ?"
    db.execute(sql, [whole_size, file_id])


def clear_loss(db: sqlite3.Connection, file: Generation) -> None:
    db.execute("UPDATE archive_files SET whole_size = NULL WHERE id = ?", [file.id])


def delete_retired(db: sqlite3.Connection, session_id: str) -> None:
    """Delete those of a session's retired generations whose frames no recipe uses."""
    sql = f"SELECT id, name FROM archive_files WHERE session_id = ? AND role = '{FileRole.RETIRED}'"
    retired = dict(db.execute(sql, [session_id]))
    for file in archive.of_session(db, session_id):
        for number in file.chunk_numbers if file.name in retired.values() else ():
            with suppress(DamagedArchiveError):
                for extent in archive.extents(db, file, number):
                    retired.pop(extent.file_id, None)
    for file_id in retired:
        db.execute("DELETE FROM archive_chunks WHERE file_id = ?", [file_id])
        db.execute("DELETE FROM archive_files WHERE id = ?", [file_id])


class _GapFiller:
    def __init__(self, db: sqlite3.Connection, file: Generation, donors: list[Generation]) -> None:
        self._db = db
        self._file = file
        # One that was damaged since it was last checked is no help.
        self._donors = [one for one in reversed(donors) if not archive.verify(db, one)]
        self.is_certain = True  # that each filled chunk matched its checksum

    def pieces(self) -> Iterator[_Piece]:
        for number in self._file.chunk_numbers:
            pieces = self._readable(number)
            has_gap = any(isinstance(piece, int) for piece in pieces)
            yield from (self._filled(number, pieces) or pieces) if has_gap else pieces

    def _readable(self, number: int) -> list[_Piece]:
        try:
            extents = archive.extents(self._db, self._file, number)
        except DamagedArchiveError:
            return [self._file.chunk_size(number)]
        frames = {}
        for row in {extent.frame for extent in extents}:
            try:
                frames[row] = archive_chunks.read_frame(self._db, *row, strict=False)
            except BadChunkError:
                frames[row] = archive_chunks.readable_start(self._db, *row)
        pieces: list[_Piece] = []
        missing = self._file.chunk_size(number)
        for extent in archive.slice_extents(extents, 0, missing):
            data = frames[extent.frame][extent.start : extent.start + extent.size]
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
        """Return None where the checksum is lost too."""
        try:
            if recipe := archive_chunks.read_recipe(self._db, self._file.id, number):
                return crc32(data) == recipe.crc
            stored = archive_chunks.read_column(self._db, "checksum", self._file.id, number)
        except BadChunkError:
            return None
        if not stored or not any(stored):
            return None
        return archive_chunks.compress(data)[-CHECKSUM_BYTES:] == stored

    def _agrees_elsewhere(self, donor: Generation) -> bool:
        at = 0
        for piece in (p for number in self._file.chunk_numbers for p in self._readable(number)):
            size = piece if isinstance(piece, int) else len(piece)
            if isinstance(piece, bytes) and archive.read(self._db, donor, at, size) != piece:
                return False
            at += size
        return True


def _write_whole_lines(pieces: Iterable[_Piece], out: IO[bytes]) -> bool:
    """Leave out each gap with the lines that it cuts. Return whether there was no gap."""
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
