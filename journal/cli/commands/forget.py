"""`journal forget`"""

from typing import TYPE_CHECKING, Annotated

from journal.cli import completion, exit_status, options
from journal.cli.terminal import confirmation, output
from journal.config import Config
from journal.errors import JournalError
from journal.store import database
from journal.text import count

if TYPE_CHECKING:
    from journal.admin.forget import Forgotten


def command(
    config: Config,
    ids: Annotated[
        list[str] | None,
        options.argument("[ID]...", "The sessions.", autocompletion=completion.session_ids),
    ] = None,
    project: Annotated[
        str | None,
        options.value(
            "--project",
            "PROJECT",
            "Every session of this project.",
            autocompletion=completion.projects,
        ),
    ] = None,
    undo: Annotated[bool, options.flag("--undo", "Let the next ingest read them again.")] = False,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> int:
    """Erase sessions from the journal for good. Their source files are not deleted."""
    from journal.admin import forget

    if bool(ids) == bool(project) or (undo and not ids):
        raise JournalError("Name the sessions by id" + ("." if undo else ", or else a --project."))
    if undo:
        _print_undone(forget.undo(config, ids or []), as_json=as_json)
        return exit_status.OK
    with database.reading(config.db) as db:
        if project:
            found = forget.of_project(db, project)
        else:
            found = [forget.find(db, id_prefix) for id_prefix in ids or ()]
    session_ids = list(dict.fromkeys(found))
    if not yes and not _confirm(config, session_ids):
        return exit_status.INCOMPLETE
    _print_forgotten(forget.forget(config, session_ids), as_json=as_json)
    return exit_status.OK


def _confirm(config: Config, session_ids: list[str]) -> bool:
    confirmation.list_sessions(config.db, session_ids)
    question = f"Erase {count(len(session_ids), 'session')} from the journal for good?"
    return confirmation.may_proceed(confirmation.ask(question), "erased")


def _print_undone(session_ids: list[str], *, as_json: bool) -> None:
    if as_json:
        output.write_json({"lifted": session_ids})
    sessions = count(len(session_ids), "session")
    output.note(f"The next ingest reads {sessions} again, if the files are there.")


def _print_forgotten(outcome: "Forgotten", *, as_json: bool) -> None:
    if as_json:
        output.write_json(outcome)
        return
    lines = [
        f"Forgot {count(len(outcome.forgotten), 'session')}.",
        *(f"Source file not deleted: {path}" for path in outcome.source_files),
        *(f"Its agent still has it, among other sessions, in {at}" for at in outcome.shared_files),
        *(f"Some of the same text remains in session {one}." for one in outcome.repeated_in),
        *(
            f"The text may remain in this copy, until you delete it: {path}"
            for path in outcome.other_copies
        ),
    ]
    output.write(output.styled("\n".join(lines)))
