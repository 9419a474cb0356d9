"""`journal search`"""

from typing import Annotated, Literal

from journal.cli import completion, exit_status, options
from journal.cli.context import open_journal
from journal.cli.terminal import output, search_results
from journal.config import Config
from journal.errors import JournalError
from journal.formatting import json_data
from journal.query.filters import Filters
from journal.search import HITS_PER_RESULT, KINDS, Order, Search, SearchScope

_DEFAULT_LIMIT = 10


def command(
    config: Config,
    filters: Filters,
    query: Annotated[
        list[str] | None,
        options.argument("QUERY...", 'Words, code, "a phrase", prefix*, a OR b, -without.'),
    ] = None,
    regex: Annotated[
        bool, options.flag("--regex", "Take the query as a regular expression.")
    ] = False,
    no_semantic: Annotated[
        bool, options.flag("--no-semantic", "Search by words alone, and not by meaning.")
    ] = False,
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
    session: Annotated[
        str | None,
        options.value(
            "--session",
            "ID",
            "Only in this session and its subagents.",
            autocompletion=completion.session_ids,
        ),
    ] = None,
    sort: Annotated[
        Literal["relevance", "date", "oldest"], options.option(help="The order of results.")
    ] = "relevance",
    limit: Annotated[
        int | None,
        options.value(
            "--limit",
            "N",
            f"How many sessions to show, or with --session how many hits: {_DEFAULT_LIMIT}, "
            "or all with --hits.",
            min=1,
        ),
    ] = None,
    hits: Annotated[
        bool, options.flag("--hits", "Print every hit on a line of its own, for grep and fzf.")
    ] = False,
    as_json: options.Json = False,
) -> int:
    """Find sessions by anything that was said or done in them."""
    text = " ".join(query or ())
    listed_kinds = [kind for given in kinds or () for kind in given.split(",")]
    scope = SearchScope(listed_kinds, tool, errors, session)
    if not (text.strip() or scope.is_narrowed or as_json):
        raise JournalError("Say what to search for, as in `journal search flaky test`.")
    limit = limit or (None if hits else _DEFAULT_LIMIT)
    max_hits = None if hits else HITS_PER_RESULT
    if session is not None:
        max_hits = limit
    with open_journal(config) as db:
        search = Search(
            db, text, filters, scope, order=Order(sort), semantic=not no_semantic, is_regex=regex
        )
        found, results = search.summary(), search.results(0, limit, max_hits)
        if found.warning:
            output.warning(found.warning)
        if as_json:
            output.write_json(json_data.search(found._replace(results=list(results))))
        elif hits:
            search_results.print_hits(db, found, results)
        else:
            search_results.print_results(db, found._replace(results=list(results)), scope)
            search_results.suggest_session(db, text)
            if not no_semantic and search.could_use_meaning():
                search_results.suggest_meaning()
    return exit_status.OK if found.total else exit_status.NO_MATCH
