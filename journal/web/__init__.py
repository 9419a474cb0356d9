"""The Datasette plugin.

Every Datasette in the same Python environment loads it. So each hook does nothing unless a journal
is attached, and the pages are imported only then.
"""

from collections.abc import Callable, Generator
from functools import partial
from typing import Any

from datasette import hookimpl

from journal.web.site import PREFIX, Site, site_of


def register_routes(datasette: Any) -> list[tuple[str, Callable[..., Any]]]:
    if (site := site_of(datasette)) is None:
        return []
    from journal.web import routes

    return routes.for_site(site)


def asgi_wrapper(datasette: Any) -> Callable[[Any], Any]:
    if (site := site_of(datasette)) is None:
        return lambda app: app
    from journal.web.access_control import AccessMiddleware
    from journal.web.tables import cells
    from journal.web.tables.downloads import WholeDownloads

    def wrap(app: Any) -> Any:
        app = cells.noting_search(app)
        # Someone else's Datasette keeps its own rules, and its own limits.
        return AccessMiddleware(WholeDownloads(app, site), site.access) if site.access else app

    return wrap


def skip_csrf(datasette: Any, scope: dict[str, Any]) -> bool:
    """Skip Datasette's check where `AccessMiddleware` has already refused cross-site writes."""
    site = site_of(datasette)
    return bool(site and site.access and scope["path"].startswith(PREFIX))


def render_cell(
    datasette: Any, database: str, table: str | None, column: str, value: Any, row: Any
) -> Any:
    if (site := _site_with(datasette, database)) is None:
        return None
    from journal.web.tables import cells

    return cells.render(site, table, column, value, row)


def prepare_connection(datasette: Any, database: str, conn: Any) -> None:
    if site := _site_with(datasette, database):
        from journal.web.tables import search_boxes

        search_boxes.add_functions(conn, site.config.db)


def filters_from_request(datasette: Any, database: str, table: str) -> Generator[None, Any, None]:
    """This wraps the other plugins' hooks, since Datasette's own search is one of those."""
    outcome = yield
    if site := _site_with(datasette, database):
        from journal.web.tables import search_boxes

        improved = partial(search_boxes.improved, site.config.db, table)
        outcome.force_result([partial(improved, result) for result in outcome.get_result()])


def prepare_jinja2_environment(datasette: Any, env: Any) -> None:
    """Supply `templates/datasette`. Unlike a template's variables, these reach error pages too."""
    if (site := site_of(datasette)) and site.access:
        from journal.web import templating

        env.globals["journal_masthead"] = templating.render_masthead(site)
        env.globals["journal_stylesheet"] = site.url("static", "datasette.css")


def menu_links(datasette: Any) -> list[dict[str, str]]:
    site = site_of(datasette)
    return [{"href": site.home, "label": "Journal"}] if site else []


def _site_with(datasette: Any, database: str) -> Site | None:
    site = site_of(datasette)
    return site if site and site.database == database else None


for _hook in (register_routes, render_cell, prepare_jinja2_environment, menu_links):
    hookimpl(_hook)
# The last wrapper is the outermost, so access is checked before any other plugin can respond.
hookimpl(trylast=True)(asgi_wrapper)
hookimpl(optionalhook=True)(skip_csrf)
hookimpl(hookwrapper=True)(filters_from_request)
# Datasette's own functions are added first, so that one of them can be replaced.
hookimpl(trylast=True)(prepare_connection)
