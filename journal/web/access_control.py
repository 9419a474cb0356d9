"""Checking the host, origin and token of every request, including those for Datasette's routes."""

import hmac
import ipaddress
from hashlib import sha256
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from journal.web import templating
from journal.web.asgi import AsgiApp, AsgiMessage, AsgiScope, AsgiSend, respond
from journal.web.site import Access
from journal.web.tables.csv_escaping import FormulaEscaper

# Datasette's own pages need inline scripts and styles. The journal's pages set a stricter policy.
_DEFAULT_POLICY = (
    "default-src 'self'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)
_SECURITY_HEADERS = {
    b"content-security-policy": _DEFAULT_POLICY.encode(),
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
    b"cross-origin-resource-policy": b"same-origin",
}
_CREDENTIAL_HEADERS = (b"authorization", b"cookie")
_COOKIE_ATTRIBUTES = f"Path=/; Max-Age={400 * 86_400}; HttpOnly; SameSite=Lax"
_TOKEN_NEEDED = (
    "This journal is private. Open the address that `journal serve` printed, which ends in "
    "?token=…, or send the token as `Authorization: Bearer`."
)


class AccessMiddleware:
    """Refuses requests that are not allowed, and adds security headers to every response."""

    def __init__(self, app: AsgiApp, access: Access) -> None:
        self._app = app
        self._hosts = {host.lower() for host in access.hosts} | {"localhost"}
        self._token = access.token
        # Browsers send a cookie to every port of a host, so the cookie must not hold the token.
        self._cookie_value = hmac.new((access.token or "").encode(), b"cookie", sha256).hexdigest()
        self._cookie_name = f"journal_{sha256(self._cookie_value.encode()).hexdigest()[:8]}"

    async def __call__(self, scope: AsgiScope, receive: Any, send: AsgiSend) -> None:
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
        query_token = next((value for name, value in query if name == "token"), None)
        send = _with_security_headers(send)
        if not self._is_allowed_host(headers.get("host", "")):
            await respond(send, 400, "This host name is not allowed. Add it with --allow-host.")
        elif scope["method"] not in ("GET", "HEAD") and _is_cross_site(headers):
            await respond(send, 403, "Another site may not write to this journal.")
        elif self._token and query_token and _matches(query_token, self._token):
            await self._exchange_token_for_cookie(send, scope["path"], query)
        elif self._token and not self._is_authenticated(headers):
            await _ask_for_token(send, headers, query)
        else:
            if scope["path"].endswith(".csv") or ("_format", "csv") in query:
                send = FormulaEscaper(send)
            await self._app(_without_credentials(scope), receive, send)

    async def _exchange_token_for_cookie(
        self, send: AsgiSend, path: str, query: list[tuple[str, str]]
    ) -> None:
        """Set the cookie, and redirect to the same address without the token."""
        cookie = f"{self._cookie_name}={self._cookie_value}; {_COOKIE_ATTRIBUTES}"
        # A browser would read a path that starts with two slashes as another host.
        location = quote("/" + path.lstrip("/\\"), safe="/@")
        if rest := urlencode(_without_token(query)):
            location += f"?{rest}"
        await respond(send, 302, "", {"set-cookie": cookie, "location": location})

    def _is_allowed_host(self, host: str) -> bool:
        """Check the Host header against DNS rebinding.

        Another site can point its own name at this machine, so a name must be on the list. It
        cannot do that with an IP address.
        """
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name in self._hosts:
                return "@" not in host
            address = ipaddress.ip_address(name)
        except ValueError:
            return False
        return address.is_loopback or bool(self._hosts & {"0.0.0.0", "::"})

    def _is_authenticated(self, headers: dict[str, str]) -> bool:
        scheme, _, bearer = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and _matches(bearer.strip(), self._token or ""):
            return True
        cookies = (cookie.strip().partition("=") for cookie in headers.get("cookie", "").split(";"))
        return any(
            name == self._cookie_name and _matches(value, self._cookie_value)
            for name, _, value in cookies
        )


def _matches(offered: str, secret: str) -> bool:
    """Compare in constant time."""
    return hmac.compare_digest(offered.encode(), secret.encode())


def _is_cross_site(headers: dict[str, str]) -> bool:
    """Did a browser send this for another site? Another port of this host counts as one.

    A client that is not a browser sends neither header, and is let through.
    """
    origin = headers.get("origin")
    is_foreign = origin is not None and origin.partition("://")[2] != headers.get("host")
    return is_foreign or headers.get("sec-fetch-site", "none") not in ("same-origin", "none")


def _without_credentials(scope: AsgiScope) -> AsgiScope:
    """Drop the token and cookies, so that Datasette cannot print them with an error."""
    kept = [(name, value) for name, value in scope["headers"] if name not in _CREDENTIAL_HEADERS]
    return {**scope, "headers": kept}


def _with_security_headers(send: AsgiSend) -> AsgiSend:
    async def send_with_headers(message: AsgiMessage) -> None:
        if message["type"] == "http.response.start":
            present = {name.lower(): value for name, value in message["headers"]}
            added = {
                name: value for name, value in _SECURITY_HEADERS.items() if name not in present
            }
            # Transcripts must stay out of caches, including the browser's on disk.
            if not present.get(b"content-type", b"").startswith((b"text/css", b"text/javascript")):
                added[b"cache-control"] = b"no-store"
            kept = [
                (name, value) for name, value in message["headers"] if name.lower() not in added
            ]
            message = {**message, "headers": [*kept, *added.items()]}
        await send(message)

    return send_with_headers


async def _ask_for_token(
    send: AsgiSend, headers: dict[str, str], query: list[tuple[str, str]]
) -> None:
    """A browser gets a form, which leads on to the address that it asked for."""
    text, extra = _TOKEN_NEEDED, {"www-authenticate": "Bearer"}
    if "text/html" in headers.get("accept", ""):
        rest = _without_token(query)
        text = templating.render_locked(rest, is_wrong=rest != query)
        extra["content-type"] = "text/html; charset=utf-8"
    await respond(send, 401, text, extra)


def _without_token(query: list[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(name, value) for name, value in query if name != "token"]
