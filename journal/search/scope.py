"""Which rows a search may match, and finding those that match one expression."""

import json
import re
import sqlite3
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from journal.errors import JournalError
from journal.store.database import ROW_SPAN
from journal.store.search_index import INDEXED
from journal.text import without_surrogates

MESSAGE_KINDS = (
    *("prompt", "answer", "command", "command_output", "reply", "thinking", "recap", "task"),
    "notice",
)
_DOCUMENT_KINDS = ("note", "plan", "tasks")
_TOOL_COLUMNS = {"tool_input": "input_text", "tool_output": "output"}
KINDS = (*MESSAGE_KINDS, "tool", *_TOOL_COLUMNS, "title", *_DOCUMENT_KINDS)
_OTHER_NAMES = {
    "input": "tool_input",
    "output": "tool_output",
    "tool_call": "tool",
    "replies": "reply",
}

LIKE, HAS_PART = "{} LIKE ? ESCAPE '\x01'", "has_part(CAST({} AS BLOB), CAST(? AS BLOB))"
_PART_EDGE = re.compile(rb"(?<![A-Za-z])|(?![A-Za-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")

# Ids by table. A title's id is its session's number.
Rows = dict[str, set[int]]


class _Ids(set[int]):
    """It remembers its list, which an index gives in order and is slow to sort again from a set."""

    def __init__(self, listed: list[int]) -> None:
        super().__init__(listed)
        self.listed = listed


def in_order(ids: set[int]) -> list[int]:
    return sorted(ids.listed if isinstance(ids, _Ids) else ids)


class SearchScope(NamedTuple):
    kinds: Sequence[str] = ()
    tool: str | None = None
    errors: bool = False
    session_id: str | None = None

    @property
    def is_narrowed(self) -> bool:
        return bool(self.kinds or self.tool or self.errors)


class Check(NamedTuple):
    """What the text itself must hold, beyond what the index can tell."""

    test: str  # SQL about a column and a pattern. Each pattern must pass in some column.
    patterns: tuple[str, ...]


