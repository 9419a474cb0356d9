"""Giving Datasette's search boxes the journal's own matching: any text, word forms and code."""

import asyncio
import json
import sqlite3
from contextlib import closing, suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from datasette.utils import await_me_maybe, escape_fts

from journal.search import row_search
from journal.search.clause_matching import any_of
from journal.search.row_search import TableRows
from journal.search.row_sets import IndexedTable
from journal.search.vocabulary import Vocabulary
from journal.store import database
from journal.store.search_index import INDEXED

_VIEW_PREFIX = "browse_"


def add_functions(db: sqlite3.Connection, journal: Path) -> None:
    """`escape_fts` is Datasette's own, which the canned search calls with or without the plugin."""
    db.create_function("journal_matches", 2, partial(_matching_ids, journal))
    db.create_function("escape_fts", 1, partial(_with_word_forms, journal))


async def improved(journal: Path, table: str, hook_result: Any) -> Any:
    """Take what a `filters_from_request` hook gave. If it is Datasette's search, change its SQL."""
    filters = await await_me_maybe(hook_result)
    is_search = filters and any("escape_fts(:search)" in sql for sql in filters.where_clauses)
    if is_search and (indexed := indexed_table(table)):
        text = filters.params["search"]
        # The rows are found now, so that the time does not count against a query or a facet.
        await asyncio.to_thread(matches, journal, indexed, text)
        key, _ = INDEXED[indexed]
        test = f"{key} in (select value from json_each(journal_matches('{indexed}', :search)))"
        filters.where_clauses = [test] if text.strip() else []
    return filters


def indexed_table(name: str) -> IndexedTable | None:
    """Return the table whose index searches a table or a view."""
    return next((one for one in IndexedTable if one == name.removeprefix(_VIEW_PREFIX)), None)


def matches(journal: Path, table: IndexedTable, text: str) -> TableRows:
    """One page asks for its rows, its count and each facet, so the answer is kept until a write."""
    written = []
    for path in (journal, Path(f"{journal.resolve()}-wal")):
        with suppress(FileNotFoundError):
            written.append(path.stat().st_mtime_ns)
    return _matches_as_of(journal, table, text, max(written, default=0))


@lru_cache(maxsize=4)
def _matches_as_of(journal: Path, table: IndexedTable, text: str, written_ns: int) -> TableRows:
    with database.reading(journal) as db:
        return row_search.in_table(db, table, text)


def _matching_ids(journal: Path, table: str, text: str) -> str:
    return json.dumps(sorted(matches(journal, IndexedTable(table), text).ids))


def _with_word_forms(journal: Path, text: str) -> str:
    parts = []
    with database.reading(journal) as db, closing(Vocabulary(db)) as vocabulary:
        for piece in text.split() if '"' not in text else [text]:
            if words := vocabulary.tokenize(piece):
                forms = vocabulary.forms(words[0]) if piece.isalpha() else []
                parts.append(f"({any_of(forms) or escape_fts(piece)})")
    return " AND ".join(parts) or '""'
