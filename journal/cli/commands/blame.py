"""`journal blame`"""

from typing import Annotated

from journal.cli import exit_status, options
from journal.cli.context import open_journal
from journal.cli.terminal import blame_report, output
from journal.config import Config
from journal.formatting import json_data
from journal.projects import current_project
from journal.query import blame, sessions
from journal.query.filters import Filters
from journal.text import without_surrogates


def command(
    config: Config,
    filters: Filters,
    path: Annotated[str, options.argument("PATH", "A file, or the end of its path.")],
    limit: options.Limit = 20,
    as_json: options.Json = False,
) -> int:
    """List the sessions that changed or read a file, and why."""
    path = without_surrogates(path)
    with open_journal(config) as db:
        spellings = current_project.path_spellings(path, config.aliases)
        # Asking for one more shows whether any are left out.
        found = blame.of_file(db, spellings, path, filters, limit + 1)
        if as_json:
            output.write_json(json_data.blame(found[:limit]))
        elif found:
            for one in found[:limit]:
                blame_report.print_session(one, sessions.short_id(db, one.session.id))
        else:
            output.note(f"No session changed or read {path}.")
    if len(found) > limit:
        output.note("There are older ones (--limit shows more).")
    return exit_status.OK if found else exit_status.NO_MATCH
