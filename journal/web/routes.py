"""From a Datasette request to a page, and from a page to a response."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from datasette import Forbidden, Response

from journal.errors import JournalError, NotFoundError
from journal.formatting import json_data
from journal.formatting.html.environment import STYLESHEET
from journal.query import journal_status, safe_images, sessions
from journal.store import database, marks
from journal.text import without_surrogates
from journal.web import pages, templating
from journal.web.pages import Page, Visit
from journal.web.site import PREFIX, Site

POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self' data:; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_STATIC_TYPES = {"css": "text/css; charset=utf-8", "js": "text/javascript; charset=utf-8"}
_SCRIPT = Path(__file__).parent / "static" / "journal.js"
_NAME = "(?P<name>[^/]+)"

View = Callable[[Any, Any], Awaitable[Any]]


def of(site: Site) -> list[tuple[str, View]]:
    def page(build: Callable[[Visit], Page]) -> View:
        return _view(site, lambda request, form: _page(site, build, request))

    return [
        (f"^(?:{site.home}|{PREFIX}?)$", page(pages.front)),
        (f"^{PREFIX}search$", page(pages.search)),
        (f"^{PREFIX}session/{_NAME}$", page(pages.session)),
        (f"^{PREFIX}session/{_NAME}/marks$", _view(site, lambda *asked: _mark(site, *asked))),
        (
            f"^{PREFIX}session/{_NAME}/image/(?P<digest>[0-9a-f]+)$",
            _view(site, lambda request, form: _image(site, request)),
        ),
        (f"^{PREFIX}projects$", page(pages.projects)),
        (f"^{PREFIX}project/(?P<name>.+)$", page(pages.project)),
        (f"^{PREFIX}day/{_NAME}$", page(pages.day)),
        (f"^{PREFIX}stats$", page(pages.stats)),
        (
            f"^{PREFIX}static/journal\\.(?P<name>css|js)$",
            _view(site, lambda request, form: _static(request)),
        ),
    ]


def _view(site: Site, respond: Callable[[Any, dict[str, str]], Any]) -> View:
    async def view(datasette: Any, request: Any) -> Any:
        if site.access is None and not await _may_read(datasette, request, site.database):
            raise Forbidden("The journal's pages are for those who may run SQL on it.")
        form = dict(await request.post_vars()) if request.method == "POST" else {}
        try:
            return await asyncio.to_thread(respond, request, form)
        except JournalError as error:
            status = 404 if isinstance(error, NotFoundError) else 400
            return _html(site, "error", {"message": str(error), "status": status}, status)

    return view


async def _may_read(datasette: Any, request: Any, name: str) -> bool:
    """Datasette's `allow` rules do not cover a plugin's routes unless the plugin asks."""
    if hasattr(datasette, "allowed"):
        from datasette.resources import DatabaseResource

        asked = {"resource": DatabaseResource(name), "actor": request.actor}
        return all(
            [await datasette.allowed(action=a, **asked) for a in ("view-database", "execute-sql")]
        )
    await datasette.ensure_permissions(request.actor, [("view-database", name), "view-instance"])
    return bool(
        await datasette.permission_allowed(request.actor, "execute-sql", name, default=True)
    )


def _name(request: Any) -> str:
    return without_surrogates(unquote(request.url_vars.get("name") or ""))


def _html(site: Site, template: str, values: dict[str, Any], status: int = 200) -> Any:
    body = templating.render(template, site=site, **values)
    return Response.html(body, status=status, headers={"content-security-policy": POLICY})


def _page(site: Site, build: Callable[[Visit], Page], request: Any) -> Any:
    query = {name: request.args.get(name) for name in request.args}
    with database.reading(site.config.db) as db:
        page = build(Visit(site, db, _name(request), query))
        if query.get("format") == "json":
            return Response(
                json_data.dumps(page.as_data()), content_type="application/json; charset=utf-8"
            )
        shared = {
            "is_demo": journal_status.is_demo(db),
            "days_behind": journal_status.days_behind(db),
            "upgrade_notice": journal_status.upgrade_notice(db),
            "query": query,
        }
    return _html(site, page.template, {**shared, **page.values})


def _image(site: Site, request: Any) -> Any:
    with database.reading(site.config.db) as db:
        image = safe_images.load(db, _name(request), request.url_vars["digest"])
    if image is None:
        raise NotFoundError("There is no such image, or it is not one that is safe to show.")
    return Response(
        image.data, content_type=image.media_type, headers={"content-security-policy": POLICY}
    )


def _static(request: Any) -> Any:
    kind = _name(request)
    body = (STYLESHEET if kind == "css" else _SCRIPT).read_bytes()
    return Response(
        body, content_type=_STATIC_TYPES[kind], headers={"cache-control": "private, max-age=300"}
    )


def _mark(site: Site, request: Any, form: dict[str, str]) -> Any:
    if request.method != "POST" or site.access is None:
        return Response.text("Marks are changed by POST, under `journal serve`.", status=405)
    action, value = form.get("action", ""), form.get("value", "")
    kind, is_set = action.removeprefix("un"), not action.startswith("un")
    with database.without_lock(site.config.db) as db:
        session = sessions.find_root(db, _name(request))
        if kind == "star":
            marks.star(db, session.id, is_set=is_set)
        elif kind == "tag":
            marks.tag(
                db,
                session.id,
                value.replace(",", " ").split() if is_set else [value],
                is_set=is_set,
            )
        elif kind == "note":
            marks.note(db, session.id, value.replace("\r\n", "\n"), is_set=is_set)
        else:
            raise JournalError(f"{action!r} is not a way to mark a session.")
    return Response.redirect(site.url("session", session.id), status=303)
