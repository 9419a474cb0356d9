"""The public Python API. Import its names from `journal`."""

import os
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Self, TypedDict, Unpack

from journal import config, search
from journal.errors import JournalError, NotFoundError
from journal.query import dates, entries, sessions
from journal.query.entries import Message, ToolCall
from journal.query.filters import Filters
from journal.query.sessions import Session
from journal.search import Hit, Result, Results
from journal.store import database

__all__ = [
    "Hit",
    "Journal",
    "JournalError",
    "Message",
    "NotFoundError",
    "Result",
    "Results",
    "Session",
    "ToolCall",
    "open",
]


class _Selection(TypedDict, total=False):
    project: str | None
    since: date | str | None
    until: date | str | None
    branch: str | None
    tags: Sequence[str]
    starred: bool
    machine: str | None
    include_trivial: bool


class Journal:
    """Read-only. Each call sees the journal as it is then, and holds nothing open afterwards."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with database.reading(path):
            pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        pass

    def search(
        self,
        query: str,
        *,
        kinds: Sequence[str] = (),
        tool: str | None = None,
        errors: bool = False,
        limit: int = 10,
        offset: int = 0,
        **filters: Unpack[_Selection],
    ) -> Results:
        """The same results as `journal search`."""
        _check_counts(limit, offset)
        within = search.SearchScope(_listed(kinds), tool, errors)
        with database.reading(self.path) as db:
            return search.run(db, query, _filters(**filters), within, limit=limit, offset=offset)

    def sessions(self, *, limit: int | None = None, **filters: Unpack[_Selection]) -> list[Session]:
        """Latest first."""
        _check_counts(limit or 0)
        with database.reading(self.path) as db:
            return sessions.recent(db, _filters(**filters), limit)

    def session(self, session_id: str) -> Session:
        """Takes a whole id or a unique prefix, as the next two do."""
        with database.reading(self.path) as db:
            return sessions.find(db, session_id)

    def entries(self, session_id: str) -> list[Message | ToolCall]:
        """A session's messages and tool calls in order, with secrets as they were written."""
        with database.reading(self.path) as db:
            return entries.window(db, sessions.find(db, session_id).id)

    def subagents(self, session_id: str) -> list[Session]:
        with database.reading(self.path) as db:
            return sessions.subagents(db, sessions.find(db, session_id).id)


def open(path: str | os.PathLike[str] | None = None) -> Journal:
    """The journal at `path`, or else the one that the commands use."""
    return Journal(config.load().db if path is None else config.absolute(os.fspath(path)))


def _filters(
    since: date | str | None = None,
    until: date | str | None = None,
    project: str | None = None,
    branch: str | None = None,
    tags: Sequence[str] = (),
    starred: bool = False,
    machine: str | None = None,
    include_trivial: bool = False,
) -> Filters:
    days = dates.between(*(str(day)[:10] if day else None for day in (since, until)))
    return Filters(project, None, days, branch, _listed(tags), starred, machine, include_trivial)


def _listed(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _check_counts(*counts: int) -> None:
    if min(counts) < 0:
        raise JournalError("A limit or an offset cannot be negative.")
