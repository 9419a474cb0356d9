"""What a record of each table or index looks like, to tell it from others and from random bytes."""

import re
import sqlite3
from typing import NamedTuple

from journal.model.kinds import DirectoryKind, FileRole, LabelKind, MarkKind
from journal.store import migrations
from journal.store.recovery.page_reader import PageRecord, Value

SalvagedRow = dict[str, Value]
SCHEMA = "sqlite_master"

_TYPES = {"TEXT": str, "INTEGER": int, "INT": int, "BLOB": bytes}
_ROLES = "|".join(FileRole)
_MARK = {"kind": "|".join(MarkKind), "marked_at": r"\d{4}-.*Z"}
# Where the types of a record's values would fit another table too, these patterns decide.
_PATTERNS = {
    SCHEMA: {"type": "table|index|view"},
    "marks": _MARK,
    "sqlite_autoindex_marks_1": _MARK,
    "archive_files": {"role": _ROLES},
    "archive_files_session": {"role": _ROLES},
    "machines": {"id": "[0-9a-f]{16}"},
    "sightings_session": {"machine_id": "[0-9a-f]{16}"},
    "journal_state": {"key": "[a-z]+(_[a-z]+)+"},
    "directories": {"kind": "|".join(DirectoryKind)},
    "session_labels": {"kind": "|".join(LabelKind)},
    "pull_requests": {"url": ".*/.*"},
    "summaries": {"leaf_key": r"-?\d{10,}"},
    "damaged_lines": {"line": r"\d{1,9}"},
}


class _Column(NamedTuple):
    name: str
    type: type
    may_be_null: bool


class Shape(NamedTuple):
    name: str
    columns: list[_Column]  # in the order of a record's values
    lengths: set[int]  # a row lacks the columns that were added after it was written
    has_rowid: bool
    rowid_column: str  # the one that stands for the rowid, and is null in the record

    def row(self, record: PageRecord | None) -> SalvagedRow | None:
        """Name a record's values. Return None if it does not fit this shape."""
        if record is None or (record.rowid is not None) != self.has_rowid:
            return None
        if len(record.values) not in self.lengths:
            return None
        row: SalvagedRow = {}
        for column, value in zip(self.columns, record.values, strict=False):
            if column.name == self.rowid_column:
                if value is not None or not 0 <= (record.rowid or 0) < 2**63:
                    return None
                value = record.rowid
            if not _fits(column, value):
                return None
            row[column.name] = value
        return row

    def fits_strictly(self, record: PageRecord) -> bool:
        """Test a record that nothing else shows to be this table's."""
        row, patterns = self.row(record), _PATTERNS.get(self.name, {}).items()
        return row is not None and all(re.fullmatch(p, str(row[name])) for name, p in patterns)


def _fits(column: _Column, value: Value) -> bool:
    if value is None:
        return column.may_be_null
    # No text is stored with a NUL in it, so that is part of a lost block.
    return isinstance(value, column.type) and not (isinstance(value, str) and "\0" in value)


def at_version(db: sqlite3.Connection, version: int) -> dict[str, Shape]:
    """Migrate an empty database to that format, and describe its tables and indexes."""
    shapes: dict[str, Shape] = {}
    for step in range(1, version + 1):
        migrations.apply(db, step)
        listed = db.execute("SELECT name, tbl_name FROM sqlite_master WHERE rootpage").fetchall()
        earlier, shapes = shapes, {}
        for name, table in [(SCHEMA, SCHEMA), *listed]:
            shapes[name] = _describe(db, name, table)
            shapes[name].lengths.update(earlier[name].lengths if name in earlier else ())
    return shapes


def _describe(db: sqlite3.Connection, name: str, table: str) -> Shape:
    declared = db.execute(
        """SELECT name, upper(type), "notnull", pk FROM pragma_table_xinfo(?) WHERE NOT hidden""",
        [table],
    ).fetchall()
    columns = {
        column: _Column(column, _TYPES.get(kind, object), not (is_required or is_key))
        for column, kind, is_required, is_key in declared
    }
    # This lists the values of an index's records, or of those of a table without rowids.
    if keyed := db.execute("SELECT name FROM pragma_index_xinfo(?)", [name]).fetchall():
        in_order = [columns.get(column, _Column("rowid", int, False)) for (column,) in keyed]
        return Shape(name, in_order, {len(in_order)}, False, "")
    keys = [(column, kind) for column, kind, _, is_key in declared if is_key]
    alias = keys[0][0] if [kind for _, kind in keys] == ["INTEGER"] else ""
    return Shape(name, list(columns.values()), {len(columns)}, True, alias)
