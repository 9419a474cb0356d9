"""A way round typer for the plainest searches, since importing it takes longer than they do.

Any option that is not known here, and any mistake, is left to typer.
"""

from journal import config
from journal.cli import results
from journal.query.filters import Filters
from journal.search import SearchScope

_FLAGS = ("--json", "--all")
_VALUED = ("--db", "--limit")


def search(arguments: list[str]) -> int | None:
    """The exit status, or None if this is not a plain search."""
    words: list[str] = []
    given: dict[str, str] = {}
    rest = iter(arguments)
    for argument in rest:
        name, equals, value = argument.partition("=")
        if argument == "--":
            words += rest
        elif argument in _FLAGS:
            given[argument] = ""
        elif name in _VALUED and (value := value if equals else next(rest, "")):
            given[name] = value
        elif argument.startswith("--"):
            return None
        else:
            words.append(argument)
    limit = given.get("--limit", str(results.LIMIT))
    if not (limit.isdecimal() and len(limit) < 10 and int(limit)):
        return None
    filters = Filters(include_trivial="--all" in given)
    settings = config.load(given.get("--db"))
    return results.search(
        settings,
        " ".join(words),
        filters,
        SearchScope(),
        limit=int(limit),
        as_json="--json" in given,
    )
