"""Resuming a session from the terminal, for `journal resume` and for the picker."""

import sys

from journal.admin import resume
from journal.cli import exit_status
from journal.cli.context import open_journal
from journal.cli.terminal import output
from journal.config import Config
from journal.text import count


def resume_session(config: Config, session_id: str, *, only_print: bool) -> int:
    """Start the session's agent, or print the command that does. Return the exit status."""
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
