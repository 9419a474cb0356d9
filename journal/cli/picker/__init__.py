"""The picker: a full-screen list of sessions that follows a query as it is typed.

`launch` opens it. That imports Textual, which is slow, so commands ask `can_open` first.
"""

import sys
from typing import Annotated

from journal.cli import completion, options
from journal.cli.terminal import output
from journal.errors import JournalError

OptionalSessionId = Annotated[
    str | None,
    options.argument(
        "[ID]",
        f"{options.ID_HELP} On a terminal, leave it out to pick one.",
        autocompletion=completion.session_ids,
    ),
]


def can_open() -> bool:
    # Textual draws on stderr, and the pager on stdout.
    streams = (sys.stdin, sys.stdout, sys.stderr)
    return all(stream and output.takes_escape_codes(stream) for stream in streams)


def missing_id(command: str) -> JournalError:
    """Return the usage error that typer would raise if the id were required."""
    return JournalError(f"Missing argument 'ID'.\nSee `journal {command} --help`.")
