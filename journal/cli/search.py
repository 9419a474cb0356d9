"""`journal search`"""

from typing import Annotated, Literal

import typer

from journal.cli import options, results
from journal.config import Config
from journal.query.filters import Filters
from journal.search import KINDS, SearchScope


def search(
    config: Config,
    filters: Filters,
    query: Annotated[
        list[str] | None,
        options.several("QUERY...", 'Words, code, "a phrase", prefix*, a OR b, -without.'),
    ] = None,
    kinds: Annotated[
        list[str] | None,
        options.text("--in", "KIND", f"Only in this kind of text: {', '.join(KINDS)}."),
    ] = None,
    tool: Annotated[
        str | None, options.text("--tool", "NAME", "Only in calls of this tool.")
    ] = None,
    errors: Annotated[
        bool, typer.Option("--errors", help="Only in tool calls that failed.")
    ] = False,
    sort: Annotated[
        Literal["relevance", "date"], typer.Option(help="The order of results.")
    ] = "relevance",
    limit: Annotated[
        int, typer.Option(min=1, metavar="N", help="How many sessions.")
    ] = results.LIMIT,
    as_json: options.Json = False,
) -> int:
    """Find sessions by anything that was said or done in them."""
    within = SearchScope([kind for given in kinds or () for kind in given.split(",")], tool, errors)
    return results.search(
        config, " ".join(query or ()), filters, within, sort == "date", limit, as_json
    )
