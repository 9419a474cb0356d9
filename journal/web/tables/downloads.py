"""Making downloads whole. Datasette would stop at a page of rows, and not say so."""

import asyncio
import json
import re
import sqlite3
from collections import defaultdict
from contextlib import closing
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode

from journal.store import database
from journal.store.tables import TABLES
from journal.web.asgi import AsgiApp, AsgiMessage, AsgiScope, AsgiSend, respond
from journal.web.site import Site
from journal.web.tables import search_boxes
from journal.web.tables.row_files import RowFile

_FORMAT_OPTIONS = ("_dl", "_header", "_stream", "_size", "_shape", "_nl")

Query = list[tuple[str, str]]


class _Page(NamedTuple):
    """Datasette's own answer to a request for JSON."""

    status: int
    data: dict[str, Any]

    @property
    def is_query(self) -> bool:
        return "next" not in self.data

    @property
    def has_more(self) -> bool:
        return bool(self.data.get("truncated" if self.is_query else "next"))

    def whole_sql(self) -> str:
        sql: str = self.data["query"]["sql"]
        return sql if self.is_query else re.sub(r"\s*limit \d+$", "", sql)


class WholeDownloads:
    """Streams what has more rows than Datasette returns.

    Datasette can stream a table as CSV itself. It cannot stream JSON or a query, and would run a
    view's SQL again for every page.
    """

    def __init__(self, app: AsgiApp, site: Site) -> None:
        self._app = app
        self._site = site
        # Datasette 1.0 runs SQL at `/-/query`.
        self._path = re.compile(rf"(/{re.escape(site.database)}(?:/-/query|/[^/]+)?)\.(csv|json)")

    async def __call__(self, scope: AsgiScope, receive: Any, send: AsgiSend) -> None:
        named = scope["type"] == "http" and self._path.fullmatch(scope["path"])
        query = parse_qsl(scope.get("query_string", b"").decode("latin-1"), keep_blank_values=True)
        file = named and RowFile(scope, named[1], dict(query), is_csv=named[2] == "csv")
        if not (file and scope["method"] == "GET" and file.is_plain_rows):
            await self._app(scope, receive, send)
            return
        first = await self._first_page(scope, file.path, query)
        if file.is_csv and first.status == 400:
            # Datasette would send an empty file, as if there were no rows.
            await respond(send, 400, f"{first.data.get('error')}\n")
        elif not (first.has_more and (first.is_query or _asks_for_all(file))):
            await self._app(scope, receive, send)
        elif file.is_csv and file.path.rpartition("/")[2] in TABLES:
            whole = urlencode([*query, ("_stream", "on"), ("_size", "max")])
            await self._app({**scope, "query_string": whole.encode()}, receive, send)
        else:
            values = defaultdict(str, first.data["query"]["params"])
            await self._stream(first.whole_sql(), values, file, receive, send)

    async def _first_page(self, scope: AsgiScope, path: str, query: Query) -> _Page:
        """Have Datasette check the request, and tell its SQL."""
        rest = [pair for pair in query if pair[0] not in _FORMAT_OPTIONS]
        text = urlencode([*rest, ("_extra", "query"), ("_nofacet", "1"), ("_nocount", "1")])
        path += ".json"
        asked = {**scope, "path": path, "raw_path": path.encode(), "query_string": text.encode()}
        sent: list[AsgiMessage] = []

        async def collect(message: AsgiMessage) -> None:
            sent.append(message)

        await self._app(asked, asyncio.Future, collect)
        status, body = sent[0]["status"], b"".join(message.get("body", b"") for message in sent)
        return _Page(status, json.loads(body) if status in (200, 400) else {})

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


def _asks_for_all(file: RowFile) -> bool:
    """A table's pages can be asked for one by one, and its JSON comes in pages by default."""
    size = file.options.get("_size", "max" if file.is_csv else "")
    has_labels = not file.is_csv and file.options.keys() & {"_label", "_labels"}
    return size == "max" and "_next" not in file.options and not has_labels


async def _until_disconnected(receive: Any) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
