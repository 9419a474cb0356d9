"""`journal resume`"""

import sys
from typing import Annotated

from journal.admin import resume
from journal.cli import exit_status, options
from journal.cli.context import open_journal
from journal.cli.terminal import output
from journal.config import Config
from journal.text import count


def command(
    config: Config,
    session_id: options.SessionId,
    only_print: Annotated[
        bool,
        options.flag(
            "--print",
            "Print the command instead of running it. This writes nothing, unless the transcript "
            "must be restored for that command to work.",
        ),
    ] = False,
) -> int:
    """Continue a session in Claude Code.

    It runs in the session's own account and directory, or in its project if that is gone. A
    transcript that has been deleted is restored first, with its latest turns.
    """
    with open_journal(config) as db:
        prepared = resume.prepare(db, session_id, will_run=not only_print)
    for warning in prepared.warnings:
        output.warning(warning)
    if prepared.files_restored:
        output.note(f"Restored {count(prepared.files_restored, 'file')} from the archive.")
    if not only_print:
        return resume.run(prepared)
    # A shell that reads the command needs it exact, control characters included.
    line = prepared.shell_command
    output.write(output.styled(line) if sys.stdout.isatty() else line)
    return exit_status.OK
