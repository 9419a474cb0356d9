"""ASGI, the interface between uvicorn and Datasette: its types, and a plain response."""

from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

AsgiScope = MutableMapping[str, Any]
AsgiMessage = MutableMapping[str, Any]
AsgiSend = Callable[[AsgiMessage], Awaitable[None]]
AsgiApp = Callable[[AsgiScope, Any, AsgiSend], Awaitable[None]]


async def respond(
    send: AsgiSend, status: int, text: str, extra_headers: dict[str, str] | None = None
) -> None:
    headers = {"content-type": "text/plain; charset=utf-8", **(extra_headers or {})}
    encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
    await send({"type": "http.response.start", "status": status, "headers": encoded})
    await send({"type": "http.response.body", "body": text.encode()})
