"""`journal stats`"""

from typing import Annotated

from journal.cli import options
from journal.cli.context import open_journal
from journal.cli.terminal import output
from journal.config import Config
from journal.formatting import json_data, stats_table
from journal.query import stats
from journal.query.filters import Filters
from journal.query.prices import ESTIMATE_NOTE, PriceList
from journal.query.stats import Grouping

_ROWS = 20


def command(
    config: Config,
    filters: Filters,
    by: Annotated[Grouping, options.option(help="What to group by.")] = Grouping.MONTH,
    limit: Annotated[
        int | None,
        options.value(
            "--limit", "N", f"How many rows. A table of sessions or branches has {_ROWS}.", min=1
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Count time, tokens, cost and tool calls in all sessions."""
    with open_journal(config) as db:
        found = stats.totals(db, by, filters, PriceList(config.prices))
    shown = stats_table.limited(found, limit, default=None if as_json else _ROWS)
    if as_json:
        output.write_json({**json_data.to_plain(shown), "note": ESTIMATE_NOTE})
    else:
        from journal.cli.terminal import stats_report

        stats_report.print_stats(shown, len(found.rows))
