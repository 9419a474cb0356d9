"""`journal star`, `journal tag` and `journal note`: the user's own marks."""

from typing import Annotated

import typer

from journal.cli import options, output
from journal.config import Config
from journal.errors import JournalError, NotFoundError
from journal.query import sessions
from journal.store import database, marks


def star(
    config: Config,
    session_id: options.SessionId,
    remove: Annotated[bool, typer.Option("--remove", "--undo", help="Take the star away.")] = False,
) -> None:
    """Star a session. A starred session is never hidden as trivial."""
    with database.without_lock(config.db) as db:
        session = sessions.find_root(db, session_id)
        marks.star(db, session.id, is_set=not remove)
    output.note(f"{'Unstarred' if remove else 'Starred'}: {session.title}")


def tag(
    config: Config,
    session_id: options.SessionId,
    names: Annotated[
        list[str] | None, options.several("[NAME]...", "With none, list its tags.")
    ] = None,
    remove: Annotated[
        bool, typer.Option("--remove", "--undo", help="Take these tags away.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Tag a session."""
    with database.without_lock(config.db) as db:
        session = sessions.find_root(db, session_id)
        if remove and not names:
            raise JournalError("Name the tags to remove.")
        for name in map(marks.tag_name, names or ()) if remove else ():
            if name.lower() not in map(str.lower, session.tags):
                raise NotFoundError(f"That session has no tag {name}.")
        if names:
            marks.tag(db, session.id, names, is_set=not remove)
        tags = sessions.find(db, session.id).tags
    if as_json:
        output.write_json(tags)
    else:
        output.write(output.paint(" ".join(f"#{name}" for name in tags) or "No tags."))


def note(
    config: Config,
    session_id: options.SessionId,
    words: Annotated[
        list[str] | None, options.several("[TEXT]...", "With none, list its notes.")
    ] = None,
    remove: Annotated[
        bool,
        typer.Option(
            "--remove", "--undo", help="Remove the note with this text or number, else the latest."
        ),
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Add a note to a session. Notes are searchable."""
    text = " ".join(words or ())
    with database.without_lock(config.db) as db:
        session = sessions.find_root(db, session_id)
        if remove:
            marks.note(db, session.id, _chosen(session.notes, text), is_set=False)
        elif words:
            marks.note(db, session.id, text)
        notes = sessions.find(db, session.id).notes
    if as_json:
        output.write_json(notes)
    else:
        listed = "\n".join(f"{number}. {one}" for number, one in enumerate(notes, start=1))
        output.write(output.paint(listed or "No notes."))


def _chosen(notes: tuple[str, ...], wanted: str) -> str:
    by_number = {str(number): one for number, one in enumerate(notes, start=1)}
    found = wanted.strip() if wanted.strip() in notes else by_number.get(wanted or str(len(notes)))
    if found is None:
        raise NotFoundError("That session has no such note.")
    return found
