"""Looking up the rows in a search's scope, through the full-text indexes or by reading them."""

import json
import re
import sqlite3
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from journal.model.kinds import DocumentKind, MessageKind
from journal.search.row_sets import IndexedTable, RowIds, Rows, in_order
from journal.search.text_kinds import KINDS, SearchScope, TextKind, parse_kind
from journal.store import row_ids
from journal.store.search_index import INDEXED
from journal.text import without_surrogates

# Tests for a `TextCheck`.
LIKE = "{} LIKE ? ESCAPE '\x01'"
HAS_PART = "has_part(CAST({} AS BLOB), CAST(? AS BLOB))"

_TOOL_COLUMNS = {TextKind.TOOL_INPUT: "input_text", TextKind.TOOL_OUTPUT: "output"}
_PART_EDGE = re.compile(rb"(?<![A-Za-z])|(?![A-Za-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


class TextCheck(NamedTuple):
    """What the text itself must hold, beyond what the index can tell."""

    test: str  # SQL, with {} for a column and ? for a pattern
    patterns: tuple[str, ...]  # each must pass in some column

    def sql(self, columns: list[str]) -> str:
        in_any = " OR ".join(map(self.test.format, columns))
        return " AND ".join(f"({in_any})" for _ in self.patterns)

    def values(self, columns: list[str]) -> list[str]:
        return [pattern for pattern in self.patterns for _ in columns]


class RowLookup:
    def __init__(self, db: sqlite3.Connection, scope: SearchScope) -> None:
        self._db = db
        self._scope = scope
        self._kinds = set(map(parse_kind, scope.kinds)) or set(KINDS)
        self._messages_by_kind: dict[str, set[int]] = {}
        # Which of a tool call's input and output are searched.
        self.tool_sides = [side for side in _TOOL_COLUMNS if {side, TextKind.TOOL} & self._kinds]
        self._columns = self._searched_columns()
        db.create_function("has_part", 2, _has_part, deterministic=True)

    def match(self, expression: str, check: TextCheck | None = None, *, cjk_run: str = "") -> Rows:
        """Return the rows that match an FTS5 expression and pass the check.

        `cjk_run` is the run of characters that the expression looks for in the `terms` column.
        """
        found = {}
        for table, columns in self._columns.items():
            table_check, values = check, [expression]
            if table == IndexedTable.TOOL_CALLS and len(columns) == 1:
                if cjk_run:
                    # The terms of a call's input and of its output share one column.
                    table_check = TextCheck("instr({}, ?)", (cjk_run,))
                else:
                    values = [f"{columns[0]} : ({expression})"]
            sql = f"SELECT rowid FROM {table}_fts WHERE {table}_fts MATCH ?"
            if table_check:
                key = _key(table)
                test = table_check.sql(columns)
                sql = f"SELECT {key} FROM {table} WHERE {key} IN ({sql}) AND {test}"
                values += table_check.values(columns)
            found[table] = self._in_scope(table, self.select_ids(sql, values))
        return found

    def scan(self, check: TextCheck) -> Rows:
        """Read all the text and return the rows that pass. This is for a query with no word."""
        found = {}
        for table, columns in self._columns.items():
            sql = f"SELECT {_key(table)} FROM {table} WHERE {check.sql(columns)}"
            found[table] = self._in_scope(table, self.select_ids(sql, check.values(columns)))
        return found

    def all_rows(self) -> Rows:
        return {
            table: self._allowed[table]
            if table in self._allowed
            else self.select_ids(f"SELECT {_key(table)} FROM {table}")
            for table in self._columns
        }

    def of_kinds(self, message_ids: set[int], kinds: Sequence[MessageKind]) -> set[int]:
        """Return those of the messages that have one of the kinds."""
        if not message_ids:
            return set()
        return set().union(*(message_ids & self._messages_of(kind) for kind in kinds))

    @cached_property
    def opening_prompts(self) -> set[int]:
        """The id of each session's first prompt."""
        latest_first = reversed(in_order(self._messages_of(MessageKind.PROMPT)))
        return set({row_ids.session_number(row_id): row_id for row_id in latest_first}.values())

    def select_ids(self, sql: str, values: Sequence[object] = ()) -> set[int]:
        # One JSON array crosses into Python far quicker than many rows do.
        sql = f"WITH found (id) AS ({sql}) SELECT json_group_array(id) FROM found"
        (listed,) = self._db.execute(sql, values).fetchone()
        return RowIds(json.loads(listed))

    def _searched_columns(self) -> dict[IndexedTable, list[str]]:
        columns = {}
        if not (self._scope.tool or self._scope.errors):
            if TextKind.TITLE in self._kinds:
                columns[IndexedTable.SESSIONS] = ["title"]
            if not self._kinds.isdisjoint(MessageKind):
                columns[IndexedTable.MESSAGES] = ["text"]
            if not self._kinds.isdisjoint(DocumentKind):
                columns[IndexedTable.DOCUMENTS] = ["text"]
        if self.tool_sides:
            columns[IndexedTable.TOOL_CALLS] = [_TOOL_COLUMNS[side] for side in self.tool_sides]
        return columns

    def _messages_of(self, kind: str) -> set[int]:
        if kind not in self._messages_by_kind:
            sql = "SELECT id FROM messages WHERE kind = ?"
            self._messages_by_kind[kind] = self.select_ids(sql, [kind])
        return self._messages_by_kind[kind]

    def _in_scope(self, table: IndexedTable, ids: set[int]) -> set[int]:
        return ids & self._allowed[table] if table in self._allowed else ids

    @cached_property
    def _allowed(self) -> Rows:
        """The rows in scope, for each table of which the scope takes only some."""
        scope, allowed = self._scope, {}
        if scope.kinds:
            allowed[IndexedTable.MESSAGES] = set[int]().union(*map(self._messages_of, self._kinds))
            allowed[IndexedTable.DOCUMENTS] = self.select_ids(
                "SELECT id FROM documents WHERE kind IN (SELECT value FROM json_each(?))",
                [json.dumps(list(self._kinds))],
            )
        if scope.tool or scope.errors:
            allowed[IndexedTable.TOOL_CALLS] = self.select_ids(
                """SELECT id FROM tool_calls INDEXED BY tool_calls_name
                WHERE (?1 = '' OR instr('__' || lower(name) || '__', '__' || lower(?1) || '__'))
                    AND iif(?2, is_error AND NOT is_declined, 1)""",
                # An MCP tool, mcp__server__tool, also goes by its server or by its own name.
                [without_surrogates(scope.tool or ""), scope.errors],
            )
        return allowed


def _key(table: IndexedTable) -> str:
    key, _ = INDEXED[table]
    return key


def _has_part(text: bytes | None, word: bytes) -> bool:
    """Is the word a part of an identifier? `port` is one of `readPort`, but not of `import`."""
    if not text:
        return False
    lowered, start = text.lower(), -1
    while (start := lowered.find(word, start + 1)) >= 0:
        if _PART_EDGE.match(text, start) and _PART_EDGE.match(text, start + len(word)):
            return True
    return False
