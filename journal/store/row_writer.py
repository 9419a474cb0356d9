"""Writing batches to the derived tables, and taking a session out of them."""

import sqlite3
from collections.abc import Iterable

from msgspec.structs import astuple

from journal.model.rows import Batch, Row
from journal.store import duplicates, tables
from journal.store.database import ROW_SPAN
from journal.store.row_ids import id_range
from journal.store.search_index import SearchIndex
from journal.store.tables import Stage

# Tables whose rows hang on a position, which go when the message there goes.
_BY_POSITION = ("images", "secrets")
_BY_ID = ("messages", "tool_calls", "files", "subagent_calls")

# Sessions, each with the position up to which its messages and calls are as they were, or 0.
Changes = dict[str, int]


class RowWriter:
    """Call `flush` before a commit. It says which sessions' rows changed."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.index = SearchIndex(db)
        self._changed: Changes = {}
        self._has_waiting_keys: set[int] = set()
        duplicates.prepare(db)

    def write(self, batch: Batch) -> None:
        if batch.replaces_all:
            self.clear(batch.session_id, batch.number)
        amended = [*batch.dropped_messages, *(result.position for result in batch.late_results)]
        only_adds = all(position > batch.follows for position in amended)
        self._touch([batch.session_id], batch.follows if only_adds else 0)
        base = batch.number * ROW_SPAN
        self._insert(batch, "messages", batch.messages.values(), with_id=True)
        self._insert(batch, "tool_calls", batch.calls.values(), with_id=True)
        self._insert(batch, "files", batch.touches)
        self._insert(batch, "subagent_calls", batch.subagent_calls)
        self._insert(batch, "turns", batch.turns)
        self._insert(batch, "commits", batch.commits)
        self._insert(batch, "pull_requests", batch.pull_requests)
        self._insert(batch, "images", batch.images)
        self._insert(batch, "secrets", batch.secrets)
        self.index.add("messages", [base + position for position in batch.messages])
        self.index.add("tool_calls", [base + position for position in batch.calls])
        self._amend(batch, base)
        self._tally(batch)
        duplicates.add_keys(self._db, batch)
        self._has_waiting_keys.add(batch.number)
        self._touch(duplicates.add_usage(self._db, batch))

    def clear(self, session_id: str, number: int) -> None:
        """Remove all that batches wrote for a session."""
        db = self._db
        if number in self._has_waiting_keys:
            self._settle_keys()
        self._touch({session_id} | duplicates.remove(db, session_id, number))
        for name in ("messages", "tool_calls"):
            self.index.remove(name, *id_range(number))
        for table in tables.of_stage(Stage.READ):
            tables.delete_session(db, table, session_id, number)

    def flush(self) -> Changes:
        self.index.flush()
        self._settle_keys()
        changed, self._changed = self._changed, {}
        return changed

    def _settle_keys(self) -> None:
        self._touch(duplicates.settle_keys(self._db))
        self._has_waiting_keys.clear()

    def _touch(self, session_ids: Iterable[str], after: int = 0) -> None:
        for session_id in session_ids:
            self._changed[session_id] = min(self._changed.get(session_id, after), after)

    def _insert(self, batch: Batch, table: str, rows: Iterable[Row], with_id: bool = False) -> None:
        fields = next((row.__struct_fields__ for row in rows), None)
        if fields is None:
            return
        columns = {name: f"?{place}" for place, name in enumerate(fields, start=1)}
        if table in _BY_ID:
            position = columns["position"] if with_id else columns.pop("position")
            columns["id"] = f"{batch.number * ROW_SPAN:d} + {position}"
        columns["session_id"] = f"?{len(fields) + 1}"
        session = (batch.session_id,)
        self._db.executemany(
            f"INSERT OR IGNORE INTO {table} ({', '.join(columns)}) "
            f"VALUES ({', '.join(columns.values())})",
            [astuple(row) + session for row in rows],
        )

    def _amend(self, batch: Batch, base: int) -> None:
        db = self._db
        for result in batch.late_results:
            row_id = base + result.position
            self.index.remove("tool_calls", row_id, row_id)
            db.execute(
                """UPDATE tool_calls SET output = ?, is_error = ?, is_truncated = ?,
                terms = terms || ? WHERE id = ?""",
                [result.output, result.is_error, result.is_truncated, result.terms, row_id],
            )
            self.index.add("tool_calls", [row_id])
        for position in batch.dropped_messages:
            self.index.remove("messages", base + position, base + position)
            db.execute("DELETE FROM messages WHERE id = ?", [base + position])
            for table in _BY_POSITION:
                sql = f"DELETE FROM {table} WHERE session_id = ? AND position = ?"
                db.execute(sql, [batch.session_id, position])
        for position in batch.failed_touches:
            db.execute("DELETE FROM files WHERE id = ?", [base + position])
        for report in batch.agent_reports:
            db.execute(
                "UPDATE subagent_calls SET agent_id = ?, tokens = ?, duration_ms = ? WHERE id = ?",
                [report.agent_id, report.tokens, report.duration_ms, base + report.position],
            )
        for first, last in batch.rewound:
            for table in ("messages", "tool_calls"):
                sql = f"UPDATE {table} SET is_rewound = 1 WHERE id BETWEEN ? AND ?"
                db.execute(sql, [base + first, base + last])

    def _tally(self, batch: Batch) -> None:
        db, session_id = self._db, batch.session_id
        db.executemany(
            """INSERT INTO record_types (session_id, type, is_known, records) VALUES (?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET records = records + excluded.records""",
            [
                (session_id, name, name not in batch.unknown_types, records)
                for name, records in batch.record_types.items()
            ],
        )
        db.executemany(
            "INSERT OR IGNORE INTO damaged_lines (session_id, line, reason) VALUES (?, ?, ?)",
            [(session_id, *damage) for damage in batch.damaged_lines.items()],
        )
        db.executemany(
            "INSERT OR REPLACE INTO summaries (session_id, leaf_key, text) VALUES (?, ?, ?)",
            [(session_id, *summary) for summary in batch.summaries.items()],
        )
