"""`journal list`"""

from itertools import islice
from typing import Annotated

from journal.cli import options
from journal.cli.context import open_journal
from journal.cli.terminal import output, session_list
from journal.config import Config
from journal.formatting import display, json_data
from journal.query import sessions
from journal.query.filters import Filters


def command(
    config: Config,
    filters: Filters,
    number: Annotated[
        int,
        options.argument("[N]", "How many sessions to show.", min=1, max=10**9, show_default=True),
    ] = 10,
    unfinished: Annotated[
        bool, options.flag("--unfinished", "Only those that left something open, with the reason.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """List the latest sessions."""
    if unfinished:
        _list_unfinished(config, filters, number, as_json=as_json)
        return
    with open_journal(config) as db:
        found = sessions.recent(db, filters, number)
        total, trivial = sessions.count(db, filters)
        short_ids = {session.id: sessions.short_id(db, session.id) for session in found}
    if as_json:
        output.write_json([json_data.session(session) for session in found])
    else:
        below = {one.id: [display.subtitle(one)] for one in found}
        session_list.print_sessions(found, short_ids, below)
        session_list.print_count(len(found), total, trivial)


def _list_unfinished(config: Config, filters: Filters, number: int, *, as_json: bool) -> None:
    from journal.query import unfinished

    with open_journal(config) as db:
        # One more is fetched to learn whether there are more.
        found = list(islice(unfinished.latest_first(db, filters), number + 1))
        shown = found[:number]
        short_ids = {one.session.id: sessions.short_id(db, one.session.id) for one in shown}
    if as_json:
        output.write_json([json_data.unfinished(one) for one in shown])
    else:
        below = {one.session.id: [reason.text for reason in one.reasons] for one in shown}
        session_list.print_sessions([one.session for one in shown], short_ids, below, wrap=True)
        session_list.print_unfinished_count(len(shown), has_more=len(found) > number)
