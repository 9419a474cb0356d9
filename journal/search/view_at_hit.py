"""Loading a session for reading, at the place where some text is."""

from typing import NamedTuple

from journal.query import sessions
from journal.query.session_view import SessionLoader, SessionView
from journal.search import locate


class ViewAtHit(NamedTuple):
    view: SessionView  # of a subagent, if that is where the text is
    hit: int | None  # the position of the entry that has the text


def load(loader: SessionLoader, id_prefix: str, text: str, entries_around: int | None) -> ViewAtHit:
    """Load so many entries on each side of the hit. With None, or with no text, load them all."""
    session = sessions.find(loader.db, id_prefix)
    if not text:
        return ViewAtHit(loader.read(session), None)
    session, hit = locate.find_place(loader.db, session, text)
    if not hit or entries_around is None:
        return ViewAtHit(loader.read(session), hit)
    return ViewAtHit(loader.read(session, hit - entries_around, hit + entries_around), hit)
