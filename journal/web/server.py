"""Running Datasette on a journal: the socket, the token and the HTTP server."""

import errno
import gc
import ipaddress
import json
import os
import secrets
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from journal import files
from journal.config import Config, bundled
from journal.errors import JournalError
from journal.web.filling import FirstIngest
from journal.web.site import Access, Site, attach

DATABASE_NAME = "journal"
_SETTINGS = {
    "truncate_cells_html": 300,
    "suggest_facets": False,
    "allow_download": False,
    # Datasette's own limits are for a public server, and a large journal would run into them.
    "facet_time_limit_ms": 5000,
    "sql_time_limit_ms": 15_000,
    "max_csv_mb": 0,
}
# These extend Datasette's templates. A plugin's would change every Datasette that loads it.
_TEMPLATES = Path(__file__).parent / "templates" / "datasette"


class ServerOptions(NamedTuple):
    host: str
    port: int
    needs_token: bool
    opens_browser: bool
    allowed_hosts: Sequence[str] = ()  # names that the server is reached by, besides `host`


def listen(options: ServerOptions) -> socket.socket:
    """Take the port. Call this before anything slow, so that a busy port is reported at once."""
    host, port = options.host, options.port
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not options.needs_token and not ipaddress.ip_address(address[0]).is_loopback:
            raise JournalError(
                f"--no-auth is for loopback only: on {host}, others could read your transcripts."
            )
        return socket.create_server((str(address[0]), port), family=family)
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise JournalError(
                f"Port {port} is already in use, perhaps by another `journal serve`. "
                "Choose another with --port."
            ) from error
        raise JournalError(f"Cannot listen on {host}:{port}: {error}.") from error


def load() -> None:
    """Import what serving needs, which is most of the time that it takes to start."""
    for name in ("datasette.app", "uvicorn", "journal.web.routes"):
        import_module(name)


def application(site: Site) -> Any:
    """Return Datasette's ASGI application, with the journal attached."""
    from datasette.app import Datasette
    from datasette.database import Database

    metadata = json.loads(bundled("datasette-metadata.json").read_text(encoding="utf-8"))
    # Datasette 1.0 takes facets and queries from its config, and descriptions from its metadata.
    extra = {"config": metadata} if hasattr(Datasette, "allowed") else {}
    datasette = Datasette(
        metadata=metadata, settings=_SETTINGS, template_dir=str(_TEMPLATES), **extra
    )
    if "_memory" in datasette.databases:
        datasette.remove_database("_memory")
    datasette.add_database(Database(datasette, str(site.config.db), is_mutable=True), site.database)
    attach(datasette, site)
    # With rich installed, Datasette prints a traceback with every local variable for a plain 404.
    if errors := sys.modules.get("datasette.handle_exception"):
        errors.rich = None  # type: ignore[attr-defined]
    return datasette.app()


def run(
    config: Config,
    listener: socket.socket,
    options: ServerOptions,
    on_serving: Callable[[str], None],
    real_sessions_found: threading.Event | None = None,
    first_ingest: FirstIngest | None = None,
) -> None:
    """Serve until stopped. `on_serving` is given the directions for reaching the server."""
    import uvicorn

    from journal.web import templating

    token = _token(config.db) if options.needs_token else None
    allowed_hosts = {options.host, *options.allowed_hosts}
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        allowed_hosts.add(socket.gethostname())
        host = "localhost"
    access = Access(token, frozenset(allowed_hosts))
    app = application(Site(config, DATABASE_NAME, access, real_sessions_found, first_ingest))
    # Beside a long ingest this would take seconds, and each page needs only a part of it.
    if not (first_ingest and first_ingest.is_running):
        templating.warm_up()
    # All that is loaded by now stays, so no collection during a request need look through it.
    gc.freeze()
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}/"
    login_address = f"{address}?token={quote(token, safe='')}" if token else address
    # Output that is not a terminal is a log, and the token stays out of logs.
    if token and not sys.stderr.isatty():
        where = "JOURNAL_TOKEN" if os.environ.get("JOURNAL_TOKEN") else _token_path(config.db)
        on_serving(
            f"Serving the journal at {address}\nTo get in, add ?token= and the token in {where}"
        )
    else:
        on_serving(f"Serving the journal at {login_address}\nCtrl-C stops.")
    if options.opens_browser and _has_display():
        threading.Thread(target=webbrowser.open, args=[login_address], daemon=True).start()
    settings = uvicorn.Config(app, log_level="error", access_log=False, timeout_graceful_shutdown=2)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        uvicorn.Server(settings).run(sockets=[listener])


def _has_display() -> bool:
    """Return whether a browser can open. With no display, a text one would take the terminal."""
    named = any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
    return named or sys.platform != "linux"


def _token_path(journal: Path) -> Path:
    return Path(f"{journal.resolve()}.token")


def _token(journal: Path) -> str:
    """Return the access token. It is the same each time, so that bookmarks keep working."""
    if chosen := os.environ.get("JOURNAL_TOKEN", "").strip():
        return chosen
    path = _token_path(journal)
    if path.is_file() and (kept := path.read_text(encoding="ascii", errors="ignore").strip()):
        path.chmod(0o600)
        return kept
    token = secrets.token_urlsafe(24)
    files.replace(path, f"{token}\n".encode())
    path.chmod(0o600)
    return token
