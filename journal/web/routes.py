"""The plugin's routes, which turn Datasette's requests into pages, images, files and marks."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from datasette import Forbidden, Response

from journal.errors import JournalError, NotFoundError
from journal.formatting import json_data
from journal.formatting.html.environment import STYLESHEET
from journal.model.kinds import MarkKind
from journal.query import journal_status, safe_images, sessions
from journal.store import database, marks
from journal.text import without_surrogates
from journal.web import pages, templating
from journal.web.pages import PageContent, PageRequest
from journal.web.site import PREFIX, Site

_STRICT_POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self' data:; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_NAME = "(?P<name>[^/]+)"

Form = dict[str, str]
# Takes the site, Datasette's request and the posted form, and returns a response. It may block.
Handler = Callable[[Site, Any, Form], Any]
DatasetteView = Callable[[Any, Any], Awaitable[Any]]


class _StaticFile(NamedTuple):
    path: Path
    content_type: str


_STATIC_FILES = {
    "css": _StaticFile(STYLESHEET, "text/css; charset=utf-8"),
    "js": _StaticFile(
        Path(__file__).parent / "static" / "journal.js", "text/javascript; charset=utf-8"
    ),
}


def for_site(site: Site) -> list[tuple[str, DatasetteView]]:
    """Return each URL pattern with its view, as Datasette's `register_routes` hook expects."""
    handlers: dict[str, Handler] = {
        f"^(?:{site.home}|{PREFIX}?)$": partial(_serve_page, pages.front_page),
        f"^{PREFIX}search$": partial(_serve_page, pages.search_page),
        f"^{PREFIX}session/{_NAME}$": partial(_serve_page, pages.session_page),
        f"^{PREFIX}session/{_NAME}/marks$": _change_mark,
        f"^{PREFIX}session/{_NAME}/image/(?P<digest>[0-9a-f]+)$": _serve_image,
        f"^{PREFIX}projects$": partial(_serve_page, pages.projects_page),
        f"^{PREFIX}project/(?P<name>.+)$": partial(_serve_page, pages.project_page),
        f"^{PREFIX}day/{_NAME}$": partial(_serve_page, pages.day_page),
        f"^{PREFIX}stats$": partial(_serve_page, pages.stats_page),
        f"^{PREFIX}static/journal\\.(?P<name>css|js)$": _serve_static_file,
    }
    return [(pattern, _as_view(site, handler)) for pattern, handler in handlers.items()]


def _as_view(site: Site, handler: Handler) -> DatasetteView:
    """Wrap a handler so that it checks permission, runs in a thread and shows errors as pages."""

    async def view(datasette: Any, request: Any) -> Any:
        if site.access is None and not await _may_read(datasette, request, site.database):
            raise Forbidden("You need permission to run SQL on the journal to see its pages.")
        form = dict(await request.post_vars()) if request.method == "POST" else {}
        try:
            return await asyncio.to_thread(handler, site, request, form)
        except JournalError as error:
            status = 404 if isinstance(error, NotFoundError) else 400
            return _html_response(site, "error", {"message": str(error), "status": status}, status)

    return view


async def _may_read(datasette: Any, request: Any, name: str) -> bool:
    """Ask Datasette, whose `allow` rules do not cover a plugin's routes on their own."""
    # Only Datasette 1.0 has `allowed`.
    if hasattr(datasette, "allowed"):
        from datasette.resources import DatabaseResource

        resource = DatabaseResource(name)
        answers = [
            await datasette.allowed(action=action, resource=resource, actor=request.actor)
            for action in ("view-database", "execute-sql")
        ]
        return all(answers)
    await datasette.ensure_permissions(request.actor, [("view-database", name), "view-instance"])
    return bool(
        await datasette.permission_allowed(request.actor, "execute-sql", name, default=True)
    )


def _name_in_path(request: Any) -> str:
    return without_surrogates(unquote(request.url_vars.get("name") or ""))


def _html_response(site: Site, template: str, values: dict[str, Any], status: int = 200) -> Any:
    body = templating.render(template, site=site, **values)
    return Response.html(body, status=status, headers={"content-security-policy": _STRICT_POLICY})


def _serve_page(
    build: Callable[[PageRequest], PageContent], site: Site, request: Any, form: Form
) -> Any:
    query = {name: request.args.get(name) for name in request.args}
    with database.reading(site.config.db) as db:
        page = build(PageRequest(site=site, db=db, name=_name_in_path(request), query=query))
        if query.get("format") == "json":
            return Response(
                json_data.dumps(page.as_data()), content_type="application/json; charset=utf-8"
            )
        layout_values = {
            "is_demo": journal_status.is_demo(db),
            "days_behind": journal_status.days_behind(db),
            "upgrade_notice": journal_status.upgrade_notice(db),
            "query": query,
        }
    return _html_response(site, page.template, {**layout_values, **page.values})


def _serve_image(site: Site, request: Any, form: Form) -> Any:
    with database.reading(site.config.db) as db:
        image = safe_images.load(db, _name_in_path(request), request.url_vars["digest"])
    if image is None:
        raise NotFoundError("There is no such image, or its format is not safe to show.")
    headers = {"content-security-policy": _STRICT_POLICY}
    return Response(image.data, content_type=image.media_type, headers=headers)


def _serve_static_file(site: Site, request: Any, form: Form) -> Any:
    file = _STATIC_FILES[_name_in_path(request)]
    headers = {"cache-control": "private, max-age=300"}
    return Response(file.path.read_bytes(), content_type=file.content_type, headers=headers)


def _change_mark(site: Site, request: Any, form: Form) -> Any:
    """Apply the form's `action`: star, tag or note, or one of those with `un` in front."""
    if request.method != "POST" or site.access is None:
        message = "Marks can be changed only with a POST request to `journal serve`."
        return Response.text(message, status=405)
    action, value = form.get("action", ""), form.get("value", "")
    kind, is_set = action.removeprefix("un"), not action.startswith("un")
    with database.without_lock(site.config.db) as db:
        session = sessions.find_root(db, _name_in_path(request))
        if kind == MarkKind.STAR:
            marks.star(db, session.id, is_set=is_set)
        elif kind == MarkKind.TAG:
            names = value.replace(",", " ").split() if is_set else [value]
            marks.tag(db, session.id, names, is_set=is_set)
        elif kind == MarkKind.NOTE:
            marks.note(db, session.id, value.replace("\r\n", "\n"), is_set=is_set)
        else:
            raise JournalError(
                f"Unknown action {action!r}. Use star, tag, note, unstar, untag or unnote."
            )
    return Response.redirect(site.url("session", session.id), status=303)
