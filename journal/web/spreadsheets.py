"""Keeping a cell of a CSV download from being run as a formula."""

import re
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

_CELL = re.compile(rb'"(?:[^"]++|"")*+"|[^,\r\n]++')
_FORMULA = re.compile(rb'"?[=+\-@\t\r]')
_NUMBER = re.compile(rb"[+-]?[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")

Message = MutableMapping[str, Any]


class CsvDefuser:
    """An ASGI `send` that puts an apostrophe before each such cell as the rows stream by."""

    def __init__(self, send: Callable[[Message], Awaitable[None]]) -> None:
        self._send = send
        self._is_csv = False
        self._held = b""

    async def __call__(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = {name.lower(): value for name, value in message["headers"]}
            is_text = headers.get(b"content-type", b"").startswith((b"text/csv", b"text/plain"))
            self._is_csv = is_text and b"content-length" not in headers
        elif self._is_csv:
            self._held += message.get("body", b"")
            is_whole = self._held.endswith(b"\n") and self._held.count(b'"') % 2 == 0
            if message.get("more_body") and not is_whole:
                return
            message, self._held = {**message, "body": _CELL.sub(_defused, self._held)}, b""
        await self._send(message)


def _defused(match: re.Match[bytes]) -> bytes:
    cell = match[0]
    if not _FORMULA.match(cell) or _NUMBER.fullmatch(cell):
        return cell
    return b"\"'" + cell[1:] if cell.startswith(b'"') else b"'" + cell
