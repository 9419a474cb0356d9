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
from journal.tracing.landings import Landings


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
    if is_brief:
        with open_journal(config) as db:
            projects = brief.projects(db, span, filters, Landings(db, config.aliases))
        if as_json:
            output.write_json(brief_text.as_data(span, projects))
        else:
            output.write(brief_text.markdown(span, projects).removesuffix("\n"))
        return
    with open_journal(config) as db:
        landings = Landings(db, config.aliases)
        days = digest.days(db, span, filters, PriceList(config.prices), landings=landings)
    if as_json:
        output.write_json(digest_text.as_data(span, days))
    else:
        output.write(digest_text.markdown(span, days).removesuffix("\n"))
