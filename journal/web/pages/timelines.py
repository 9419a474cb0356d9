"""The pages that list sessions and projects."""

from collections.abc import Callable
from itertools import groupby
from typing import Any

from journal.errors import NotFoundError
from journal.formatting import display, json_data
from journal.query import project_details, sessions, stats
from journal.query.dates import Span
from journal.query.filters import Filters
from journal.query.sessions import Project
from journal.web import heatmap
from journal.web.address import Address
from journal.web.filter_form import FilterForm
from journal.web.pages.request import PageContent, PageRequest

SESSIONS_PER_PAGE = 50
_SIDEBAR_ITEMS = 12
# The projects come by name, which settles the ties in these orders.
_PROJECT_ORDERS: dict[str, Callable[[list[Project]], list[Project]]] = {
    "latest": lambda every: sorted(every, key=lambda one: one.last_active_at, reverse=True),
    "name": list,
    "sessions": lambda every: sorted(every, key=lambda one: one.hidden_trivial - one.sessions),
}


def front_page(request: PageRequest) -> PageContent:
    filters = request.form.filters
    values = timeline(request, filters) | _year(request, filters)
    return PageContent(
        "front", values, lambda: list(map(json_data.session, values["sessions"])), request.form
    )


def projects_page(request: PageRequest) -> PageContent:
    asked = request.address.value("sort")
    order = asked if asked in _PROJECT_ORDERS else "latest"
    projects = _PROJECT_ORDERS[order](sessions.projects(request.db, request.form.filters))
    values = {"projects": projects, "order": order, "orders": list(_PROJECT_ORDERS)}
    return PageContent("projects", values, lambda: projects, request.form)


def project_page(request: PageRequest) -> PageContent:
    db = request.db
    query = {**request.address.query, "project": request.name}
    request.form = form = FilterForm(db, Address(request.address.site, query))
    # The form resolves the name, which may be that of a clone since folded into the project.
    project = next((one for one in form.projects if one.name == form.values.get("project")), None)
    if project is None:
        raise NotFoundError(f"No project is called {request.name}.")
    filters = request.form.filters
    details = {
        "project": project,
        "branches": project_details.branches(db, filters, _SIDEBAR_ITEMS),
        "files": project_details.most_changed(db, project.path, filters, _SIDEBAR_ITEMS),
    }
    values = details | timeline(request, filters) | _year(request, filters)
    return PageContent(
        "project", values, lambda: details | {"sessions": values["sessions"]}, request.form
    )


def timeline(request: PageRequest, filters: Filters) -> dict[str, Any]:
    """Return the template values for one page of sessions, grouped by day."""
    total, trivial = sessions.count(request.db, filters)
    paging = request.paging(SESSIONS_PER_PAGE)._replace(total=total)
    listed = sessions.recent(request.db, filters, paging.size, paging.offset)
    by_day = groupby(listed, key=lambda session: display.local_day(session.started_at))
    return {
        "sessions": listed,
        "days": [(day, list(group)) for day, group in by_day],
        "trivial": trivial,
        "paging": paging,
    }


def _year(request: PageRequest, filters: Filters) -> dict[str, Any]:
    """The heatmap leads to other dates, so it has the days that the filters leave out too."""
    activity = stats.calendar(request.db, filters._replace(days=Span()))
    return {"heatmap": heatmap.lay_out(activity, filters.days, request.address.number("year"))}
