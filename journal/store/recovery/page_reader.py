"""Reading rows straight from the pages of a SQLite file, where SQLite itself gives up.

The layout is that of https://www.sqlite.org/fileformat2.html. Nothing here is trusted: what cannot
be read is passed over, and the caller judges each record by its shape.
"""

import os
import struct
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from journal.store.migrations import PAGE_SIZE

Value = int | float | str | bytes | None

_MAGIC = b"SQLite format 3\0"
_HEADER_BYTES, _WAL_HEADER_BYTES, _FRAME_HEADER_BYTES = 100, 32, 24
_INDEX_INTERIOR, _TABLE_INTERIOR, _INDEX_LEAF, _TABLE_LEAF = 2, 5, 10, 13
_PAGE_TYPES = (_INDEX_INTERIOR, _TABLE_INTERIOR, _INDEX_LEAF, _TABLE_LEAF)
_DISK_BLOCK_BYTES = 4096
# The sizes of the values whose serial types are below 12.
_FIXED_SIZES = (0, 1, 2, 3, 4, 6, 8, 8, 0, 0)
_UNREADABLE = (IndexError, ValueError, struct.error)


class PageRecord(NamedTuple):
    rowid: int | None  # None in an index, or in a table without rowids
    values: list[Value]


class Tree(NamedTuple):
    pages: list[int]
    broken: list[int]  # pages that it points at, and that have no header


