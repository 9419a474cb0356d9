"""Timing the web pages, and Datasette's views with their facets."""

import os
import socket
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote
from urllib.request import ProxyHandler, build_opener

from benchmarks.programs import JOURNAL, Home
from benchmarks.reporting import report

_REQUESTS = 3
_VIEWS = ("sessions", "messages", "tool_calls", "files", "commits")


def report_times(home: Home, limit: float) -> None:
    """Report the slowest of three requests for each page, the very first one included."""
    with served(home) as fetch:

        def timed(path: str) -> tuple[float, bytes]:
            started, page = time.perf_counter(), fetch(path)
            return time.perf_counter() - started, page

        for name, path in _pages(home.db).items():
            times = [timed(f"/-/journal/{path}")[0] for _ in range(_REQUESTS)]
            figure = f"{max(times):.3f} s, last {times[-1]:.3f} s"
            report(f"page, {name}", figure, f"{limit} s", max(times) < limit)
        for view in _VIEWS:
            seconds, page = max(timed(f"/journal/browse_{view}") for _ in range(_REQUESTS))
            has_facets = b"facet-info" in page and b"facets-timed-out" not in page
            report(f"view, {view}", f"{seconds:.3f} s", "every facet answers", has_facets)


class Largest(NamedTuple):
    """What is slowest to show: the longest session, and the most-changed file."""

    session: str
    project: str
    day: str
    path: str


def largest(journal: Path) -> Largest:
    with closing(sqlite3.connect(journal)) as db:
        session, project, day = db.execute(
            """SELECT sessions.id, name, substr(started_at, 1, 10) FROM sessions
            JOIN projects ON projects.id = project_id ORDER BY tool_call_count DESC"""
        ).fetchone()
        (path,) = db.execute(
            """SELECT canonical_path FROM files WHERE action <> 'read'
            GROUP BY 1 ORDER BY count(*) DESC"""
        ).fetchone()
    return Largest(session, project, day, path)


def _pages(journal: Path) -> dict[str, str]:
    session, project, day, path = largest(journal)
    return {
        "front": "",
        "unfinished": "?unfinished=1",
        "search": "search?q=timeout",
        "longest session": f"session/{session}",
        "find in it": f"session/{session}?q=test",
        "its project": f"project/{quote(project)}",
        "its day": f"day/{day}",
        "its week": f"week/{day}",
        "most-changed file": f"file?path={quote(path)}",
        "stats": "stats?by=day",
        "stats by tool": "stats?by=tool",
    }


@contextmanager
def served(home: Home, *options: str) -> Iterator[Callable[[str], bytes]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    home.environment["JOURNAL_TOKEN"] = token = os.urandom(8).hex()
    client = build_opener(ProxyHandler({}))
    client.addheaders = [("Authorization", f"Bearer {token}")]

    def fetch(path: str) -> bytes:
        return bytes(client.open(f"http://127.0.0.1:{port}{path}").read())

    server = home.start(JOURNAL, "serve", "--no-open", "--port", str(port), *options)
    try:
        for _ in range(300):
            try:
                fetch("/-/journal/static/journal.css")
                break
            except OSError:
                time.sleep(0.1)
        yield fetch
    finally:
        server.terminate()
        server.wait()
