"""`journal serve`, `journal demo` and `journal mcp`: the servers."""

import os
import tempfile
import threading
from pathlib import Path
from typing import Annotated

import typer

from journal.cli import ingest, options, output
from journal.cli.progress import Bar
from journal.config import Config
from journal.errors import JournalError
from journal.ingest import pipeline, sources
from journal.store import database

DEFAULT_PORT = 8001

Host = Annotated[str, typer.Option(metavar="ADDRESS", help="The address to listen on.")]
Port = Annotated[
    int, typer.Option(min=0, max=65535, metavar="N", help="The port. 0 picks a free one.")
]
NoOpen = Annotated[bool, typer.Option("--no-open", help="Do not open a browser.")]
NoAuth = Annotated[bool, typer.Option("--no-auth", help="Ask for no token. Only on loopback.")]


def serve(
    config: Config,
    host: Host = "127.0.0.1",
    port: Port = DEFAULT_PORT,
    no_open: NoOpen = False,
    no_auth: NoAuth = False,
    watch: Annotated[bool, typer.Option("--watch", help="Keep ingesting meanwhile.")] = False,
    or_demo: Annotated[
        bool,
        typer.Option("--or-demo", help="Ingest first, and with no transcripts serve the demo."),
    ] = False,
    names: Annotated[
        list[str] | None,
        options.text("--allow-host", "NAME", "Another name that it is reached by."),
    ] = None,
) -> None:
    """Browse the journal in Datasette."""
    from journal.web import server

    if or_demo and not os.path.exists(config.db) and not sources.has_transcripts(config):
        output.note(
            f"There are no transcripts in {config.sources[0]} yet, so this is the demo.", "yellow"
        )
        demo(config, host, port, no_open, no_auth)
        return
    with server.listen(host, port, needs_token=not no_auth) as listener:
        if or_demo or (watch and not os.path.exists(config.db)):
            with Bar() as bar:
                report = pipeline.ingest(config, progress=bar, allow_missing=True)
            ingest.warn(report.problems)
            output.note(ingest.summary(report), "")
        with database.reading(config.db):
            pass
        if watch:
            threading.Thread(target=_keep_ingesting, args=[config], daemon=True).start()
        server.run(config, listener, [host, *(names or ())], not no_auth, not no_open, output.note)


def demo(
    config: Config,
    host: Host = "127.0.0.1",
    port: Port = DEFAULT_PORT,
    no_open: NoOpen = False,
    no_auth: NoAuth = False,
) -> None:
    """Browse invented sample sessions, in a temporary journal."""
    from journal import demo as samples
    from journal.web import server

    with (
        server.listen(host, port, needs_token=not no_auth) as listener,
        tempfile.TemporaryDirectory(prefix="journal-demo-") as folder,
    ):
        sampled = samples.build(Path(folder))
        output.note(
            f"These sessions are samples. To search them: journal search --db {sampled.db} …"
        )
        server.run(sampled, listener, [host], not no_auth, not no_open, output.note)


def mcp(config: Config) -> None:
    """Let Claude Code search the journal: an MCP server on stdio."""
    try:
        from journal.mcp import build
    except ImportError as error:
        raise JournalError(
            "The MCP server needs an optional extra. Install journal as `claude-code-journal[mcp]`."
        ) from error
    build(config).run()


def _keep_ingesting(config: Config) -> None:
    from journal.ingest.watcher import Watcher

    watcher = Watcher(config, [], lambda report: ingest.warn(report.problems), output.error)
    try:
        watcher.run(threading.Event())
    except JournalError as error:
        output.error(f"No longer ingesting: {error}")
