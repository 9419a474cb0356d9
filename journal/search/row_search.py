"""Finding single rows and not sessions: the entries of one session, or the rows of one table."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import NamedTuple

from journal.query import sessions
from journal.query.filters import Filters
from journal.query.sessions import Session
from journal.search import syntax
from journal.search.candidates import Evidence
from journal.search.clause_matching import ClauseMatcher
from journal.search.filtered_sessions import SearchSpace, load_space
from journal.search.row_lookup import RowLookup
from journal.search.row_sets import IndexedTable, Row
from journal.search.snippets import Highlighter, Sought
from journal.search.targets import Extent, Span, Target, fold
from journal.search.text_kinds import SearchScope
from journal.search.vocabulary import Vocabulary
from journal.search.word_finder import WordFinder
from journal.store import row_ids

# The position that stands for a session's notes and documents, which come before its entries.
FRONT_MATTER = 0
_READ_TABLES = (IndexedTable.MESSAGES, IndexedTable.TOOL_CALLS, IndexedTable.DOCUMENTS)


class SessionHits(NamedTuple):
    positions: list[int]  # in order
    words_sought: int
    words_found: int  # in each hit: as many as any entry of the family has
    in_relatives: dict[str, int]  # the hits in the rest of its family, by session id
    spans: Callable[[str], Sequence[Span]]  # finds in any text what to highlight


class TableRows(NamedTuple):
    ids: set[int]
    highlighter: Highlighter


def in_session(db: sqlite3.Connection, session: Session, text: str) -> SessionHits:
    """Match words as a search does. Where that finds nothing, take the text as a part of a word."""
    scope = SearchScope(session_id=sessions.find_root(db, session.id).id)
    space = load_space(db, Filters(), scope)
    evidence = WordFinder().find(syntax.parse(text), space).evidence
    parts = Counter(row for part in evidence for row in _rows_in_family(space, part))
    if not parts:
        evidence = [_as_part_of_word(space, text)]
        parts = Counter(_rows_in_family(space, evidence[0]))
    most = max(parts.values(), default=0)
    places = {
        (row_ids.session_number(id_), _position(table, id_))
        for (table, id_), number in parts.items()
        if number == most
    }
    own = sessions.number(db, session.id)
    others = Counter(number for number, _ in sorted(places) if number != own)
    return SessionHits(
        positions=sorted(position for number, position in places if number == own),
        words_sought=len(evidence),
        words_found=most,
        in_relatives={sessions.id_of(db, number): hits for number, hits in others.items()},
        spans=Highlighter(Sought(part.targets) for part in evidence).spans,
    )


def in_table(db: sqlite3.Connection, table: IndexedTable, text: str) -> TableRows:
    """Return the rows that each match the whole query. No spelling is corrected."""
    clauses = syntax.parse(text).clauses
    with closing(Vocabulary(db)) as vocabulary:
        matcher = ClauseMatcher(RowLookup(db, SearchScope(), only=table), vocabulary)
        if any(clause.is_negated for clause in clauses):
            # `rm -rf` is text to look for, wherever it occurs just so.
            whole = syntax.join(*clauses)
            if all(one.is_negated for one in clauses) or matcher.match_exactly(whole).row_count:
                clauses = [whole]
        wanted = [matcher.match_exactly(one) for one in clauses if not one.is_negated]
        unwanted = [matcher.match_exactly(one) for one in clauses if one.is_negated]
    with_each = [part.rows.get(table, set()) for part in wanted] or [set()]
    ids = set.intersection(*with_each).difference(*(one.rows.get(table, ()) for one in unwanted))
    return TableRows(ids, Highlighter(Sought(part.targets) for part in wanted))


def _rows_in_family(space: SearchSpace, part: Evidence) -> list[Row]:
    """Code counts without its punctuation only where the family does not have it as typed."""
    as_typed = _rows_in_family(space, part.literal) if part.literal else []
    found = space.of_families(part.rows, list(space.roots))
    return as_typed or [row for _, row in found if row[0] in _READ_TABLES]


def _as_part_of_word(space: SearchSpace, text: str) -> Evidence:
    rows: dict[IndexedTable, set[int]] = {table: set() for table in IndexedTable}
    if sought := fold(text.strip()):
        for table, row_id, content in space.lookup.texts(space.root_of):
            if sought in fold(content):
                rows[table].add(row_id)
    return Evidence(rows, frozenset([Target(sought, Extent.ANYWHERE)]))


def _position(table: IndexedTable, row_id: int) -> int:
    return FRONT_MATTER if table == IndexedTable.DOCUMENTS else row_ids.position_of(row_id)
