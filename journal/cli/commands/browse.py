"""`journal browse`"""

from typing import Annotated

from journal.cli import options, picker
from journal.config import Config
from journal.errors import JournalError
from journal.query.filters import Filters


def command(
    config: Config,
    filters: Filters,
    query: Annotated[
        list[str] | None, options.argument("[QUERY]...", "What to search for at first.")
    ] = None,
) -> int:
    """Search as you type, then read or resume a session.

    The keys are shown on the last line.
    """
    if not picker.can_open():
        raise JournalError("`journal browse` needs a terminal. Use `journal search` instead.")
    from journal.cli.picker import launch

    return launch.for_browse(config, filters, " ".join(query or ()))
