"""The plugin's routes, which turn Datasette's requests into pages, images, files and marks."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any
from urllib.parse import unquote

from datasette import Forbidden, Response

from journal.errors import JournalError, NotFoundError
from journal.formatting import json_data
from journal.query import entries, journal_status, safe_images, sessions
from journal.store import database
from journal.text import without_surrogates
from journal.web import marks_form, static_files, templating
from journal.web.address import Address
from journal.web.pages import blame, periods, results, session, stats, timelines
from journal.web.pages.request import PageContent, PageRequest
from journal.web.site import PREFIX, Site

_STRICT_POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_NAME = "(?P<name>[^/]+)"

Form = dict[str, str]
# Takes the site, Datasette's request and the posted form, and returns a response. It may block.
Handler = Callable[[Site, Any, Form], Any]
DatasetteView = Callable[[Any, Any], Awaitable[Any]]


def for_site(site: Site) -> list[tuple[str, DatasetteView]]:
    """Return each URL pattern with its view, as Datasette's `register_routes` hook expects."""
    pages = {
        "search": results.search_page,
        f"session/{_NAME}": session.session_page,
        "projects": timelines.projects_page,
        "project/(?P<name>.+)": timelines.project_page,
        f"day/{_NAME}": periods.day_page,
        f"week/{_NAME}": periods.week_page,
        "file": blame.file_page,
        f"commit/{_NAME}": blame.commit_page,
        "stats": stats.stats_page,
    }
    handlers: dict[str, Handler] = {
        f"^(?:{site.home}|{PREFIX}?)$": partial(_serve_page, timelines.front_page),
        **{f"^{PREFIX}{path}$": partial(_serve_page, page) for path, page in pages.items()},
        f"^{PREFIX}session/{_NAME}/marks$": _change_marks,
        f"^{PREFIX}session/{_NAME}/progress$": _serve_progress,
        f"^{PREFIX}session/{_NAME}/image/(?P<digest>[0-9a-f]+)$": _serve_image,
        f"^{PREFIX}static/{_NAME}$": _serve_static_file,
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
            values = {"message": str(error), "status": _status(error)}
            return _html_response(_address(site, request), "error", values, _status(error))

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


def _address(site: Site, request: Any) -> Address:
    return Address(site, {name: request.args.get(name) for name in request.args})


def _status(error: JournalError | None) -> int:
    if error is None:
        return 200
    return 404 if isinstance(error, NotFoundError) else 400


def _html_response(address: Address, template: str, values: dict[str, Any], status: int) -> Any:
    body = templating.render(template, site=address.site, address=address, **values)
    return Response.html(body, status=status, headers={"content-security-policy": _STRICT_POLICY})


def _serve_page(
    build: Callable[[PageRequest], PageContent], site: Site, request: Any, form: Form
) -> Any:
    address = _address(site, request)
    with database.reading(site.config.db) as db:
        page = build(PageRequest(db, address, _name_in_path(request)))
        error = next(iter(page.form.unusable.values()), None) if page.form else None
        if address.value("format") == "json":
            if error:
                raise error
            return Response(
                json_data.dumps(page.as_data()), content_type="application/json; charset=utf-8"
            )
        layout_values = {
            "is_demo": journal_status.is_demo(db),
            "days_behind": journal_status.days_behind(db),
            "filling_notice": journal_status.filling_notice(db),
            "filling_command": journal_status.filling_command(db),
            "upgrade_notice": journal_status.upgrade_notice(db),
            "form": page.form,
        }
    return _html_response(address, page.template, layout_values | page.values, _status(error))


def _serve_progress(site: Site, request: Any, form: Form) -> Any:
    with database.reading(site.config.db) as db:
        found = sessions.find(db, _name_in_path(request))
        return Response.text(session.progress(found, entries.last_position(db, found.id)))


def _serve_image(site: Site, request: Any, form: Form) -> Any:
    with database.reading(site.config.db) as db:
        image = safe_images.load(db, _name_in_path(request), request.url_vars["digest"])
    if image is None:
        raise NotFoundError("There is no such image, or its format is not safe to show.")
    headers = {"content-security-policy": _STRICT_POLICY}
    return Response(image.data, content_type=image.media_type, headers=headers)


def _serve_static_file(site: Site, request: Any, form: Form) -> Any:
    text, content_type = static_files.read(_name_in_path(request))
    headers = {"cache-control": "private, max-age=300"}
    return Response(text, content_type=content_type, headers=headers)


def _change_marks(site: Site, request: Any, form: Form) -> Any:
    """Apply the form, and go back to where the reader was."""
    if request.method != "POST" or site.access is None:
        message = "Marks can be changed only with a POST request to `journal serve`."
        return Response.text(message, status=405)
    with database.without_lock(site.config.db) as db:
        root = sessions.find_root(db, _name_in_path(request))
        back = marks_form.apply(db, root.id, form)
    return Response.redirect(site.url("session", root.id, **back), status=303)
