"""Applying the form in which a session is starred, tagged and given notes."""

import sqlite3
from collections.abc import Mapping
from urllib.parse import parse_qsl

from journal.errors import JournalError
from journal.model.kinds import MarkKind
from journal.store import marks, tags

# A note that is there is posted twice: as it was, and as it is in its box now.
_WAS, _EDITED = "was-", "note-"


def apply(db: sqlite3.Connection, session_id: str, form: Mapping[str, str]) -> dict[str, str]:
    """Save all that was typed, whichever button was pressed.

    Return the query that leads back to the reader's place. Its `removed` has the times of the
    removals that the page offers to undo, and its `new_tag` a tag that was refused.
    """
    form = {name: value.replace("\r\n", "\n") for name, value in form.items()}
    if not form.keys() & {"note", "tag"} or "action" in form:
        _act(db, session_id, form.get("action", ""), form.get("value", ""))
    for removal in undoable(db, session_id, form.get("undo", "")):
        _set(db, session_id, removal.kind, removal.value, is_set=True)
    edits = _save_notes(db, session_id, form)
    refused = tag_problem(typed := form.get("tag", ""))
    marks.tag(db, session_id, [] if refused else _names(typed))

    unwanted = [(MarkKind.NOTE, old) for old, new in edits.items() if old and not new]
    if tag := form.get("untag"):
        unwanted.append((MarkKind.TAG, tag))
    if note := form.get("unnote"):
        unwanted.append((MarkKind.NOTE, edits.get(note) or note))
    back = dict(parse_qsl(form.get("back", "").removeprefix("?")))
    times = back.get("removed", "").split()
    for kind, value in unwanted:
        _set(db, session_id, kind, value, is_set=False)
        times += [one.marked_at for one in marks.removals(db, session_id)[:1]]
    return back | {"removed": " ".join(times), "new_tag": typed if refused else ""}


def undoable(db: sqlite3.Connection, session_id: str, times: str) -> list[marks.Removal]:
    removals = marks.removals(db, session_id) if times else []
    return [one for one in removals if one.marked_at in times.split()]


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
    elif action == MarkKind.TAG:
        marks.tag(db, session_id, _names(value))
    elif kind in (MarkKind.TAG, MarkKind.NOTE):
        _set(db, session_id, kind, value, is_set=is_set)
    else:
        raise JournalError(
            f"Unknown action {action!r}. Use star, tag, note, unstar, untag or unnote."
        )


def _set(db: sqlite3.Connection, session_id: str, kind: str, value: str, *, is_set: bool) -> None:
    if kind == MarkKind.TAG:
        marks.tag(db, session_id, [value], is_set=is_set)
    else:
        marks.note(db, session_id, value, is_set=is_set)


def _save_notes(db: sqlite3.Connection, session_id: str, form: Mapping[str, str]) -> dict[str, str]:
    """Return what each box held, and what it holds now. One that was emptied is left to remove."""
    edits = {
        form.get(_WAS + name.removeprefix(_EDITED), ""): text.strip()
        for name, text in form.items()
        if name == "note" or name.startswith(_EDITED)
    }
    for old, new in edits.items():
        if new and new != old:
            # The new text goes in first, so that a failure between the two loses neither.
            marks.note(db, session_id, new)
            if old:
                marks.note(db, session_id, old, is_set=False)
    return edits


def _names(typed: str) -> list[str]:
    return typed.replace(",", " ").split()
