"""Gathering what each web page shows. Every page gives its data as JSON with `?format=json`."""

import sqlite3
from collections.abc import Callable
from itertools import groupby
from math import ceil
from typing import Any, NamedTuple

from journal import clock, search
from journal.errors import JournalError, NotFoundError
from journal.export import session_json
from journal.formatting import brief_text, digest_text, json_data, stats_table
from journal.formatting.html import safe_html
from journal.query import (
    brief,
    dates,
    digest,
    entries,
    outline,
    project_details,
    resume_command,
    sessions,
    stats,
    unfinished,
)
from journal.query.filters import Filters, named_paths
from journal.query.prices import PriceList, Tariff
from journal.query.session_view import SessionLoader
from journal.tracing.landings import Landings
from journal.web import charts, templating
from journal.web.paged_conversation import PagedConversation
from journal.web.site import Site

SESSIONS_PER_PAGE = 50
RESULTS_PER_PAGE = 15
# A session is sent this many positions at a time, so a long one opens as fast as a short one.
ENTRIES_PER_PAGE = 150
_SIDEBAR_ITEMS = 12
_STATS_ROWS = 200


class PageRequest(NamedTuple):
    site: Site
    db: sqlite3.Connection
    name: str  # the session, project or day in the URL's path
    query: dict[str, str]

    @property
    def page_number(self) -> int:
        """Return the `page` parameter, or 1 if it is not a usable number."""
        text = self.query.get("page", "")
        return max(int(text), 1) if text.isdecimal() and len(text) < 7 else 1

    @property
    def prices(self) -> PriceList:
        return PriceList(self.site.config.prices)

    def landings(self) -> Landings:
        return Landings(self.db, self.site.config.aliases)

    def filters(self) -> Filters:
        return Filters(
            project=self.query.get("project"),
            days=dates.between(self.query.get("since"), self.query.get("until")),
            branch=self.query.get("branch"),
            tags=self.as_list("tag"),
            starred=bool(self.query.get("starred")),
            machine=self.query.get("machine"),
            include_trivial=bool(self.query.get("all")),
        )

    def as_list(self, parameter: str) -> list[str]:
        """Return a parameter's value as a list of one, or an empty list if it has none."""
        value = self.query.get(parameter)
        return [value] if value else []


class PageContent(NamedTuple):
    template: str
    values: dict[str, Any]  # for the template
    as_data: Callable[[], object]  # for `?format=json`


def warm_up() -> None:
    """Do the slow imports now, and not in the first request."""
    # Looking up any model loads the price data.
    PriceList({}).tier_starts(Tariff("any-model", day=None))
    safe_html.warm_up()
    templating.warm_up()


def front_page(request: PageRequest) -> PageContent:
    values = _timeline(request, request.filters())
    values["projects"] = sessions.projects(request.db)
    return PageContent("front", values, lambda: list(map(json_data.session, values["sessions"])))


def projects_page(request: PageRequest) -> PageContent:
    projects = sessions.projects(request.db)
    latest_first = sorted(projects, key=lambda project: project.last_active_at, reverse=True)
    return PageContent("projects", {"projects": latest_first}, lambda: latest_first)


def project_page(request: PageRequest) -> PageContent:
    projects = sessions.projects(request.db)
    # An address from before its clones were folded together has the name of one of them.
    named = set(named_paths(request.db, request.name).values())
    project = next((one for one in projects if named == {one.path}), None)
    if project is None:
        raise NotFoundError(f"No project is called {request.name}.")
    details = {
        "project": project,
        "branches": project_details.branches(request.db, project.path, _SIDEBAR_ITEMS),
        "files": project_details.most_changed(request.db, project.path, _SIDEBAR_ITEMS),
    }
    timeline = _timeline(request, request.filters()._replace(project=project.path))
    return PageContent(
        "project", details | timeline, lambda: details | {"sessions": timeline["sessions"]}
    )


