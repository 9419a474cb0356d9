"""`journal note`"""

from typing import Annotated

from journal.admin import marks
from journal.cli import options
from journal.cli.terminal import output
from journal.config import Config


def command(
    config: Config,
    session_id: options.SessionId,
    words: Annotated[
        list[str] | None, options.argument("[TEXT]...", "The note. With none, list its notes.")
    ] = None,
    remove: Annotated[
        bool,
        options.option(
            "--remove", "--undo", help="Remove the note with this text or number, else the latest."
        ),
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Add a note to a session. Notes are searchable."""
    text = " ".join(words) if words else None
    notes = marks.change_notes(config.db, session_id, text, remove=remove)
    if as_json:
        output.write_json(notes)
    else:
        listed = "\n".join(f"{number}. {note}" for number, note in enumerate(notes, start=1))
        output.write(output.styled(listed or "No notes."))