class RowFinder:
    def __init__(self, db: sqlite3.Connection, within: SearchScope) -> None:
        self._db = db
        self._within = within
        db.create_function("has_part", 2, _has_part, deterministic=True)
        kinds = set(map(_kind, within.kinds)) or set(KINDS)
        self.tool_columns = [c for kind, c in _TOOL_COLUMNS.items() if {kind, "tool"} & kinds]
        self._columns = {
            "sessions": ["title"] * ("title" in kinds),
            "messages": ["text"] * bool(kinds & set(MESSAGE_KINDS)),
            "documents": ["text"] * bool(kinds & set(_DOCUMENT_KINDS)),
            "tool_calls": self.tool_columns,
        }
        self._kinds = kinds
        only_tools = within.tool or within.errors
        self.tables = [
            t for t, c in self._columns.items() if c and (t == "tool_calls" or not only_tools)
        ]
        self._of_kind: dict[str, set[int]] = {}

    def ids(self, sql: str, values: Sequence[object] = ()) -> set[int]:
        # One JSON array crosses into Python far quicker than many rows do.
        sql = f"WITH found (id) AS ({sql}) SELECT json_group_array(id) FROM found"
        return _Ids(json.loads(self._db.execute(sql, values).fetchone()[0]))

    def messages_of(self, kind: str) -> set[int]:
        if kind not in self._of_kind:
            self._of_kind[kind] = self.ids("SELECT id FROM messages WHERE kind = ?", [kind])
        return self._of_kind[kind]

    def of_kinds(self, messages: set[int], kinds: Sequence[str]) -> set[int]:
        return set().union(*(messages & self.messages_of(kind) for kind in kinds if messages))

    @cached_property
    def copies(self) -> Rows:
        found = {
            t: self.ids(f"SELECT id FROM {t} WHERE is_copy") for t in ("messages", "tool_calls")
        }
        # A fork that is titled by its opening words has those from its origin.
        found["sessions"] = self.ids(
            """SELECT number FROM sessions WHERE number IN (SELECT value FROM json_each(?))
            AND title_source IN ('prompt', 'command', 'plan')""",
            [json.dumps(list({row_id // ROW_SPAN for row_id in found["messages"]}))],
        )
        return found

    def matching(self, expression: str, check: Check | None = None, *, cjk: str = "") -> Rows:
        """`cjk` is the run of characters that `expression` looks for in the `terms` column."""
        found = {}
        for table in self.tables:
            columns, test = self._columns[table], check
            if cjk and table == "tool_calls" and len(columns) == 1:
                # The terms of a call's input and of its output share one column.
                test = Check("instr({}, ?)", (cjk,))
            is_narrowed = table == "tool_calls" and len(columns) == 1 and not cjk
            values = [f"{columns[0]} : ({expression})" if is_narrowed else expression]
            sql = f"SELECT rowid FROM {table}_fts WHERE {table}_fts MATCH ?"
            if test:
                key = INDEXED[table][0]
                sql = (
                    f"SELECT {key} FROM {table} WHERE {key} IN ({sql}) AND {_holds(columns, test)}"
                )
                values += [pattern for pattern in test.patterns for _ in columns]
            found[table] = self._allowed(table, self.ids(sql, values))
        return found

    def scanning(self, check: Check) -> Rows:
        """Read all the text, for what has no word in it to look up."""
        found = {}
        for table in self.tables:
            columns = self._columns[table]
            sql = f"SELECT {INDEXED[table][0]} FROM {table} WHERE {_holds(columns, check)}"
            values = [pattern for pattern in check.patterns for _ in columns]
            found[table] = self._allowed(table, self.ids(sql, values))
        return found

    def everything(self) -> Rows:
        limited = {table: self._limits.get(table) for table in self.tables}
        return {
            table: self.ids(f"SELECT {INDEXED[table][0]} FROM {table}") if ids is None else ids
            for table, ids in limited.items()
        }

    def _allowed(self, table: str, ids: set[int]) -> set[int]:
        return ids & self._limits[table] if table in self._limits else ids

    @cached_property
    def _limits(self) -> Rows:
        within, limits = self._within, {}
        if within.kinds:
            limits["messages"] = set().union(*map(self.messages_of, self._kinds))
            limits["documents"] = self.ids(
                "SELECT id FROM documents WHERE kind IN (SELECT value FROM json_each(?))",
                [json.dumps(list(self._kinds))],
            )
        if within.tool or within.errors:
            limits["tool_calls"] = self.ids(
                """SELECT id FROM tool_calls INDEXED BY tool_calls_name
                WHERE (?1 = '' OR instr('__' || lower(name) || '__', '__' || lower(?1) || '__'))
                    AND is_error >= ?2""",
                # An MCP tool, mcp__server__tool, also goes by its server or by its own name.
                [without_surrogates(within.tool or ""), within.errors],
            )
        return limits


def _kind(typed: str) -> str:
    name = typed.lower().replace("-", "_")
    for candidate in (name, name.removesuffix("s")):
        if (kind := _OTHER_NAMES.get(candidate, candidate)) in KINDS:
            return kind
    raise JournalError(f"{typed!r} is not a kind of text. Use one of: {', '.join(KINDS)}.")


def _holds(columns: list[str], check: Check) -> str:
    in_any = " OR ".join(map(check.test.format, columns))
    return " AND ".join([f"({in_any})"] * len(check.patterns))


def _has_part(text: bytes | None, word: bytes) -> bool:
    """`port` is a part of `readPort` and `PORTNumber`, but not of `import`."""
    if not text:
        return False
    lowered, start = text.lower(), -1
    while (start := lowered.find(word, start + 1)) >= 0:
        if _PART_EDGE.match(text, start) and _PART_EDGE.match(text, start + len(word)):
            return True
    return False
