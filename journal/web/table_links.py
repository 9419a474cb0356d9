"""Linking the cells of Datasette's tables and query results to the journal's pages."""

from typing import Any

from markupsafe import Markup

from journal.web.site import Site

_SESSION_COLUMNS = ("session_id", "parent_id", "root_id", "subagent_id")
_ANCHOR_COLUMNS = ("anchor", "tool_use_id")


def cell_link(site: Site, table: str | None, column: str, value: Any, row: Any) -> Markup | None:
    """Return None for a cell that Datasette should render as usual."""
    label = value
    if isinstance(value, dict):
        # Datasette has looked up a foreign key's label.
        value, label = value.get("value"), value.get("label")
    if not isinstance(value, str) or not value:
        return None
    if column in _SESSION_COLUMNS:
        url = site.url("session", value)
    elif (table, column) == ("sessions", "title") and (session_id := _text_in(row, "id")):
        url = site.url("session", session_id)
    elif (table, column) == ("projects", "name"):
        url = site.url("project", value)
    elif column in _ANCHOR_COLUMNS and (session_id := _text_in(row, "session_id")):
        url = site.entry_url(session_id, value)
    else:
        return None
    return Markup('<a href="{}">{}</a>').format(url, label)


def _text_in(row: Any, column: str) -> str | None:
    try:
        value = row[column]
    except (KeyError, IndexError, TypeError):
        return None
    value = value.get("value") if isinstance(value, dict) else value
    return value if isinstance(value, str) else None
