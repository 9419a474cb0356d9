"""The Datasette plugin.

Every Datasette in the same Python environment loads it. So each hook does nothing unless a journal
is attached, and the pages are imported only then.
"""

from collections.abc import Callable
from typing import Any

from datasette import hookimpl

from journal.web.site import PREFIX, site_of


def register_routes(datasette: Any) -> list[tuple[str, Callable[..., Any]]]:
    if (site := site_of(datasette)) is None:
        return []
    from journal.web import routes

    return routes.for_site(site)


def asgi_wrapper(datasette: Any) -> Callable[[Any], Any]:
    site = site_of(datasette)
    if site is None or site.access is None:
        return lambda app: app
    from journal.web import access_control

    access = site.access
    return lambda app: access_control.AccessMiddleware(app, access)


def skip_csrf(datasette: Any, scope: dict[str, Any]) -> bool:
    """Skip Datasette's check where `AccessMiddleware` has already refused cross-site writes."""
    site = site_of(datasette)
    return bool(site and site.access and scope["path"].startswith(PREFIX))


def render_cell(
    datasette: Any, database: str, table: str | None, column: str, value: Any, row: Any
) -> Any:
    site = site_of(datasette)
    if site is None or database != site.database:
        return None
    from journal.web import table_links

    return table_links.cell_link(site, table, column, value, row)


def menu_links(datasette: Any) -> list[dict[str, str]]:
    site = site_of(datasette)
    return [{"href": site.home, "label": "Journal"}] if site else []


for _hook in (register_routes, render_cell, menu_links):
    hookimpl(_hook)
# The last wrapper is the outermost, so access is checked before any other plugin can respond.
hookimpl(trylast=True)(asgi_wrapper)
hookimpl(optionalhook=True)(skip_csrf)
