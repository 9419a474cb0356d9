"""Keeping the search indexes and the vocabulary in step with the rows.

There are no triggers: filling an index with one statement is several times quicker.
"""

import json
import sqlite3
from collections.abc import Iterable

from journal.store import journal_state
from journal.store.journal_state import StateKey
from journal.store.tables import TABLES, Owner

TOKENIZER = "unicode61 remove_diacritics 2"
# Each indexed table, with the column that is the index's rowid and the indexed columns.
INDEXED = {
    table.name: ("number" if table.owner == Owner.NUMBER else "id", ", ".join(table.indexed))
    for table in TABLES.values()
    if table.indexed
}
# Up to this many new rows, tokenizing them again is quicker than reading a whole index's words.
_FEW_ROWS = 1000
# No more than this of the rows that are being replaced is held in memory.
_MAX_REPLACED_CHARS = 16_000_000
# Chinese, Japanese and Korean are found through `terms`, and would swamp the vocabulary.
_ADD_WORDS = """
    INSERT OR IGNORE INTO vocabulary (word) SELECT term FROM temp.{words}
    WHERE length(term) <= 200 AND term NOT GLOB '*[' || char(0x3005, 45, 0xD7A3) || ']*'
"""

_Texts = list[str | None]


class SearchIndex:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._new: dict[str, set[int]] = {table: set() for table in INDEXED}
        # What the index holds for each row that is being replaced, by table and id.
        self._replaced: dict[str, dict[int, _Texts]] = {table: {} for table in INDEXED}
        self._replaced_chars = 0

    def add(self, table: str, ids: Iterable[int]) -> None:
        """Have `flush` index these rows."""
        self._new[table].update(ids)

    def remove(self, table: str, first: int, last: int) -> None:
        """Call this before the rows change or go: an index needs their text to remove them."""
        key, columns = INDEXED[table]
        rows = self._db.execute(
            f"SELECT {key} FROM {table} WHERE {key} BETWEEN ? AND ?", [first, last]
        )
        ids = {row_id for (row_id,) in rows}
        if indexed := ids - self._new[table]:
            self._db.execute(
                f"""INSERT INTO {table}_fts ({table}_fts, rowid, {columns})
                SELECT 'delete', {key}, {columns} FROM {table}
                WHERE {key} IN (SELECT value FROM json_each(?)) ORDER BY {key}""",
                [json.dumps(list(indexed))],
            )
        self._new[table] -= ids

    def replace(self, table: str, first: int, last: int) -> None:
        """Like `remove`, for rows that may come back as they were, and then cost no work."""
        key, columns = INDEXED[table]
        sql = f"SELECT {key}, {columns} FROM {table} WHERE {key} BETWEEN ? AND ?"
        for row_id, *texts in self._db.execute(sql, [first, last]):
            if row_id in self._new[table]:
                self._new[table].remove(row_id)
            elif self._replaced_chars < _MAX_REPLACED_CHARS:
                self._replaced[table][row_id] = texts
                self._replaced_chars += sum(len(text or "") for text in texts)
            else:
                self.remove(table, row_id, last)
                break

    def flush(self) -> None:
        db = self._db
        for table in INDEXED:
            self._remove_replaced(table)
        self._replaced_chars = 0
        if sum(map(len, self._new.values())) > _FEW_ROWS:
            journal_state.put(db, StateKey.VOCABULARY_PENDING)
        is_vocabulary_pending = journal_state.get(db, StateKey.VOCABULARY_PENDING)
        for table, ids in self._new.items():
            if not ids:
                continue
            key, columns = INDEXED[table]
            rows = f"FROM {table} WHERE {key} IN (SELECT value FROM json_each(?)) ORDER BY {key}"
            values = [json.dumps(sorted(ids))]
            sql = f"INSERT INTO {table}_fts (rowid, {columns}) SELECT {key}, {columns} {rows}"
            db.execute(sql, values)
            if not is_vocabulary_pending:
                self._add_words(columns, rows, values)
            ids.clear()

    def complete_vocabulary(self) -> None:
        """Fill the vocabulary from the indexes' own word lists, if a bulk fill skipped it."""
        db = self._db
        if not journal_state.get(db, StateKey.VOCABULARY_PENDING):
            return
        for table in INDEXED:
            words = f"{table}_words"
            db.execute(
                f"CREATE VIRTUAL TABLE IF NOT EXISTS temp.{words} "
                f"USING fts5vocab(main, {table}_fts, row)"
            )
            db.execute(_ADD_WORDS.format(words=words))
        journal_state.delete(db, StateKey.VOCABULARY_PENDING)

    def rebuild(self) -> None:
        """Make the indexes again from the rows. This leaves no word of a removed row behind."""
        self.flush()
        for table in INDEXED:
            self._db.execute(f"INSERT INTO {table}_fts ({table}_fts) VALUES ('rebuild')")
        self._db.execute("DELETE FROM vocabulary")
        journal_state.put(self._db, StateKey.VOCABULARY_PENDING)
        self.complete_vocabulary()

    def _remove_replaced(self, table: str) -> None:
        """Take out of the index what has changed or gone. The rest needs no adding."""
        if not (replaced := self._replaced[table]):
            return
        key, columns = INDEXED[table]
        rows = self._db.execute(
            f"SELECT {key}, {columns} FROM {table} WHERE {key} IN (SELECT value FROM json_each(?))",
            [json.dumps(list(replaced.keys() & self._new[table]))],
        )
        for row_id, *texts in rows:
            if texts == replaced[row_id]:
                del replaced[row_id]
                self._new[table].remove(row_id)
        self._db.executemany(
            f"""INSERT INTO {table}_fts ({table}_fts, rowid, {columns})
            VALUES ('delete', ?{", ?" * len(TABLES[table].indexed)})""",
            [(row_id, *texts) for row_id, texts in sorted(replaced.items())],
        )
        replaced.clear()

    def _add_words(self, columns: str, rows: str, values: list[str]) -> None:
        db = self._db
        db.execute(
            "CREATE VIRTUAL TABLE IF NOT EXISTS temp.scratch USING fts5"
            f"(text, content='', detail=none, tokenize='{TOKENIZER}')"
        )
        db.execute(
            "CREATE VIRTUAL TABLE IF NOT EXISTS temp.scratch_words USING fts5vocab(scratch, row)"
        )
        text = " || ' ' || ".join(f"coalesce({column}, '')" for column in columns.split(", "))
        db.execute(f"INSERT INTO temp.scratch (text) SELECT {text} {rows}", values)
        db.execute(_ADD_WORDS.format(words="scratch_words"))
        db.execute("INSERT INTO temp.scratch (scratch) VALUES ('delete-all')")
