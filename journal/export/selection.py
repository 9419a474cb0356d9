"""Finding the sessions to export: by id, by filter, or in a transcript outside the journal."""

import os
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from journal.config import Config
from journal.errors import JournalError, NotFoundError
from journal.files import absolute
from journal.ingest import pipeline, sources
from journal.model.kinds import SessionKind
from journal.query import sessions
from journal.query.filters import Filters
from journal.query.sessions import Session
from journal.store import database
from journal.store.problems import Problem


class SelectedSession(NamedTuple):
    db: sqlite3.Connection  # the journal that holds it, which may be a temporary one
    session: Session


class Selection(NamedTuple):
    config: Config
    names: list[str]  # session ids and paths of transcripts; if there are none, the filters select
    filters: Filters
    # This is called only if needed, so that a transcript can be exported without any journal.
    open_journal: Callable[[Config], AbstractContextManager[sqlite3.Connection]]
    on_problems: Callable[[list[Problem]], None]  # given those found in each named transcript

    @property
    def names_transcript(self) -> bool:
        return any(map(_is_transcript, self.names))

    @contextmanager
    def opened(self) -> Iterator[list[SelectedSession]]:
        """Find every session before any is exported, and keep their journals open."""
        with ExitStack() as stack:
            yield list(self._named(stack) if self.names else self._filtered(stack))

    def _filtered(self, stack: ExitStack) -> Iterator[SelectedSession]:
        db = stack.enter_context(self.open_journal(self.config))
        # The oldest comes first, so that of two with one title the older gets the plain file name.
        for session in reversed(sessions.recent(db, self.filters, None)):
            yield SelectedSession(db, session)

    def _named(self, stack: ExitStack) -> Iterator[SelectedSession]:
        db = None
        for name in self.names:
            if _is_transcript(name):
                yield self._from_transcript(absolute(name), stack)
            else:
                db = db or stack.enter_context(self.open_journal(self.config))
                yield SelectedSession(db, sessions.find(db, name))

    def _from_transcript(self, path: Path, stack: ExitStack) -> SelectedSession:
        """Ingest the transcript into a temporary journal."""
        if not path.is_file():
            raise JournalError(f"There is no transcript at {path}.")
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="journal-")))
        temporary = self.config._replace(db=folder / "journal.db", exclude=())
        self.on_problems(pipeline.ingest(temporary, [path]).problems)
        db = stack.enter_context(database.reading(temporary.db))
        found = sessions.recent(db, Filters(include_trivial=True), None)
        if not found:
            raise NotFoundError(f"{path} holds no conversation.")
        main = (session for session in found if session.kind == SessionKind.MAIN)
        return SelectedSession(db, next(main, found[0]))


def _is_transcript(name: str) -> bool:
    return os.sep in name or sources.is_transcript(absolute(name))
