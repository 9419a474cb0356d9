"""Finding the place in a session that some text, or an anchor, refers to."""

import re
import sqlite3

from journal import search, secrets
from journal.errors import NotFoundError
from journal.query import entries, sessions
from journal.query.filters import Filters
from journal.query.sessions import Session

# A few whole words that need no escaping in a shell's single quotes, and stop short of a mask.
_NEARBY_WORDS = r"[^'…\[\]]{0,24}(?![\w\[\]])"


def find_place(db: sqlite3.Connection, session: Session, text: str) -> tuple[Session, int]:
    """Return the session and position that `text` refers to.

    That is an anchor, or else the first entry with this very text, or else the best search hit.
    A search lists a subagent's hits under its parent, so the place may be in one of those.
    """
    if position := entries.position_of(db, session.id, text):
        return session, position
    if found := entries.first_with(db, session.id, text):
        return session, found.position
    within = search.SearchScope(session_id=sessions.find_root(db, session.id).id)
    for result in search.run(
        db, text, Filters(include_trivial=True), within, semantic=False
    ).results:
        for hit in sorted(result.hits, key=lambda hit: hit.session_id != session.id):
            position = entries.position_of(db, hit.session_id, hit.anchor) if hit.anchor else 1
            return sessions.find(db, hit.session_id), position or 1
    raise NotFoundError(f"Nothing in session {sessions.short_id(db, session.id)} matches {text!r}.")


def around_text(db: sqlite3.Connection, hit: search.Hit) -> str:
    """Return text by which `find_place` finds this hit: some of its words, or else its anchor."""
    for start, end in hit.highlights[:1]:
        after = re.match(_NEARBY_WORDS, hit.snippet[end:])
        before = re.match(_NEARBY_WORDS, hit.snippet[:start][::-1])
        end += len(after[0]) if after else 0
        starts = (start, start - len(before[0]) if before else start)
        for text in dict.fromkeys(hit.snippet[first:end].strip(" ,.:") for first in starts):
            if secrets.MASK not in text and _first_anchor(db, hit.session_id, text) == hit.anchor:
                return text
    return hit.anchor or ""


def _first_anchor(db: sqlite3.Connection, session_id: str, text: str) -> str | None:
    found = entries.first_with(db, session_id, text)
    return found.anchor if found else None
