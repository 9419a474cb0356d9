"""Linking the cells of Datasette's tables and query results to the journal, and showing matches."""

from contextvars import ContextVar
from typing import Any
from urllib.parse import parse_qsl

from markupsafe import Markup

from journal import paths
from journal.formatting.html import safe_html
from journal.web import marking
from journal.web.asgi import AsgiApp, AsgiScope, AsgiSend
from journal.web.site import Site
from journal.web.tables import search_boxes

# What is in the table's search box. Datasette does not tell a cell's hook about the request.
_searched: ContextVar[str] = ContextVar("searched", default="")

_LINK = Markup('<a href="{}">{}</a>')
_MATCH_LINK = Markup('<a href="{}" class="match">{}</a>')
_SESSION_COLUMNS = ("session_id", "root_id", "subagent_id")
_ANCHOR_COLUMNS = ("anchor", "tool_use_id")
_SEARCHED_COLUMNS = ("text", "input", "output")


def noting_search(app: AsgiApp) -> AsgiApp:
    async def wrapped(scope: AsgiScope, receive: Any, send: AsgiSend) -> None:
        query = dict(parse_qsl(scope.get("query_string", b"").decode("latin-1")))
        _searched.set("" if query.get("_searchmode") == "raw" else query.get("_search", ""))
        await app(scope, receive, send)

    return wrapped


def render(site: Site, table: str | None, column: str, value: Any, row: Any) -> Markup | None:
    """Return None for a cell that Datasette should render as usual."""
    label = value
    if isinstance(value, dict):
        # Datasette has looked up a foreign key's label.
        value, label = value.get("value"), value.get("label")
    if not isinstance(value, str) or not value:
        return None
    text, indexed = _searched.get(), search_boxes.indexed_table(table or "")
    if text and indexed and column in _SEARCHED_COLUMNS:
        found = search_boxes.matches(site.config.db, indexed, text)
        label, highlights = found.highlighter.snippet(value)
        url = _entry_url(site, row, q=text, near=marking.near(label, highlights))
        label = safe_html.with_highlights(label, highlights)
        return _MATCH_LINK.format(url, label) if url and highlights else None
    url = _url(site, table, column, value, row)
    return _LINK.format(url, label) if url else None


def _url(site: Site, table: str | None, column: str, value: str, row: Any) -> str | None:
    session_id = _text_in(row, "id" if table == "sessions" else "session_id")
    # A session whose parent is absent is its own root.
    if column in _SESSION_COLUMNS or (column == "parent_id" and value == _text_in(row, "root_id")):
        return site.url("session", value)
    if column in ("session", "title") and session_id and table != "pull_requests":
        return site.url("session", session_id)
    if column in (*_ANCHOR_COLUMNS, "timestamp"):
        return _entry_url(site, row)
    if column == "project" or (table, column) == ("projects", "name"):
        return site.url("project", value)
    if (
        table in ("files", "touched_files", "browse_files")
        and column.endswith("path")
        and paths.is_absolute(value)
    ):
        return site.url("file", path=value, reads=_text_in(row, "action") == "read" and 1)
    return site.url("commit", value) if column == "sha" else None


def _entry_url(site: Site, row: Any, **find: str) -> str | None:
    session_id = _text_in(row, "session_id")
    anchor = next(filter(None, (_text_in(row, column) for column in _ANCHOR_COLUMNS)), None)
    if session_id and find:
        return site.hit_url(session_id, at=anchor or _text_in(row, "kind"), **find)
    return site.entry_url(session_id, anchor) if session_id and anchor else None


def _text_in(row: Any, column: str) -> str | None:
    try:
        value = row[column]
    except (KeyError, IndexError, TypeError):
        return None
    value = value.get("value") if isinstance(value, dict) else value
    return value if isinstance(value, str) else None
