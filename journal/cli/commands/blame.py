"""`journal blame`"""

from typing import Annotated

from journal.cli import exit_status, options
from journal.cli.context import open_journal
from journal.cli.terminal import blame_report, output
from journal.config import Config
from journal.errors import JournalError
from journal.formatting import json_data
from journal.query import blame
from journal.query.filters import Filters


def command(
    config: Config,
    filters: Filters,
    path: Annotated[
        str | None,
        options.argument(
            "[PATH]",
            "A file or a folder, the end of its path, FILE:LINE or FILE:START-END. "
            "With --commit, a place in its repository.",
        ),
    ] = None,
    commit: Annotated[
        str | None, options.value("--commit", "REV", "List the sessions behind this commit.")
    ] = None,
    edits: Annotated[bool, options.flag("--edits", "Leave out reads.")] = False,
    limit: options.Limit = 20,
    as_json: options.Json = False,
) -> int:
    """List the sessions behind a file, a line or a commit, and why."""
    if not path and commit is None:
        raise JournalError("Name a file, a folder or FILE:LINE, or give --commit REV.")
    with open_journal(config) as db:
        answer = blame.ask(
            db, config.aliases, filters, path=path, commit=commit, only_edits=edits, limit=limit
        )
        for notice in answer.notices:
            output.caution(notice)
        if as_json:
            output.write_json(json_data.blame(answer.found))
        elif commit is not None:
            blame_report.print_commit(db, answer)
        elif answer.lines:
            blame_report.print_lines(db, answer)
        else:
            blame_report.print_file(db, answer, path or "", only_edits=edits)
    if answer.has_more:
        output.note("There are more (--limit shows them).")
    return exit_status.OK if answer.found else exit_status.NO_MATCH
