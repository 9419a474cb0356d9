"""Looking up the rows in a search's scope, through the full-text indexes or by reading them."""

import json
import re
import sqlite3
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from journal.model.kinds import DocumentKind, MessageKind, TopicKind
from journal.search.row_sets import IndexedTable, Row, RowIds, Rows, in_order
from journal.search.targets import PART_EDGE, fold
from journal.search.text_kinds import KINDS, SearchScope, TextKind, parse_kind
from journal.store import row_ids
from journal.store.search_index import INDEXED
from journal.text import without_surrogates

# Tests for a `TextCheck`.
LIKE = "{} LIKE ? ESCAPE '\x01'"
HAS_PART = "has_part(CAST({} AS BLOB), CAST(? AS BLOB))"
HAS_SPACED = "has_spaced({}, ?)"

_TOOL_COLUMNS = {TextKind.TOOL_INPUT: "input_text", TextKind.TOOL_OUTPUT: "output"}
_PART_EDGE = re.compile(PART_EDGE.encode())


class TextCheck(NamedTuple):
    """What the text itself must hold, beyond what the index can tell."""

    test: str  # SQL, with {} for a column and ? for a pattern
    pattern: str  # it must pass in some column

    def sql(self, columns: list[str]) -> str:
        return f"({' OR '.join(map(self.test.format, columns))})"

    def values(self, columns: list[str]) -> list[str]:
        return [self.pattern] * len(columns)


class RowLookup:
    def __init__(
        self, db: sqlite3.Connection, scope: SearchScope, only: IndexedTable | None = None
    ) -> None:
        self._db = db
        self._scope = scope
        self._kinds = set(map(parse_kind, scope.kinds)) or set(KINDS)
        self._messages_by_kind: dict[str, set[int]] = {}
        # Which of a tool call's input and output are searched.
        self.tool_sides = [side for side in _TOOL_COLUMNS if {side, TextKind.TOOL} & self._kinds]
        searched = self._searched_columns()
        self._columns = {only: searched[only]} if only else searched
        db.create_function("has_part", 2, _has_part, deterministic=True)
        db.create_function("has_spaced", 2, _has_spaced, deterministic=True)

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
                    table_check = TextCheck("instr({}, ?)", cjk_run)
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

    def texts(self, numbers: Collection[int]) -> Iterator[tuple[IndexedTable, int, str]]:
        """Yield all the searched text of the sessions with these numbers."""
        for table, columns in self._columns.items():
            is_its = row_ids.sql_is_in_session(f"{table}.id", "value")
            if table == IndexedTable.SESSIONS:
                is_its = "number = value"
            rows = self._db.execute(
                f"""SELECT {table}.{_key(table)}, {", ".join(columns)} FROM json_each(?)
                CROSS JOIN {table} ON {is_its}""",
                [json.dumps(sorted(numbers))],
            )
            for row_id, *texts in rows:
                if self.allows(table, row_id):
                    yield from ((table, row_id, text) for text in texts if text)

    def commits(self, sha: str) -> set[int]:
        """Return the topics of the commits with this hash. Either may be the start of the other."""
        printed = "substr(text, 1, instr(text, ' ') - 1)"
        ids = self.select_ids(
            f"""SELECT id FROM topics WHERE id IN (SELECT rowid FROM topics_fts(?2))
            AND kind = 'commit' AND length({printed}) >= 7
            AND (instr(?1, {printed}) = 1 OR instr({printed}, ?1) = 1)""",
            [sha, f'"{sha[:7]}"*'],
        )
        return {row_id for row_id in ids if self.allows(IndexedTable.TOPICS, row_id)}

    def lengths(self, rows: Iterable[Row]) -> dict[Row, int]:
        """Count the characters of rows other than tool calls."""
        by_table = defaultdict(list)
        for table, row_id in rows:
            by_table[table].append(row_id)
        return {
            (table, row_id): length
            for table, ids in by_table.items()
            for row_id, length in self._db.execute(
                f"""SELECT {_key(table)}, length({self._columns[table][0]}) FROM {table}
                WHERE {_key(table)} IN (SELECT value FROM json_each(?))""",
                [json.dumps(ids)],
            )
        }

    def allows(self, table: IndexedTable, row_id: int) -> bool:
        """Is this row in the scope?"""
        return table in self._columns and row_id in self._allowed.get(table, (row_id,))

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

    @cached_property
    def passages(self) -> set[int]:
        """The messages that say what their sessions were about."""
        return self.select_ids("SELECT row_id FROM passages WHERE source = 'messages'")

    def turn_of(self, row: Row) -> int:
        """Return a number that the entries of one turn share, and no other rows."""
        table, row_id = row
        if table not in (IndexedTable.MESSAGES, IndexedTable.TOOL_CALLS):
            return -row_ids.session_number(row_id)
        prompts = in_order(self._messages_of(MessageKind.PROMPT))
        latest = prompts[at - 1] if (at := bisect_right(prompts, row_id)) else 0
        return max(latest, row_ids.row_id(row_ids.session_number(row_id), 0))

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
            if not self._kinds.isdisjoint(TopicKind):
                columns[IndexedTable.TOPICS] = ["text"]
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
            for table in (IndexedTable.DOCUMENTS, IndexedTable.TOPICS):
                allowed[table] = self.select_ids(
                    f"SELECT id FROM {table} WHERE kind IN (SELECT value FROM json_each(?))",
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


def _has_spaced(text: str | None, folded: str) -> bool:
    """Does the text have these words, with any white space between them?"""
    return folded in " ".join(fold(text or "").split())
