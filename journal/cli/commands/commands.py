"""`journal commands`"""

from typing import Annotated, Literal

from journal.cli import exit_status, options
from journal.cli.context import open_journal
from journal.cli.terminal import commands_report, output
from journal.config import Config
from journal.query import commands, sessions
from journal.query.commands import CommandOrder
from journal.query.filters import Filters


def command(
    config: Config,
    filters: Filters,
    query: Annotated[
        list[str] | None, options.argument("[QUERY]...", 'Words or "phrases" that it must have.')
    ] = None,
    sort: Annotated[
        Literal["date", "count"], options.option(help="By when it last worked, or by how often.")
    ] = "date",
    limit: Annotated[int, options.option(min=1, metavar="N", help="How many to show.")] = 20,
    as_json: options.Json = False,
) -> int:
    """List the shell commands that were run, ready to copy."""
    text = " ".join(query or ())
    with open_journal(config) as db:
        found = commands.matching(db, text, filters, CommandOrder(sort), limit)
        short_ids = {it.session_id: sessions.short_id(db, it.session_id) for it in found.commands}
    if as_json:
        output.write_json(found.commands)
    else:
        commands_report.print_commands(found.commands, short_ids)
    commands_report.print_tally(found, text, only_if_cut=as_json)
    return exit_status.OK if found.total else exit_status.NO_MATCH
