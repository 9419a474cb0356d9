"""Writing batches to the derived tables, and taking a session out of them."""

import sqlite3
from collections.abc import Iterable

from msgspec.structs import asdict, astuple

from journal.model.kinds import Detail, FileAction, MessageKind, Role
from journal.model.rows import Batch, Row
from journal.store import duplicates, tables
from journal.store.row_ids import id_range, row_id, sql_row_id
from journal.store.search_index import SearchIndex
from journal.store.tables import TABLES, Owner, Stage

# Their rows belong to the message at their position, and go when it goes.
_MESSAGE_PARTS = ("images", "secrets")
_FILE_TABLES = ("files", "patch_files")
# Their rows belong to the tool call with their id, and have no position of their own.
CALL_PARTS = (*_FILE_TABLES, "subagent_calls", "planning_calls")

# These adapters change no value. Without one, sqlite3 looks for one on each value, which doubles
# the time that it takes to bind. They are built-in functions, since Python ones would be as slow.
sqlite3.register_adapter(bool, int)
sqlite3.register_adapter(type(None), {None: None}.get)
for _enum in (Detail, FileAction, MessageKind, Role):
    sqlite3.register_adapter(_enum, str.__str__)

# Each session whose rows changed, with the position up to which its entries are as they were, or 0.
Changes = dict[str, int]


class RowWriter:
    """Call `flush` before a commit. It says which sessions' rows changed."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.index = SearchIndex(db)
        self._changes: Changes = {}
        self._keys = duplicates.RecordKeys(db)

    def write(self, batch: Batch) -> None:
        if batch.replaces_all:
            self.clear(batch.session_id, batch.number)
        amended = [*batch.dropped_messages, *(result.position for result in batch.late_results)]
        amended += [reply.position for reply in batch.usage.values()]
        only_adds = all(position > batch.follows for position in amended)
        self._record_change([batch.session_id], batch.follows if only_adds else 0)
        for table, rows in batch.new_rows().items():
            self._insert(batch, table, rows)
        self.index.add("messages", [row_id(batch.number, at) for at in batch.messages])
        self.index.add("tool_calls", [row_id(batch.number, at) for at in batch.calls])
        self._amend_earlier_rows(batch)
        self._write_bookkeeping(batch)
        self._keys.add(batch)
        self._record_change(duplicates.add_usage(self._db, batch))

    def clear(self, session_id: str, number: int) -> None:
        """Remove all that batches wrote for a session."""
        self._keys.remove_session(number)
        self._record_change({session_id} | duplicates.remove_session(self._db, session_id))
        for table in tables.of_stage(Stage.PARSED):
            if table.indexed:
                self.index.replace(table.name, *id_range(number))
            tables.delete_session(self._db, table, session_id, number)

    def flush(self) -> Changes:
        self.index.flush()
        self._record_change(self._keys.flush())
        changes, self._changes = self._changes, {}
        return changes

    def _record_change(self, session_ids: Iterable[str], after: int = 0) -> None:
        for session_id in session_ids:
            self._changes[session_id] = min(self._changes.get(session_id, after), after)

    def _insert(self, batch: Batch, table: str, rows: Iterable[Row]) -> None:
        fields = next((row.__struct_fields__ for row in rows), None)
        if fields is None:
            return
        columns = {name: f"?{n}" for n, name in enumerate(fields, start=1)}
        if TABLES[table].owner == Owner.ROW_ID:
            columns["id"] = sql_row_id(f"{batch.number:d}", columns["position"])
        if table in CALL_PARTS:
            del columns["position"]
        columns["session_id"] = f"?{len(fields) + 1}"
        session = (batch.session_id,)
        self._db.executemany(
            f"INSERT OR IGNORE INTO {table} ({', '.join(columns)}) "
            f"VALUES ({', '.join(columns.values())})",
            [astuple(row) + session for row in rows],
        )

    def _amend_earlier_rows(self, batch: Batch) -> None:
        db, number = self._db, batch.number
        for result in batch.late_results:
            call_id = row_id(number, result.position)
            self.index.remove("tool_calls", call_id, call_id)
            db.execute(
                """UPDATE tool_calls SET output = :output, is_error = :is_error,
                    is_declined = :is_declined, is_truncated = :is_truncated,
                    terms = terms || :terms
                WHERE id = :id""",
                {**asdict(result), "id": call_id},
            )
            self.index.add("tool_calls", [call_id])
        for position in batch.dropped_messages:
            message_id = row_id(number, position)
            self.index.remove("messages", message_id, message_id)
            db.execute("DELETE FROM messages WHERE id = ?", [message_id])
            for table in _MESSAGE_PARTS:
                sql = f"DELETE FROM {table} WHERE session_id = ? AND position = ?"
                db.execute(sql, [batch.session_id, position])
        for position in batch.failed_file_calls:
            for table in _FILE_TABLES:
                db.execute(f"DELETE FROM {table} WHERE id = ?", [row_id(number, position)])
        for position, subject in batch.amended_commits:
            db.execute(
                "DELETE FROM commits WHERE session_id = ? AND position = ? AND subject = ?",
                [batch.session_id, position, subject],
            )
        # A link to a pull request may come before the result of the call that opened it.
        db.executemany(
            "UPDATE pull_requests SET title = ?, branch = ? WHERE session_id = ? AND url = ?",
            [
                (it.title, it.branch, batch.session_id, it.url)
                for it in batch.pull_requests
                if it.title
            ],
        )
        for one in batch.subagent_results:
            db.execute(
                "UPDATE subagent_calls SET agent_id = ?, tokens = ?, duration_ms = ? WHERE id = ?",
                [one.agent_id, one.tokens, one.duration_ms, row_id(number, one.position)],
            )
        for first, last in batch.rewound:
            for table in ("messages", "tool_calls"):
                sql = f"UPDATE {table} SET is_rewound = 1 WHERE id BETWEEN ? AND ?"
                db.execute(sql, id_range(number, first, last))

    def _write_bookkeeping(self, batch: Batch) -> None:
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
            [(session_id, line, reason) for line, reason in batch.damaged_lines.items()],
        )
        db.executemany(
            "INSERT OR REPLACE INTO summaries (session_id, leaf_key, text) VALUES (?, ?, ?)",
            [(session_id, key, text) for key, text in batch.summaries.items()],
        )
