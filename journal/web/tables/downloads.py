"""Making downloads whole. Datasette would stop at a page of rows, and not say so."""

import asyncio
import json
import re
import sqlite3
from collections import defaultdict
from contextlib import closing
from typing import Any
from urllib.parse import parse_qsl, urlencode

from journal.store import database
from journal.web.asgi_types import AsgiApp, AsgiMessage, AsgiScope, AsgiSend
from journal.web.site import Site
from journal.web.tables import search_boxes
from journal.web.tables.row_files import RowFile

_FORMAT_OPTIONS = ("_dl", "_header", "_stream", "_size", "_shape", "_nl")
# With one of these, a JSON download is Datasette's to shape.
_JSON_OPTIONS = ("_json", "_json_infinity")

Query = list[tuple[str, str]]


class WholeDownloads:
    """Streams a view or a query that has more rows than Datasette returns.

    Datasette can stream a table itself. It cannot stream a query, and would run a view's SQL again
    for every page.
    """

    def __init__(self, app: AsgiApp, site: Site) -> None:
        self._app = app
        self._site = site
        # Datasette 1.0 runs SQL at `/-/query`.
        self._path = re.compile(rf"(/{re.escape(site.database)}(?:/-/query|/[^/]+)?)\.(csv|json)")

    async def __call__(self, scope: AsgiScope, receive: Any, send: AsgiSend) -> None:
        named = scope["type"] == "http" and self._path.fullmatch(scope["path"])
        query = parse_qsl(scope.get("query_string", b"").decode("latin-1"), keep_blank_values=True)
        options = dict(query)
        if not (named and scope["method"] == "GET" and _asks_for_all(named[2], options)):
            await self._app(scope, receive, send)
            return
        path, is_csv = named[1], named[2] == "csv"
        rest = [pair for pair in query if pair[0] not in _FORMAT_OPTIONS]
        first = await self._first_page(scope, path, rest)
        is_query = "is_view" not in first
        has_more = first.get("truncated") if is_query else is_csv and first["next"]
        if has_more and (is_query or first["is_view"]):
            sql, values = first["query"]["sql"], defaultdict(str, first["query"]["params"])
            sql = sql if is_query else re.sub(r"\s*limit \d+$", "", sql)
            await self._stream(sql, values, RowFile(scope, path, options, is_csv), receive, send)
        else:
            if has_more:
                whole = [*query, ("_stream", "on"), ("_size", "max")]
                scope = {**scope, "query_string": urlencode(whole).encode()}
            await self._app(scope, receive, send)

    async def _first_page(self, scope: AsgiScope, path: str, query: Query) -> dict[str, Any]:
        """Have Datasette check the request, and tell its SQL. An error gives an empty answer."""
        extras = [("_extra", name) for name in ("query", "is_view")]
        text = urlencode([*query, *extras, ("_nofacet", "1"), ("_nocount", "1")])
        path += ".json"
        asked = {**scope, "path": path, "raw_path": path.encode(), "query_string": text.encode()}
        sent: list[AsgiMessage] = []

        async def collect(message: AsgiMessage) -> None:
            sent.append(message)

        await self._app(asked, asyncio.Future, collect)
        body = b"".join(message.get("body", b"") for message in sent)
        return dict(json.loads(body)) if sent[0]["status"] == 200 else {}

    async def _stream(
        self, sql: str, values: dict[str, Any], file: RowFile, receive: Any, send: AsgiSend
    ) -> None:
        """A failure on the way breaks the connection, so no part of a file passes for all of it."""
        journal = self._site.config.db
        uri = f"{database.uri_of(journal)}?mode=ro"
        with closing(sqlite3.connect(uri, uri=True, check_same_thread=False)) as db:
            search_boxes.add_functions(db, journal)
            db.text_factory = lambda data: data.decode(errors="replace")
            left = asyncio.create_task(_until_disconnected(receive))
            db.set_progress_handler(left.done, 10_000)
            chunks = file.chunks(lambda: db.execute(sql, values))
            await send({"type": "http.response.start", "status": 200, "headers": file.headers()})
            try:
                while not left.done() and (chunk := await asyncio.to_thread(next, chunks, "")):
                    body = chunk.encode()
                    await send({"type": "http.response.body", "body": body, "more_body": True})
            except sqlite3.OperationalError:
                if not left.done():
                    raise
            finally:
                left.cancel()
            await send({"type": "http.response.body", "body": b""})


def _asks_for_all(extension: str, options: dict[str, str]) -> bool:
    """A request that names a page, or its size, gets just that."""
    if "_next" in options or options.get("_size", "max") != "max":
        return False
    is_array = options.get("_shape") == "array" and not options.keys() & _JSON_OPTIONS
    return extension == "csv" or is_array


async def _until_disconnected(receive: Any) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
