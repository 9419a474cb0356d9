"""The one door to every route, Datasette's own included."""

import hmac
import ipaddress
from collections.abc import Awaitable, Callable, MutableMapping
from hashlib import sha256
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from journal.web.site import Access
from journal.web.spreadsheets import CsvDefuser

Message = MutableMapping[str, Any]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Message, Any, Send], Awaitable[None]]

# Datasette's own pages have inline scripts and styles. The journal's set a stricter policy.
_POLICY = (
    "default-src 'self'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)
_HEADERS = {
    "content-security-policy": _POLICY,
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
}
_COOKIE_ATTRIBUTES = f"Path=/; Max-Age={400 * 86_400}; HttpOnly; SameSite=Lax"
_LOCKED = (
    "This journal is private. Open the address that `journal serve` printed, which ends in "
    "?token=…, or send the token as `Authorization: Bearer`."
)


class Guard:
    def __init__(self, app: App, access: Access) -> None:
        self._app = app
        self._hosts = {host.lower() for host in access.hosts} | {"localhost"}
        self._token = access.token
        # Browsers send a cookie to every port of a host, so it is not the token itself.
        self._pass = hmac.new((access.token or "").encode(), b"cookie", sha256).hexdigest()
        self._cookie = f"journal_{sha256(self._pass.encode()).hexdigest()[:8]}"

    async def __call__(self, scope: Message, receive: Any, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        if scope["type"] != "http":
            await send({"type": "websocket.close"})
            return
        headers = {
            name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]
        }
        query = parse_qsl(scope["query_string"].decode("latin-1"), keep_blank_values=True)
        offered = next((value for name, value in query if name == "token"), None)
        send = _with_headers(send)
        if not self._knows(headers.get("host", "")):
            await _answer(send, 400, "This journal does not go by that name. See --allow-host.")
        elif scope["method"] not in ("GET", "HEAD") and _is_cross_site(headers):
            await _answer(send, 403, "Another site may not write to this journal.")
        elif self._token and offered and _same(offered, self._token):
            cookie = f"{self._cookie}={self._pass}; {_COOKIE_ATTRIBUTES}"
            rest = urlencode([pair for pair in query if pair[0] != "token"])
            place = quote("/" + scope["path"].lstrip("/\\"), safe="/@") + f"?{rest}" * bool(rest)
            await _answer(send, 302, "", {"set-cookie": cookie, "location": place})
        elif self._token and not self._is_admitted(headers):
            await _answer(send, 401, _LOCKED, {"www-authenticate": "Bearer"})
        else:
            # What Datasette never sees, it cannot print with an error.
            kept = [
                pair for pair in scope["headers"] if pair[0] not in (b"authorization", b"cookie")
            ]
            is_csv = scope["path"].endswith(".csv") or ("_format", "csv") in query
            await self._app(
                {**scope, "headers": kept}, receive, CsvDefuser(send) if is_csv else send
            )

    def _knows(self, host: str) -> bool:
        """Another site can point its own name at this machine, but it cannot be an address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name in self._hosts:
                return "@" not in host
            address = ipaddress.ip_address(name)
        except ValueError:
            return False
        return address.is_loopback or bool(self._hosts & {"0.0.0.0", "::"})

    def _is_admitted(self, headers: dict[str, str]) -> bool:
        scheme, _, bearer = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and _same(bearer.strip(), self._token or ""):
            return True
        cookies = (cookie.strip().partition("=") for cookie in headers.get("cookie", "").split(";"))
        return any(name == self._cookie and _same(value, self._pass) for name, _, value in cookies)


def _same(offered: str, secret: str) -> bool:
    return hmac.compare_digest(offered.encode(), secret.encode())


def _is_cross_site(headers: dict[str, str]) -> bool:
    """A script sends neither header. Another port of this host is another site."""
    origin = headers.get("origin")
    is_foreign = origin is not None and origin.partition("://")[2] != headers.get("host")
    return is_foreign or headers.get("sec-fetch-site", "none") not in ("same-origin", "none")


def _with_headers(send: Send) -> Send:
    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            own = {name.lower(): value for name, value in message["headers"]}
            added = [(k.encode(), v.encode()) for k, v in _HEADERS.items() if k.encode() not in own]
            # Transcripts stay out of caches, the browser's on disk included.
            if not own.get(b"content-type", b"").startswith((b"text/css", b"text/javascript")):
                added.append((b"cache-control", b"no-store"))
            kept = [pair for pair in message["headers"] if pair[0].lower() not in dict(added)]
            message = {**message, "headers": kept + added}
        await send(message)

    return sending


async def _answer(send: Send, status: int, text: str, more: dict[str, str] | None = None) -> None:
    headers = {"content-type": "text/plain; charset=utf-8", **(more or {})}
    encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
    await send({"type": "http.response.start", "status": status, "headers": encoded})
    await send({"type": "http.response.body", "body": text.encode()})
