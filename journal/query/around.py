"""Finding the place in a session that some text, or an anchor, refers to."""

import sqlite3

from journal.errors import NotFoundError
from journal.query import entries, search, sessions
from journal.query.filters import Filters
from journal.query.sessions import Session


def locate(db: sqlite3.Connection, session: Session, text: str) -> tuple[Session, int]:
    """An anchor, else the first place with this very text, else the best search hit.

    A search lists a subagent's hits under its parent, so the place may be in one of those.
    """
    position = entries.position_of(db, session.id, text) or entries.position_with(
        db, session.id, text
    )
    if position:
        return session, position
    within = search.Within(session_id=session.id)
    for result in search.run(db, text, Filters(include_trivial=True), within).results:
        for hit in sorted(result.hits, key=lambda hit: hit.session_id != session.id):
            position = entries.position_of(db, hit.session_id, hit.anchor) if hit.anchor else 1
            return sessions.find(db, hit.session_id), position or 1
    raise NotFoundError(f"Nothing in session {sessions.short_id(db, session.id)} matches {text!r}.")
