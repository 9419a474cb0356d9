"""The page of search results."""

from journal import search
from journal.formatting import json_data
from journal.query import filter_choices, sessions
from journal.search import text_kinds
from journal.search.row_lookup import RowLookup
from journal.store import vectors
from journal.web.pages import blame
from journal.web.pages.request import PageContent, PageRequest

RESULTS_PER_PAGE = 15


def search_page(request: PageRequest) -> PageContent:
    db, address, form = request.db, request.address, request.form
    text, scope = address.query.get("q", ""), _scope(request)
    order = next((one for one in search.Order if one == address.value("sort")), None)
    paging = request.paging(RESULTS_PER_PAGE)
    found = search.run(
        db,
        text,
        form.filters,
        scope,
        order=order or search.Order.RELEVANCE,
        semantic=not address.is_on("no_semantic"),
        limit=paging.size,
        offset=paging.offset,
    )
    if scope.tool and not found.total:
        calls = RowLookup(db, search.SearchScope(tool=scope.tool)).all_rows()
        if not any(calls.values()):
            form.problems["tool"] = f"No tool is called {scope.tool}."
    values = {
        "found": found,
        "has_query": bool(text.strip()) or scope.is_narrowed,
        "kinds": {kind: kind.replace("_", " ").capitalize() for kind in search.KINDS},
        "order": "" if order in (None, search.Order.RELEVANCE) else order,
        "kind": scope.kinds[0] if scope.kinds else address.value("in"),
        "tools": filter_choices.tools(db),
        "has_meaning": bool(vectors.model(db)),
        "paging": paging._replace(total=found.total),
        "commit": blame.of_typed_hash(request, text) if paging.page == 1 else None,
    }
    return PageContent("search", values, lambda: json_data.search(found), form)


def _scope(request: PageRequest) -> search.SearchScope:
    address = request.address
    scope = search.SearchScope(tool=address.value("tool") or None, errors=address.is_on("errors"))
    if kind := address.value("in"):
        with request.form.checking("in"):
            scope = scope._replace(kinds=[text_kinds.parse_kind(kind)])
    if session := address.value("session"):
        with request.form.checking("session"):
            scope = scope._replace(session_id=sessions.find(request.db, session).id)
    return scope
