"""What each page shows. Each has a JSON twin at `?format=json`."""

import sqlite3
from collections.abc import Callable
from datetime import date
from itertools import groupby
from typing import Any, NamedTuple

from journal import clock
from journal import search as searching
from journal.errors import JournalError, NotFoundError
from journal.export import session_json
from journal.formatting import digest_text, json_data, stats_table
from journal.formatting.html import safe_html
from journal.query import dates, digest, entries, project_details, resume_command, sessions
from journal.query import stats as statistics
from journal.query.filters import Filters
from journal.query.prices import PriceList
from journal.query.session_view import SessionLoader
from journal.web import charts, templating
from journal.web.paged_conversation import PagedConversation
from journal.web.site import Site

SESSIONS_PER_PAGE = 50
RESULTS_PER_PAGE = 15
# A session is sent this many positions at a time, so a long one opens as fast as a short one.
ENTRIES_PER_PAGE = 150
_SIDEBAR_ITEMS = 12


class Visit(NamedTuple):
    site: Site
    db: sqlite3.Connection
    name: str  # what the path names: a session, a project or a day
    query: dict[str, str]

    @property
    def page(self) -> int:
        given = self.query.get("page", "")
        return max(int(given), 1) if given.isdecimal() and len(given) < 7 else 1

    @property
    def prices(self) -> PriceList:
        return PriceList(self.site.config.prices)

    def filters(self) -> Filters:
        given = self.query.get
        return Filters(
            project=given("project"),
            days=dates.between(given("since"), given("until")),
            branch=given("branch"),
            tags=list(filter(None, [given("tag")])),
            starred=bool(given("starred")),
            machine=given("machine"),
            include_trivial=bool(given("all")),
        )


class Page(NamedTuple):
    template: str
    values: dict[str, Any]
    as_data: Callable[[], object]


def warm_up() -> None:
    """Do the slow imports now rather than in the first request."""
    PriceList({}).spend("claude-sonnet-4-5", None, False, 1, 1, 0, 0, 0)
    safe_html.warm_up()
    templating.warm_up()


def front(visit: Visit) -> Page:
    values = _timeline(visit, visit.filters())
    values["projects"] = sessions.projects(visit.db)
    return Page("front", values, lambda: [json_data.session(one) for one in values["sessions"]])


def projects(visit: Visit) -> Page:
    found = sorted(sessions.projects(visit.db), key=lambda one: one.last_active_at, reverse=True)
    return Page("projects", {"projects": found}, lambda: found)


def project(visit: Visit) -> Page:
    found = next((one for one in sessions.projects(visit.db) if visit.name in one[:2]), None)
    if found is None:
        raise NotFoundError(f"No project is called {visit.name}.")
    about = {
        "project": found,
        "branches": project_details.branches(visit.db, found.path, _SIDEBAR_ITEMS),
        "files": project_details.most_changed(visit.db, found.path, _SIDEBAR_ITEMS),
    }
    timeline = _timeline(visit, visit.filters()._replace(project=found.path))
    return Page("project", about | timeline, lambda: about | {"sessions": timeline["sessions"]})


def _timeline(visit: Visit, filters: Filters) -> dict[str, Any]:
    found = sessions.recent(
        visit.db, filters, SESSIONS_PER_PAGE, (visit.page - 1) * SESSIONS_PER_PAGE
    )
    total, trivial = sessions.count(visit.db, filters)
    by_day = groupby(found, key=lambda one: clock.local(one.started_at).date())
    return {
        "sessions": found,
        "days": [(day, list(group)) for day, group in by_day],
        "total": total,
        "trivial": trivial,
        "heatmap": charts.heatmap(statistics.calendar(visit.db, filters)),
        "page": visit.page,
        "pages": -(-total // SESSIONS_PER_PAGE),
    }


def search(visit: Visit) -> Page:
    given = visit.query.get
    within = searching.SearchScope(
        list(filter(None, [given("in")])), given("tool") or None, bool(given("errors"))
    )
    found = searching.run(
        *(visit.db, given("q", ""), visit.filters(), within),
        by_date=given("sort") == "date",
        limit=RESULTS_PER_PAGE,
        offset=(visit.page - 1) * RESULTS_PER_PAGE,
    )
    values = {
        "found": found,
        "has_query": bool(given("q", "").strip()) or within.is_narrowed,
        "kinds": searching.KINDS,
        "projects": sessions.projects(visit.db),
        "page": visit.page,
        "pages": -(-found.total // RESULTS_PER_PAGE),
    }
    return Page("search", values, lambda: json_data.search(found))


def session(visit: Visit) -> Page:
    db, anchor = visit.db, visit.query.get("at")
    found = sessions.find(db, visit.name)
    target = entries.position_of(db, found.id, anchor) if anchor else None
    pages = max(-(-entries.last_position(db, found.id) // ENTRIES_PER_PAGE), 1)
    page = (target - 1) // ENTRIES_PER_PAGE + 1 if target else min(visit.page, pages)
    first, last = (page - 1) * ENTRIES_PER_PAGE + 1, page * ENTRIES_PER_PAGE
    reading = SessionLoader(db, visit.prices).read(found, first, last)
    spans = searching.highlighter(db, visit.query["q"]) if visit.query.get("q") else None
    values = {
        "conversation": PagedConversation(reading, visit.site, target, spans),
        "resume": resume_command.shell_command(found),
        "started_by": entries.call_that_started(db, found.id),
        "page": page,
        "pages": pages,
    }
    return Page(
        "session", values, lambda: {**session_json.from_view(reading), "page": page, "pages": pages}
    )


def day(visit: Visit) -> Page:
    chosen, filters = dates.day(visit.name), visit.filters()
    span = dates.Span(chosen, chosen)
    days = digest.days(visit.db, span, filters, visit.prices)
    active: list[date] = sorted(statistics.calendar(visit.db, filters))
    values = {
        "date": chosen,
        "day": days[0] if days else None,
        "before": max((one for one in active if one < chosen), default=None),
        "after": min((one for one in active if one > chosen), default=None),
        "markdown": digest_text.markdown(span, days),
    }
    return Page("day", values, lambda: digest_text.as_data(span, days))


def stats(visit: Visit) -> Page:
    by = visit.query.get("by") or "month"
    if by not in statistics.GROUPINGS:
        raise JournalError(f"Statistics go by {', '.join(statistics.GROUPINGS)}, not by {by}.")
    found = statistics.totals(visit.db, by, visit.filters(), visit.prices)
    values = {
        "stats": found,
        "groupings": statistics.GROUPINGS,
        "columns": stats_table.columns(by),
        "lengths": stats_table.bar_lengths(found),
        "charts": charts.over_time(found),
        "projects": sessions.projects(visit.db),
    }
    return Page("stats", values, lambda: found)
