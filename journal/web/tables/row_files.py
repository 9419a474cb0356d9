"""Writing a query's rows as CSV or JSON, piece by piece, in the forms that Datasette uses."""

import csv
import io
import json
import sqlite3
from collections.abc import Callable, Iterator
from hashlib import sha256
from typing import NamedTuple
from urllib.parse import urlencode

from datasette.utils import CustomJSONEncoder

from journal.web.asgi import AsgiScope

_CHUNK_CHARS = 2**18


class RowFile(NamedTuple):
    scope: AsgiScope
    path: str  # without its extension
    options: dict[str, str]  # the address's query
    is_csv: bool

    @property
    def is_plain_rows(self) -> bool:
        """Is it rows and nothing else, with no place to say that some are left out?"""
        is_array = self.options.get("_shape") in ("array", "arrayfirst")
        return self.is_csv or (is_array and "_json" not in self.options)

    def headers(self) -> list[tuple[bytes, bytes]]:
        is_saved = self.is_csv and self.options.get("_dl")
        is_array = not (self.is_csv or self.options.get("_nl"))
        kind = "text/csv" if is_saved else "application/json" if is_array else "text/plain"
        headers = {"content-type": f"{kind}; charset=utf-8"}
        if is_saved:
            name = self.path.rpartition("/")[2]
            headers["content-disposition"] = f'attachment; filename="{name}.csv"'
        return [(name.encode(), value.encode()) for name, value in headers.items()]

    def chunks(self, execute: Callable[[], sqlite3.Cursor]) -> Iterator[str]:
        """Yield whole rows only, so that formulas can be escaped as they pass."""
        rows, out = execute(), io.StringIO()
        columns = [name for name, *_ in rows.description]
        for _ in (self._write_csv if self.is_csv else self._write_json)(out, columns, rows):
            if out.tell() > _CHUNK_CHARS:
                yield out.getvalue()
                out.seek(0)
                out.truncate()
        yield out.getvalue()

    def _write_csv(
        self, out: io.StringIO, columns: list[str], rows: sqlite3.Cursor
    ) -> Iterator[None]:
        writer = csv.writer(out)
        if self.options.get("_header") != "off":
            writer.writerow(columns)
        for row in rows:
            writer.writerow(
                self._blob_url(column, value) if isinstance(value, bytes) else value
                for column, value in zip(columns, row, strict=True)
            )
            yield

    def _write_json(
        self, out: io.StringIO, columns: list[str], rows: sqlite3.Cursor
    ) -> Iterator[None]:
        opening, between, closing = ("", "\n", "") if self.options.get("_nl") else ("[", ", ", "]")
        is_first_column = self.options["_shape"] == "arrayfirst"
        out.write(opening)
        for number, row in enumerate(rows):
            value = row[0] if is_first_column else dict(zip(columns, row, strict=True))
            text = json.dumps(value, cls=CustomJSONEncoder)
            out.write(between + text if number else text)
            yield
        out.write(closing)

    def _blob_url(self, column: str, data: bytes) -> str:
        host = dict(self.scope["headers"])[b"host"].decode("latin-1")
        query = {**self.options, "_blob_column": column, "_blob_hash": sha256(data).hexdigest()}
        return f"{self.scope['scheme']}://{host}{self.path}.blob?{urlencode(query)}"
