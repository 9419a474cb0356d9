"""`journal restore`"""

from typing import Annotated

from journal.admin import restore
from journal.admin.restore import RestoreStatus
from journal.cli import exit_status, options
from journal.cli.context import open_journal
from journal.cli.terminal import output
from journal.config import Config
from journal.files import absolute
from journal.query import sessions
from journal.text import count


def command(
    config: Config,
    session_id: options.SessionId,
    to: Annotated[
        str | None,
        options.value("--to", "DIR", "Write here instead of in the agent's folder."),
    ] = None,
    as_json: options.Json = False,
) -> int:
    """Write a session's files back from the archive."""
    with open_journal(config) as db:
        files = restore.restore(db, sessions.find(db, session_id), absolute(to) if to else None)
    if as_json:
        output.write_json(files)
    for file in files:
        if file.status == RestoreStatus.WRITTEN and not as_json:
            output.write(output.styled(file.path))
        _print_notes(file)
    if any(file.status == RestoreStatus.DIFFERS or file.loss for file in files):
        return exit_status.INCOMPLETE
    return exit_status.OK


def _print_notes(file: restore.Restored) -> None:
    if file.status == RestoreStatus.PRESENT:
        output.note(f"{file.path} is there already.")
    elif file.status == RestoreStatus.DIFFERS:
        output.caution(
            f"{file.path} exists and differs, so it was not replaced. Restore --to another folder."
        )
    if file.loss:
        output.warning(file.loss)
    if file.other_generations:
        others = count(file.other_generations, "other version")
        output.note(
            f"The archive has {others} of {file.path}. "
            "The longest is restored, unless it was set aside for one with later turns."
        )
