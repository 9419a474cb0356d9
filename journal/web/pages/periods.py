"""The pages of a day and of a week, each with its stand-up."""

from datetime import date, timedelta
from typing import Any

from journal.formatting import brief_text, digest_text
from journal.query import brief, dates, digest, stats
from journal.query.brief import ProjectBrief
from journal.query.dates import Span
from journal.web.pages import timelines
from journal.web.pages.request import PageContent, PageRequest


def day_page(request: PageRequest) -> PageContent:
    chosen = dates.day(request.name)
    span, filters = Span(chosen, chosen), request.form.filters
    days = digest.days(request.db, span, filters, request.prices, landings=request.landings)
    values = _heading(request, chosen, chosen, _briefs(request, span)) | {
        "day": days[0] if days else None,
        "markdown": digest_text.markdown(span, days),
    }
    return PageContent("day", values, lambda: digest_text.as_data(span, days), request.form)


def week_page(request: PageRequest) -> PageContent:
    """The name is a week, such as 2026-W10, or any day in it."""
    named = dates.day(request.name)
    monday = named - timedelta(days=named.weekday())
    sunday = monday + timedelta(days=6)
    span, filters = Span(monday, sunday), request.form.filters
    projects = _briefs(request, span)
    values = _heading(request, monday, sunday, projects)
    values |= timelines.timeline(request, filters._replace(days=span.within(filters.days)))
    return PageContent("week", values, lambda: brief_text.as_data(span, projects), request.form)


def _briefs(request: PageRequest, span: Span) -> list[ProjectBrief]:
    filters = request.form.filters
    return brief.projects(request.db, span.within(filters.days), filters, request.landings)


def _heading(
    request: PageRequest, first: date, last: date, projects: list[ProjectBrief]
) -> dict[str, Any]:
    """Return the template values for the stand-up, and for the arrows, which skip idle days."""
    active = stats.calendar(request.db, request.form.filters)
    return {
        "first": first,
        "last": last,
        "active": active,
        "week_days": [first + timedelta(days=n - first.weekday()) for n in range(7)],
        "before": max((day for day in active if day < first), default=None),
        "after": min((day for day in active if day > last), default=None),
        "brief": brief_text.markdown(Span(first, last), projects) if projects else "",
    }
