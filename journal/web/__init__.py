"""The Datasette plugin.

It loads into every Datasette that shares its environment, so each hook does nothing where no
journal is attached, and the pages are imported only where one is.
"""

from collections.abc import Callable
from typing import Any

from datasette import hookimpl

from journal.web.site import PREFIX, site_of


def register_routes(datasette: Any) -> list[tuple[str, Callable[..., Any]]]:
    if (site := site_of(datasette)) is None:
        return []
    from journal.web import routes

    return routes.of(site)


def asgi_wrapper(datasette: Any) -> Callable[[Any], Any]:
    site = site_of(datasette)
    if site is None or site.access is None:
        return lambda app: app
    from journal.web import guard

    access = site.access
    return lambda app: guard.Guard(app, access)


def skip_csrf(datasette: Any, scope: dict[str, Any]) -> bool:
    """The guard has refused any write from another site by now."""
    site = site_of(datasette)
    return bool(site and site.access and scope["path"].startswith(PREFIX))


def render_cell(
    datasette: Any, database: str, table: str | None, column: str, value: Any, row: Any
) -> Any:
    site = site_of(datasette)
    if site is None or database != site.database:
        return None
    from journal.web import cells

    return cells.link(site, table, column, value, row)


def menu_links(datasette: Any) -> list[dict[str, str]]:
    site = site_of(datasette)
    return [{"href": site.home, "label": "Journal"}] if site else []


for _hook in (register_routes, render_cell, menu_links):
    hookimpl(_hook)
# The last wrapper is the outermost, so nothing answers before the guard has looked.
hookimpl(trylast=True)(asgi_wrapper)
hookimpl(optionalhook=True)(skip_csrf)
