"""`journal search`"""

from typing import Annotated, Literal

import typer

from journal import search
from journal.cli import exit_status, options
from journal.cli.context import open_journal
from journal.cli.terminal import output, search_results
from journal.config import Config
from journal.errors import JournalError
from journal.formatting import json_data
from journal.query.filters import Filters
from journal.search import KINDS, SearchScope


def command(
    config: Config,
    filters: Filters,
    query: Annotated[
        list[str] | None,
        options.argument("QUERY...", 'Words, code, "a phrase", prefix*, a OR b, -without.'),
    ] = None,
    kinds: Annotated[
        list[str] | None,
        options.value("--in", "KIND", f"Only in this kind of text: {', '.join(KINDS)}."),
    ] = None,
    tool: Annotated[
        str | None, options.value("--tool", "NAME", "Only in calls of this tool.")
    ] = None,
    errors: Annotated[
        bool, options.flag("--errors", "Only in tool calls that failed, and were not declined.")
    ] = False,
    sort: Annotated[
        Literal["relevance", "date", "oldest"], typer.Option(help="The order of results.")
    ] = "relevance",
    limit: options.Limit = 10,
    as_json: options.Json = False,
) -> int:
    """Find sessions by anything that was said or done in them."""
    text = " ".join(query or ())
    scope = SearchScope([kind for given in kinds or () for kind in given.split(",")], tool, errors)
    if not (text.strip() or scope.is_narrowed or as_json):
        raise JournalError("Say what to search for, as in `journal search flaky test`.")
    with open_journal(config) as db:
        found = search.run(db, text, filters, scope, order=search.Order(sort), limit=limit)
        if as_json:
            output.write_json(json_data.search(found))
        else:
            search_results.print_results(db, found)
    return exit_status.OK if found.results else exit_status.NO_MATCH
