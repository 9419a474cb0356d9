"""Applying the form in which a session is starred, tagged and given notes."""

import sqlite3
from collections.abc import Mapping

from journal.errors import JournalError
from journal.model.kinds import MarkKind
from journal.store import marks, tags

# A note that is there is posted twice: as it was, and as it is in its box now.
_WAS, _EDITED = "was-", "note-"


def apply(db: sqlite3.Connection, session_id: str, form: Mapping[str, str]) -> dict[str, str]:
    """Save all that was typed, whichever button was pressed.

    Return the parameters by which the page offers an undo, or shows a tag that was refused.
    """
    form = {name: value.replace("\r\n", "\n") for name, value in form.items()}
    if not form.keys() & {"note", "tag"} or "action" in form:
        _act(db, session_id, form.get("action", ""), form.get("value", ""))
    if "undo" in form and (removed := marks.last_removed(db, session_id)):
        _restore(db, session_id, *removed)
    has_removed = _save_notes(db, session_id, form)
    refused = tag_problem(typed := form.get("tag", ""))
    marks.tag(db, session_id, [] if refused else _names(typed))
    for kind in (MarkKind.TAG, MarkKind.NOTE):
        if value := form.get(f"un{kind}"):
            _act(db, session_id, f"un{kind}", value)
            has_removed = True
    return {"removed": "1" * has_removed, "new_tag": typed if refused else ""}


def tag_problem(typed: str) -> str:
    try:
        for name in _names(typed):
            tags.new_name(name)
    except JournalError as error:
        return str(error)
    return ""


def _act(db: sqlite3.Connection, session_id: str, action: str, value: str) -> None:
    """`action` is star, tag or note, or one of those with `un` in front."""
    kind, is_set = action.removeprefix("un"), not action.startswith("un")
    if kind == MarkKind.STAR:
        marks.star(db, session_id, is_set=is_set)
    elif kind == MarkKind.TAG:
        marks.tag(db, session_id, _names(value) if is_set else [value], is_set=is_set)
    elif kind == MarkKind.NOTE:
        marks.note(db, session_id, value, is_set=is_set)
    else:
        raise JournalError(
            f"Unknown action {action!r}. Use star, tag, note, unstar, untag or unnote."
        )


def _restore(db: sqlite3.Connection, session_id: str, kind: MarkKind, value: str) -> None:
    if kind == MarkKind.TAG:
        marks.tag(db, session_id, [value])
    else:
        marks.note(db, session_id, value)


def _save_notes(db: sqlite3.Connection, session_id: str, form: Mapping[str, str]) -> bool:
    """Return whether a note was removed by emptying its box."""
    edits = [
        (form.get(_WAS + name.removeprefix(_EDITED), ""), text.strip())
        for name, text in form.items()
        if name == "note" or name.startswith(_EDITED)
    ]
    for old, new in edits:
        # The new text goes in first, so that a failure between the two loses neither.
        if new and new != old:
            marks.note(db, session_id, new)
        if old and new != old:
            marks.note(db, session_id, old, is_set=False)
    return any(old and not new for old, new in edits)


def _names(typed: str) -> list[str]:
    return typed.replace(",", " ").split()
