"""The page of statistics."""

from journal.errors import JournalError
from journal.formatting import stats_table
from journal.query import stats
from journal.query.stats import Grouping, StatsRow
from journal.web import charts
from journal.web.address import Address
from journal.web.pages.request import PageContent, PageRequest

_MAX_ROWS = 200


def stats_page(request: PageRequest) -> PageContent:
    address, form = request.address, request.form
    by = address.value("by") or Grouping.MONTH
    if by not in stats.GROUPINGS:
        choices = ", ".join(stats.GROUPINGS)
        form.refuse(
            "by", JournalError(f"Cannot group statistics by {by}. Choose one of {choices}.")
        )
        by = Grouping.MONTH
    totals = stats.totals(request.db, by, form.filters, request.prices)
    values = {
        "stats": totals,
        "rows": stats_table.limited(totals, None, default=_MAX_ROWS).rows,
        "groupings": stats.GROUPINGS,
        "columns": stats_table.columns(by),
        "lengths": stats_table.bar_lengths(totals),
        "charts": charts.over_time(totals),
        "row_url": lambda row: _row_url(address, totals.by, row),
    }
    return PageContent("stats", values, lambda: totals, form)


def _row_url(address: Address, by: Grouping, row: StatsRow) -> str | None:
    """Link to what a row adds up."""
    if by in (Grouping.DAY, Grouping.WEEK):
        # Statistics count trivial sessions, so a day that has only those must not look empty.
        return address.to(by, row.key, all=1)
    if by in (Grouping.PROJECT, Grouping.SESSION):
        return address.to(by, row.key)
    if by == Grouping.AGENT:
        return address.to("stats", agent=row.key)
    if by == Grouping.MONTH:
        return address.to("stats", by=Grouping.DAY, since=row.key, until=row.key)
    if by == Grouping.BRANCH and row.key != stats.NO_BRANCH:
        return address.to("project", row.project, branch=row.key)
    return address.to("search", tool=row.key) if by == Grouping.TOOL else None
