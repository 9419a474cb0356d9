"""Getting a journal ready and serving it: the first ingest, the watcher, and the samples."""

import os
import socket
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Protocol

from journal.config import Config
from journal.errors import JournalError
from journal.ingest import pipeline, sources
from journal.progress import Progress
from journal.store import database
from journal.web import server
from journal.web.filling import FirstIngest
from journal.web.server import ServerOptions

_LOOK_AGAIN_SECONDS = 2
_LOCK_WAIT_SECONDS = 1


class ServerObserver(Protocol):
    """Tells the person who started the server what it is doing."""

    def progress(self) -> AbstractContextManager[Progress]: ...
    def on_first_ingest(self, report: pipeline.Report) -> None: ...
    def on_later_ingest(self, report: pipeline.Report) -> None: ...
    def on_samples_built(self, journal: Path) -> None: ...
    def on_real_sessions_found(self) -> None: ...
    def on_serving(self, directions: str) -> None: ...
    def on_error(self, message: str) -> None: ...


def has_nothing_to_serve(config: Config) -> bool:
    return not os.path.exists(config.db) and not sources.has_transcripts(config)


def serve(
    config: Config,
    options: ServerOptions,
    observer: ServerObserver,
    *,
    ingest_first: bool,
    watch: bool,
) -> None:
    """Serve the journal until stopped."""
    with server.listen(options) as listener:
        if watch and (ingest_first or not os.path.exists(config.db)):
            _serve_while_filling(config, listener, options, observer)
            return
        if ingest_first:
            with observer.progress() as progress:
                report = pipeline.ingest(config, progress=progress, allow_missing=True)
            observer.on_first_ingest(report)
        _require_journal(config)
        if watch:
            _keep_ingesting(config, observer)
        server.run(config, listener, options, observer.on_serving)


def _serve_while_filling(
    config: Config, listener: socket.socket, options: ServerOptions, observer: ServerObserver
) -> None:
    def on_end(outcome: pipeline.Report | JournalError) -> None:
        if isinstance(outcome, JournalError):
            observer.on_error(f"No longer ingesting: {outcome}")
        else:
            observer.on_first_ingest(outcome)
            _keep_ingesting(config, observer)

    def on_serving(directions: str) -> None:
        observer.on_serving(directions)
        ingest.is_served = True

    # With the ingest running beside it, this would take twice as long.
    server.load()
    ingest = FirstIngest(config, observer.progress(), on_end)
    try:
        # Another ingest may hold the lock of a journal that is there, for as long as it likes.
        ingest.begin(_LOCK_WAIT_SECONDS if os.path.exists(config.db) else None)
        _require_journal(config)
        server.run(config, listener, options, on_serving, first_ingest=ingest)
    finally:
        ingest.stop()


def _require_journal(config: Config) -> None:
    """Report a missing or unusable journal now, and not on the first request."""
    with database.reading(config.db):
        pass


def serve_samples(
    build: Callable[[Path], Config], real: Config, options: ServerOptions, observer: ServerObserver
) -> None:
    """Serve the journal that `build` makes in a temporary folder, until stopped.

    `real` is where to look for sessions that the person would rather see.
    """
    with (
        server.listen(options) as listener,
        tempfile.TemporaryDirectory(prefix="journal-demo-") as folder,
    ):
        config = build(Path(folder))
        observer.on_samples_built(config.db)
        found = threading.Event()
        threading.Thread(target=_await_sessions, args=[real, found, observer], daemon=True).start()
        server.run(config, listener, options, observer.on_serving, found)


def _await_sessions(real: Config, found: threading.Event, observer: ServerObserver) -> None:
    with suppress(JournalError):
        while has_nothing_to_serve(real):
            time.sleep(_LOOK_AGAIN_SECONDS)
        found.set()
        observer.on_real_sessions_found()


def _keep_ingesting(config: Config, observer: ServerObserver) -> None:
    from journal.ingest.watcher import Watcher

    def run() -> None:
        try:
            Watcher(config, [], observer.on_later_ingest, observer.on_error).run(threading.Event())
        except JournalError as error:
            observer.on_error(f"No longer ingesting: {error}")

    threading.Thread(target=run, daemon=True).start()
