"""Changing the star, tags and notes of a session. A subagent's id stands for its root."""

import sqlite3
from pathlib import Path

from journal.errors import JournalError, NotFoundError
from journal.query import sessions
from journal.query.sessions import Session
from journal.store import database, marks, tags


def change_star(journal: Path, id_prefix: str, *, remove: bool) -> Session:
    """Set or remove the star, and return the session as it was."""
    with database.without_lock(journal) as db:
        session = sessions.find_root(db, id_prefix)
        marks.star(db, session.id, is_set=not remove)
    return session


def change_tags(
    journal: Path, id_prefix: str, names: list[str], *, remove: bool
) -> tuple[str, ...]:
    """Add or remove these tags, and return all that the session now has."""
    with database.without_lock(journal) as db:
        session = sessions.find_root(db, id_prefix)
        if remove:
            _require_tags(db, session, names)
        if names:
            marks.tag(db, session.id, names, is_set=not remove)
        return sessions.find(db, session.id).tags


def change_notes(
    journal: Path, id_prefix: str, text: str | None, *, remove: bool
) -> tuple[str, ...]:
    """Add or remove a note, and return all that the session now has. None adds nothing."""
    with database.without_lock(journal) as db:
        session = sessions.find_root(db, id_prefix)
        if remove:
            marks.note(db, session.id, _find_note(session.notes, text or ""), is_set=False)
        elif text is not None:
            marks.note(db, session.id, text)
        return sessions.find(db, session.id).notes


def _require_tags(db: sqlite3.Connection, session: Session, names: list[str]) -> None:
    if not names:
        raise JournalError("Name the tags to remove.")
    for name in names:
        if not tags.spellings(db, name, session.id):
            raise NotFoundError(f"That session has no tag {tags.new_name(name)}.")


def _find_note(notes: tuple[str, ...], wanted: str) -> str:
    """Return the note with this text, or else with this number. Empty text means the latest."""
    if wanted.strip() in notes:
        return wanted.strip()
    by_number = {str(number): note for number, note in enumerate(notes, start=1)}
    found = by_number.get(wanted or str(len(notes)))
    if found is None:
        raise NotFoundError("That session has no such note.")
    return found