def search_page(request: PageRequest) -> PageContent:
    text, sort = request.query.get("q", ""), request.query.get("sort")
    scope = search.SearchScope(
        kinds=request.as_list("in"),
        tool=request.query.get("tool") or None,
        errors=bool(request.query.get("errors")),
        session_id=request.query.get("session") or None,
    )
    found = search.run(
        request.db,
        text,
        request.filters(),
        scope,
        order=next((one for one in search.Order if one == sort), search.Order.RELEVANCE),
        semantic=not request.query.get("no_semantic"),
        limit=RESULTS_PER_PAGE,
        offset=(request.page_number - 1) * RESULTS_PER_PAGE,
    )
    values = {
        "found": found,
        "has_query": bool(text.strip()) or scope.is_narrowed,
        "kinds": search.KINDS,
        "projects": sessions.projects(request.db),
        "page": request.page_number,
        "pages": ceil(found.total / RESULTS_PER_PAGE),
    }
    return PageContent("search", values, lambda: json_data.search(found))


def session_page(request: PageRequest) -> PageContent:
    db, anchor, text = request.db, request.query.get("at"), request.query.get("q")
    session = sessions.find(db, request.name)
    target = entries.position_of(db, session.id, anchor) if anchor else None
    pages = max(ceil(entries.last_position(db, session.id) / ENTRIES_PER_PAGE), 1)
    page = ceil(target / ENTRIES_PER_PAGE) if target else min(request.page_number, pages)
    first, last = (page - 1) * ENTRIES_PER_PAGE + 1, page * ENTRIES_PER_PAGE
    view = SessionLoader(db, request.prices).read(session, first, last)
    find_matches = search.highlighter(db, text) if text else None
    paging = {"page": page, "pages": pages}
    values = {
        "conversation": PagedConversation(view, request.site, target, find_matches),
        "account": outline.of(db, session, request.landings()) if page == 1 else None,
        "resume": resume_command.for_display(db, session),
        "started_by": entries.call_that_started(db, session.id),
        **paging,
    }
    return PageContent("session", values, lambda: session_json.from_view(view) | paging)


def day_page(request: PageRequest) -> PageContent:
    chosen, filters = dates.day(request.name), request.filters()
    span = dates.Span(chosen, chosen)
    landings = request.landings()
    days = digest.days(request.db, span, filters, request.prices, landings=landings)
    active_days = stats.calendar(request.db, filters)
    values = {
        "date": chosen,
        "day": days[0] if days else None,
        "before": max((day for day in active_days if day < chosen), default=None),
        "after": min((day for day in active_days if day > chosen), default=None),
        "brief": brief_text.markdown(span, brief.projects(request.db, span, filters, landings)),
        "markdown": digest_text.markdown(span, days),
    }
    return PageContent("day", values, lambda: digest_text.as_data(span, days))


def stats_page(request: PageRequest) -> PageContent:
    by = request.query.get("by") or stats.Grouping.MONTH
    if by not in stats.GROUPINGS:
        raise JournalError(
            f"Cannot group statistics by {by}. Choose one of {', '.join(stats.GROUPINGS)}."
        )
    totals = stats.totals(request.db, by, request.filters(), request.prices)
    values = {
        "stats": totals,
        "rows": stats_table.limited(totals, None, default=_STATS_ROWS).rows,
        "groupings": stats.GROUPINGS,
        "columns": stats_table.columns(by),
        "lengths": stats_table.bar_lengths(totals),
        "charts": charts.over_time(totals),
        "projects": sessions.projects(request.db),
    }
    return PageContent("stats", values, lambda: totals)


def _timeline(request: PageRequest, filters: Filters) -> dict[str, Any]:
    """Return the template values for the heatmap and one page of sessions, grouped by day."""
    offset = (request.page_number - 1) * SESSIONS_PER_PAGE
    reasons = {}
    if request.query.get("unfinished"):
        found = list(unfinished.latest_first(request.db, filters))
        reasons = {one.session.id: [reason.text for reason in one.reasons] for one in found}
        listed = [one.session for one in found[offset : offset + SESSIONS_PER_PAGE]]
        total, trivial = len(found), 0
    else:
        listed = sessions.recent(request.db, filters, SESSIONS_PER_PAGE, offset)
        total, trivial = sessions.count(request.db, filters)
    by_day = groupby(listed, key=lambda session: clock.local(session.started_at).date())
    return {
        "sessions": listed,
        "reasons": reasons,
        "days": [(day, list(group)) for day, group in by_day],
        "total": total,
        "trivial": trivial,
        "heatmap": charts.heatmap(stats.calendar(request.db, filters)),
        "page": request.page_number,
        "pages": ceil(total / SESSIONS_PER_PAGE),
    }
