"""`journal digest`"""

from typing import Annotated

from journal.cli import options
from journal.cli.context import open_journal
from journal.cli.terminal import output
from journal.config import Config
from journal.formatting import digest_text
from journal.query import digest, digest_span
from journal.query.filters import Filters
from journal.query.prices import PriceList


def command(
    config: Config,
    filters: Filters,
    when: Annotated[
        str | None,
        options.argument("[WHEN]", "A day (today by default), week, month, 3d, or FIRST..LAST."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Summarise what you did, by day and project, as Markdown."""
    span = digest_span.choose(when, filters.days)
    with open_journal(config) as db:
        days = digest.days(db, span, filters, PriceList(config.prices))
    if as_json:
        output.write_json(digest_text.as_data(span, days))
    else:
        output.write(digest_text.markdown(span, days).removesuffix("\n"))
