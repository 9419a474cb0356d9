"""`journal digest`"""

from typing import Annotated

from journal.cli import options
from journal.cli.context import open_journal
from journal.cli.terminal import output
from journal.config import Config
from journal.formatting import brief_text, digest_text
from journal.query import brief, digest, digest_span
from journal.query.filters import Filters
from journal.query.prices import PriceList


def command(
    config: Config,
    filters: Filters,
    when: Annotated[
        str | None,
        options.argument(
            "[WHEN]",
            "A day (today by default), week, month, 3d, last-week, last-month, 2026-W07, 2026-02, "
            "or FIRST..LAST.",
        ),
    ] = None,
    is_brief: Annotated[
        bool, options.flag("--brief", "Write a stand-up: done, in progress and next.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Summarise what you did, by day and project, as Markdown."""
    span = digest_span.choose(when, filters.days)
    with open_journal(config) as db:
        if is_brief:
            projects = brief.projects(db, span, filters)
            data, text = brief_text.as_data(span, projects), brief_text.markdown(span, projects)
        else:
            days = digest.days(db, span, filters, PriceList(config.prices))
            data, text = digest_text.as_data(span, days), digest_text.markdown(span, days)
    if as_json:
        output.write_json(data)
    else:
        output.write(text.removesuffix("\n"))
