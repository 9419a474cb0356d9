"""The public Python API. Import its names from `journal`."""

import os
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Literal, Self, TypedDict, Unpack

from journal import config, files, search
from journal.errors import JournalError, NotFoundError
from journal.query import blame, dates, entries, sessions
from journal.query.blame.results import Blame, Touch
from journal.query.entries import Message, ToolCall
from journal.query.failures import Failure, Fix, FixStep
from journal.query.filters import Filters
from journal.query.sessions import Session
from journal.search import Hit, Result, Results
from journal.store import database
from journal.tracing.evidence import Evidence

__all__ = [
    "Blame",
    "Blames",
    "Evidence",
    "Failure",
    "Fix",
    "FixStep",
    "Hit",
    "Journal",
    "JournalError",
    "Message",
    "NotFoundError",
    "Result",
    "Results",
    "Session",
    "ToolCall",
    "Touch",
    "open",
]


class _FilterArguments(TypedDict, total=False):
    project: str | None
    since: date | str | None
    until: date | str | None
    branch: str | None
    tags: Sequence[str]
    starred: bool
    machine: str | None
    agent: str | None
    include_trivial: bool


class Blames(list[Blame]):
    """A list, with `notices` that say where git or the file could not be read."""

    def __init__(self, found: Sequence[Blame], notices: Sequence[str]) -> None:
        super().__init__(found)
        self.notices = tuple(notices)


class Journal:
    """A journal, open for reading only.

    Each call sees the journal as it is then, and holds nothing open afterwards.
    """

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
        session: str | None = None,
        regex: bool = False,
        semantic: bool = True,
        sort: Literal["relevance", "date", "oldest"] = "relevance",
        limit: int = 10,
        offset: int = 0,
        **filters: Unpack[_FilterArguments],
    ) -> Results:
        """Return the same results as `journal search`."""
        _check_counts(limit, offset)
        if sort not in list(search.Order):
            raise JournalError(f"sort must be one of: {', '.join(search.Order)}.")
        with database.reading(self.path) as db:
            return search.run(
                db,
                query,
                _filters(**filters),
                search.SearchScope(_as_list(kinds), tool, errors, session),
                order=search.Order(sort),
                semantic=semantic,
                is_regex=regex,
                limit=limit,
                offset=offset,
            )

    def sessions(
        self, *, limit: int | None = None, **filters: Unpack[_FilterArguments]
    ) -> list[Session]:
        """Return the sessions that `journal list` shows, latest first."""
        _check_counts(limit or 0)
        with database.reading(self.path) as db:
            return sessions.recent(db, _filters(**filters), limit)

    def session(self, session_id: str) -> Session:
        """Find a session by its id, a unique prefix or `last`, as `entries` and `subagents` do."""
        with database.reading(self.path) as db:
            return sessions.find(db, session_id)

    def entries(self, session_id: str) -> list[Message | ToolCall]:
        """Return a session's messages and tool calls in order, with secrets unmasked."""
        with database.reading(self.path) as db:
            return entries.window(db, sessions.find(db, session_id).id)

    def blame(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        commit: str | None = None,
        edits: bool = False,
        limit: int = 20,
        **filters: Unpack[_FilterArguments],
    ) -> Blames:
        """Return the same sessions as `journal blame`."""
        _check_counts(limit)
        with database.reading(self.path) as db:
            answer = blame.ask(
                db,
                config.load(self.path).aliases,
                _filters(**filters),
                path=path if path is None else os.fspath(path),
                commit=commit,
                only_edits=edits,
                limit=limit,
            )
        return Blames(answer.found, answer.notices)

    def subagents(self, session_id: str) -> list[Session]:
        with database.reading(self.path) as db:
            return sessions.subagents(db, sessions.find(db, session_id).id)


def open(path: str | os.PathLike[str] | None = None) -> Journal:
    """Open the journal at `path`, or else the one that the commands use."""
    return Journal(config.load().db if path is None else files.absolute(os.fspath(path)))


def _filters(
    since: date | str | None = None,
    until: date | str | None = None,
    project: str | None = None,
    branch: str | None = None,
    tags: Sequence[str] = (),
    starred: bool = False,
    machine: str | None = None,
    include_trivial: bool = False,
    agent: str | None = None,
) -> Filters:
    days = dates.between(*(str(day)[:10] if day else None for day in (since, until)))
    return Filters(
        project=project,
        days=days,
        branch=branch,
        tags=_as_list(tags),
        starred=starred,
        machine=machine,
        agent=agent,
        include_trivial=include_trivial,
    )


def _as_list(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _check_counts(*counts: int) -> None:
    if min(counts) < 0:
        raise JournalError("A limit or an offset cannot be negative.")
