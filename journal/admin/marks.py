"""Changing stars, tags, notes and dismissed secrets. A subagent's id stands for its root."""

import sqlite3
from pathlib import Path

from journal.errors import JournalError, NotFoundError
from journal.query import secret_findings, sessions
from journal.query.secret_findings import Secret
from journal.query.sessions import Session
from journal.store import database, marks, tags

_MIN_ID_CHARS = 4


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


def change_dismissals(journal: Path, ids: list[str], *, undo: bool) -> list[Secret]:
    """Dismiss the values that these findings have, or bring them back. Return them."""
    with database.without_lock(journal) as db:
        every, chosen = secret_findings.every(db), []
        for wanted in ids:
            named = [one for one in every if any(id_.startswith(wanted.lower()) for id_ in one.ids)]
            if named[1:] or len(wanted) < _MIN_ID_CHARS:
                raise JournalError(f"{wanted!r} is too little of a finding's id. Type more of it.")
            if not named:
                raise NotFoundError(
                    f"No finding has the id {wanted}. `journal secrets` lists them."
                )
            chosen += named
        for secret in chosen:
            holders = (finding.session_id for finding in secret.findings)
            marks.dismiss_secret(db, secret.digest, holders, is_set=not undo)
    return chosen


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
