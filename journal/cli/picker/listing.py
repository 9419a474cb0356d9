"""Loading one page of the picker's list: the results of a query, or else the latest sessions."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from journal import search
from journal.cli.context import age_notice
from journal.cli.picker import scope
from journal.formatting import display
from journal.query import journal_status, session_ends, sessions
from journal.query.filters import Filters
from journal.query.session_ends import SessionEnds
from journal.query.sessions import Session
from journal.search import Hit

PAGE_SIZE = 50
_HITS_PER_ROW = 6


class Request(NamedTuple):
    query: str
    filters: Filters
    offset: int = 0


class Row(NamedTuple):
    session: Session
    short_id: str
    branch: str
    hits: Sequence[Hit] = ()
    hit_count: int = 0
    ends: SessionEnds | None = None  # only where no hit is in a message or a tool call

    @property
    def best_hit(self) -> Hit | None:
        """The hit to open the session at. One in a title or a document has no place to open."""
        return next((hit for hit in self.hits if hit.anchor), None)


class Page(NamedTuple):
    rows: Sequence[Row] = ()
    total: int = 0
    hidden_trivial: int = 0
    notice: str = ""
    error: str = ""


def load(db: sqlite3.Connection, request: Request) -> Page:
    return _results(db, request) if request.query else _latest(db, request)


def _results(db: sqlite3.Connection, request: Request) -> Page:
    query, filters, offset = request
    found = search.run(db, query, filters, limit=PAGE_SIZE, offset=offset, max_hits=_HITS_PER_ROW)
    rows = [_row(db, one.session, one.branch, one.hits, one.hit_count) for one in found.results]
    notice = display.match_notice(found)
    if found.elsewhere and not found.total:
        notice = display.matches_elsewhere(found)
        notice += " Tab searches all projects." if scope.is_narrowed(filters) else ""
    return Page(rows, found.total, found.hidden_trivial, found.warning or notice)


def _latest(db: sqlite3.Connection, request: Request) -> Page:
    latest = sessions.recent(db, request.filters, PAGE_SIZE, request.offset)
    total, hidden_trivial = sessions.count(db, request.filters)
    rows = [
        _row(db, one, sessions.matched_branch(db, one, request.filters.branch)) for one in latest
    ]
    return Page(rows, total, hidden_trivial, _status_notice(db))


def _row(
    db: sqlite3.Connection,
    session: Session,
    branch: str | None,
    hits: Sequence[Hit] = (),
    hit_count: int = 0,
) -> Row:
    row = Row(session, sessions.short_id(db, session.id), display.branch(branch), hits, hit_count)
    return row if row.best_hit else row._replace(ends=session_ends.load(db, session.id))


def _status_notice(db: sqlite3.Connection) -> str:
    """Other commands say this on stderr, which the picker would cover."""
    if notice := journal_status.filling_notice(db):
        return notice
    if days := journal_status.days_behind(db):
        return age_notice(days)
    return journal_status.upgrade_notice(db) or ""
