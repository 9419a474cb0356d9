"""Escaping the cells of a CSV download that a spreadsheet would run as formulas."""

import re

from journal.web.asgi import AsgiMessage, AsgiSend

_CELL = re.compile(rb'"(?:[^"]++|"")*+"|[^,\r\n]++')
_FORMULA = re.compile(rb'"?[=+\-@\t\r]')
_NUMBER = re.compile(rb"[+-]?[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")


class FormulaEscaper:
    """Wraps an ASGI `send`, and puts an apostrophe before each formula as the rows stream."""

    def __init__(self, send: AsgiSend) -> None:
        self._send = send
        self._is_csv = False
        self._buffer = b""

    async def __call__(self, message: AsgiMessage) -> None:
        if message["type"] == "http.response.start":
            headers = {name.lower(): value for name, value in message["headers"]}
            is_text = headers.get(b"content-type", b"").startswith((b"text/csv", b"text/plain"))
            self._is_csv = is_text and b"content-length" not in headers
        elif self._is_csv:
            self._buffer += message.get("body", b"")
            # A chunk may end inside a cell, so only whole rows are escaped and sent.
            ends_row = self._buffer.endswith(b"\n") and self._buffer.count(b'"') % 2 == 0
            if message.get("more_body") and not ends_row:
                return
            message = {**message, "body": _CELL.sub(_escape_cell, self._buffer)}
            self._buffer = b""
        await self._send(message)


def _escape_cell(match: re.Match[bytes]) -> bytes:
    cell = match[0]
    if not _FORMULA.match(cell) or _NUMBER.fullmatch(cell):
        return cell
    return b"\"'" + cell[1:] if cell.startswith(b'"') else b"'" + cell