class PageReader:
    def __init__(self, file: BinaryIO, wal: BinaryIO | None) -> None:
        self._file = file
        self._wal = wal
        header = _read(file, 0, _HEADER_BYTES)
        size = int.from_bytes(header[16:18])
        is_valid = header.startswith(_MAGIC) and size >= 512 and size.bit_count() == 1
        self._size = size if is_valid else PAGE_SIZE
        self._in_wal = self._committed_frames(wal) if wal else {}
        in_file = -(-os.fstat(file.fileno()).st_size // self._size)
        self._numbers = {*range(1, in_file + 1), *self._in_wal}

    @property
    def user_version(self) -> int:
        """This is zero if the header is gone."""
        header = self._page(1)
        return int.from_bytes(header[60:64]) if header.startswith(_MAGIC) else 0

    def tree(self, root: int) -> Tree:
        found, waiting, seen = Tree([], []), [root], set()
        while waiting:
            number = waiting.pop()
            if number in seen:
                continue
            seen.add(number)
            page, start = self._page(number), _page_header_offset(number)
            if page[start] not in _PAGE_TYPES:
                found.broken.append(number)
                continue
            found.pages.append(number)
            if page[start] in (_INDEX_INTERIOR, _TABLE_INTERIOR):
                pointers = [*_cell_offsets(page, start), start + 8]
                waiting += [int.from_bytes(page[at : at + 4]) for at in reversed(pointers)]
        return found

    def unreachable(self, reached: set[int]) -> list[int]:
        """List the pages with records that are in use, though no tree leads to them now."""
        others = sorted(self._numbers - reached - self._free())
        return [number for number in others if self._page(number)[0] in _PAGE_TYPES]

    def records(self, number: int) -> Iterator[PageRecord | None]:
        """Yield a page's records, with None for each that cannot be read."""
        page, start = self._page(number), _page_header_offset(number)
        kind = page[start]
        for at in _cell_offsets(page, start) if kind != _TABLE_INTERIOR else ():
            try:
                # A cell of an interior page starts with the number of a child page.
                start = at + 4 if kind == _INDEX_INTERIOR else at
                yield self._cell(page, start, kind == _TABLE_LEAF)[0]
            except _UNREADABLE:
                yield None

    def carve(
        self, number: int, has_rowid: bool, fits: Callable[[PageRecord], bool]
    ) -> Iterator[PageRecord]:
        """Find records by trying each offset, in a page that has lost its list of them."""
        page, at = self._page(number), 0
        while at < len(page):
            with suppress(*_UNREADABLE):
                record, end = self._cell(page, at, has_rowid)
                if fits(record):
                    yield record
                    at = end - 1
            at += 1

    def _cell(self, page: bytes, at: int, has_rowid: bool) -> tuple[PageRecord, int]:
        """Return a cell's record, and where the cell ends."""
        size, at = _varint(page, at)
        rowid = None
        if has_rowid:
            rowid, at = _varint(page, at)
        local = self._local_size(size, has_rowid)
        payload, end = bytearray(page[at : at + local]), at + local
        types, body = _serial_types(payload, size)
        if len(payload) < local or size > len(self._numbers) * self._size:
            raise ValueError
        following = int.from_bytes(page[end : end + 4])
        # Past a break in the chain this gives zeros, which keeps the values before the break.
        while len(payload) < size:
            overflow = self._page(following)
            following = int.from_bytes(overflow[:4])
            payload += overflow[4:]
        values = []
        for serial_type in types:
            data = bytes(payload[body : body + _size_of(serial_type)])
            values.append(_value(serial_type, data))
            body += len(data)
        return PageRecord(rowid, values), end + 4 if local < size else end

    def _local_size(self, size: int, has_rowid: bool) -> int:
        """Return how much of a payload lies in its cell, and not on overflow pages."""
        most = self._size - 35 if has_rowid else (self._size - 12) * 64 // 255 - 23
        least = (self._size - 12) * 32 // 255 - 23
        filling = least + (size - least) % (self._size - 4)
        if size <= most:
            return size
        return filling if filling <= most else least

    def _page(self, number: int) -> bytes:
        if self._wal and number in self._in_wal:
            return _read(self._wal, self._in_wal[number], self._size)
        if number not in self._numbers:
            return bytes(self._size)
        return _read(self._file, (number - 1) * self._size, self._size)

    def _free(self) -> set[int]:
        """Free pages keep the rows that were deleted from them."""
        free: set[int] = set()
        trunk = int.from_bytes(self._page(1)[32:36])
        while trunk in self._numbers and trunk not in free:
            following, count, *leaves = struct.unpack(f">{self._size // 4}I", self._page(trunk))
            free |= {trunk, *leaves[:count]}
            trunk = following
        return free

    def _committed_frames(self, wal: BinaryIO) -> dict[int, int]:
        """Find where the WAL has the latest version of each page."""
        salts, step = _read(wal, 16, 8), _FRAME_HEADER_BYTES + self._size
        committed: dict[int, int] = {}
        pending: dict[int, int] = {}
        for at in range(_WAL_HEADER_BYTES, os.fstat(wal.fileno()).st_size - step + 1, step):
            number, is_commit, its_salts = struct.unpack(">II8s", _read(wal, at, 16))
            if its_salts != salts or not number:
                break
            pending[number] = at + _FRAME_HEADER_BYTES
            if is_commit:
                committed |= pending
                pending.clear()
        return committed


@contextmanager
def opened(path: Path) -> Iterator[PageReader]:
    """This process must have no connection to the file: closing it drops that one's locks."""
    with ExitStack() as stack:
        file, wal = stack.enter_context(open(path, "rb", buffering=0)), None
        with suppress(FileNotFoundError):
            wal = stack.enter_context(open(f"{path.resolve()}-wal", "rb", buffering=0))
        yield PageReader(file, wal)


def _read(file: BinaryIO, start: int, size: int) -> bytes:
    """Read bytes. Give zeros for what lies past the end, or in a block that is unreadable."""
    blocks = []
    for at in range(start, start + size, _DISK_BLOCK_BYTES):
        wanted, data = min(_DISK_BLOCK_BYTES, start + size - at), b""
        with suppress(OSError):
            file.seek(at)
            data = file.read(wanted)
        blocks.append(data.ljust(wanted, b"\0"))
    return b"".join(blocks)


def _page_header_offset(number: int) -> int:
    """The first page starts with the header of the whole file."""
    return _HEADER_BYTES if number == 1 else 0


def _cell_offsets(page: bytes, start: int) -> tuple[int, ...]:
    first = start + (12 if page[start] in (_INDEX_INTERIOR, _TABLE_INTERIOR) else 8)
    count = min(int.from_bytes(page[start + 3 : start + 5]), (len(page) - first) // 2)
    return struct.unpack_from(f">{count}H", page, first)


def _varint(data: bytes | bytearray, at: int) -> tuple[int, int]:
    """Return the number, and where it ends."""
    value = 0
    for end in range(at, at + 8):
        value = value << 7 | data[end] & 0x7F
        if data[end] < 0x80:
            return value, end + 1
    return value << 8 | data[at + 8], at + 9


def _serial_types(payload: bytearray, size: int) -> tuple[list[int], int]:
    """Return the types, and where the values start. Random sizes seldom add up."""
    body, at = _varint(payload, 0)
    types = []
    while at < body:
        serial_type, at = _varint(payload, at)
        types.append(serial_type)
    if at != body or body + sum(map(_size_of, types)) != size:
        raise ValueError
    return types, body


def _size_of(serial_type: int) -> int:
    return (serial_type - 12) // 2 if serial_type >= 12 else _FIXED_SIZES[serial_type]


def _value(serial_type: int, data: bytes) -> Value:
    if serial_type >= 12:
        return data.decode() if serial_type % 2 else data
    if serial_type == 7:
        return float(struct.unpack(">d", data)[0])
    if serial_type in (8, 9):
        return serial_type - 8
    return int.from_bytes(data, signed=True) if serial_type else None
