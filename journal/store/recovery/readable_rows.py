"""Copying every row that can still be read from a damaged journal, which is left as it is."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from functools import cached_property
from itertools import groupby
from pathlib import Path

from journal.errors import JournalError
from journal.store import lock, migrations, reader_versions, sqlite_errors
from journal.store.recovery import page_reader, record_shapes
from journal.store.recovery.record_shapes import SCHEMA, SalvagedRow, Shape
from journal.store.transactions import transaction

_MIGRATIONS = "_sqlite_migrations"


class DamagedJournal:
    """The rows of a damaged file, by the name of their table or index."""

    def __init__(self, file: page_reader.PageReader, path: Path) -> None:
        self._file = file
        self._path = path
        self.damaged: set[str] = set()  # those that may have lost rows, of all read so far
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
            self._shapes = record_shapes.at_version(db, len(migrations.names()))
        self._trees = {SCHEMA: file.tree(1)}
        for entry in list(self.rows(SCHEMA)):
            if isinstance(entry["rootpage"], int) and entry["rootpage"]:
                self._trees.setdefault(str(entry["name"]), file.tree(entry["rootpage"]))
        # Until now, every page outside the schema counted as unreachable.
        self.__dict__.pop("_unreachable_pages", None)
        self._require_journal()

    def copy(self, db: sqlite3.Connection, names: Iterable[str]) -> None:
        """Fill these tables of an empty database. It ends up in the current format."""
        self._shapes = record_shapes.at_version(db, self._version())
        with transaction(db):
            for name in filter(self._shapes.__contains__, names):
                insert(db, name, self.rows(name))
        migrations.apply(db)
        if reader_versions.is_from_newer_release(db):
            raise sqlite_errors.too_new(self._path)

    def rows(self, name: str) -> Iterator[SalvagedRow]:
        """Yield the surest rows first. Later ones may be older versions of them."""
        shape, tree = self._shapes[name], self._trees.get(name)
        to_carve = list(tree.broken) if tree else []
        for number in tree.pages if tree else ():
            found = list(map(shape.row, self._file.records(number)))
            yield from filter(None, found)
            if None in found:
                to_carve.append(number)
        if tree and not to_carve:
            return
        self.damaged.add(name)
        for number in self._unreachable_pages:
            yield from self._rows_of_unreachable_page(shape, number)
        for number in to_carve:
            carved = self._file.carve(number, shape.has_rowid, shape.fits_strictly)
            yield from filter(None, map(shape.row, carved))

    @cached_property
    def _unreachable_pages(self) -> list[int]:
        return self._file.unreachable(
            {number for tree in self._trees.values() for number in tree.pages}
        )

    def _rows_of_unreachable_page(self, shape: Shape, number: int) -> Iterator[SalvagedRow]:
        """A page belongs to the table that its first readable record fits."""
        records = filter(None, self._file.records(number))
        if (first := next(records, None)) and shape.fits_strictly(first):
            yield from filter(None, map(shape.row, [first, *filter(shape.fits_strictly, records)]))

    def _require_journal(self) -> None:
        names = ("archive_files", "archive_chunks", "messages")
        has_rows = any(next(self.rows(name), None) for name in names)
        is_another_kind = SCHEMA not in self.damaged and names[0] not in self._trees
        if is_another_kind or not (has_rows or names[0] in self._trees or lock.exists(self._path)):
            raise JournalError(
                f"{self._path} is not a database that journal made, so it was not changed."
            )

    def _version(self) -> int:
        known = migrations.names()
        applied: Collection[object] = {
            row["name"]
            for row in self.rows(_MIGRATIONS)
            if row["migration_set"] == migrations.SET_NAME
        }
        # The header and the list each name the format, and either may be what is damaged.
        stated = (len(applied), self._file.user_version)
        if min(filter(None, stated), default=0) > len(known):
            raise sqlite_errors.too_new(self._path)
        return min(max(stated) or len(known), len(known))


def require_journal(path: Path) -> None:
    """Raise unless the file shows some sign of having been one."""
    with page_reader.opened(path) as file:
        DamagedJournal(file, path)


def was_journal(path: Path) -> bool:
    try:
        require_journal(path)
    except JournalError:
        return False
    return True


def insert(db: sqlite3.Connection, table: str, rows: Iterable[SalvagedRow]) -> None:
    """Insert rows, leaving any that is there already. A column that a row lacks gets its default.

    sqlite-utils would write null there, and would hold a hundred 4 MiB chunks in memory at once.
    """
    for columns, alike in groupby(rows, key=tuple):
        names, placeholders = ", ".join(columns), ", ".join(f":{column}" for column in columns)
        db.executemany(f"INSERT OR IGNORE INTO {table} ({names}) VALUES ({placeholders})", alike)
