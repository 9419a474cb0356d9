"""`journal list`"""

from typing import Annotated

import typer

from journal.cli import options
from journal.cli.context import open_journal
from journal.cli.terminal import output, session_list
from journal.config import Config
from journal.formatting import json_data
from journal.query import sessions
from journal.query.filters import Filters


def command(
    config: Config,
    filters: Filters,
    number: Annotated[
        int, typer.Argument(metavar="[N]", min=1, max=10**9, help="How many sessions to show.")
    ] = 10,
    as_json: options.Json = False,
) -> None:
    """List the latest sessions."""
    with open_journal(config) as db:
        found = sessions.recent(db, filters, number)
        total, trivial = sessions.count(db, filters)
        short_ids = {session.id: sessions.short_id(db, session.id) for session in found}
    if as_json:
        output.write_json([json_data.session(session) for session in found])
    else:
        session_list.print_sessions(found, short_ids)
        session_list.print_count(len(found), total, trivial)
