"""Ingesting whenever a source changes.

An event is only a hint to look: each ingest scans for itself, so a lost event delays a turn until
the next rescan and loses nothing.
"""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver
from watchdog.observers.polling import PollingObserver

from journal.agents.common import disk
from journal.config import Config, load
from journal.errors import JournalError
from journal.ingest import pipeline, sources
from journal.model.sources import Source

# The lines of one turn come in a burst.
DEBOUNCE_SECONDS = 0.15
# How often to see whether a watched folder has come, gone or been replaced. Also the polling rate.
CHECK_SECONDS = 0.7
RESCAN_SECONDS = 60
# Reading a file fires events too, and ingest reads them.
_CHANGES: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileMovedEvent),
    *(
        events.FileDeletedEvent,
        events.DirCreatedEvent,
        events.DirMovedEvent,
        events.DirDeletedEvent,
    ),
]


class Watcher(events.FileSystemEventHandler):
    def __init__(
        self,
        config: Config,
        paths: list[Path],
        on_report: Callable[[pipeline.Report], None],
        on_error: Callable[[str], None],
    ) -> None:
        self._config = config
        self._journal_path = os.path.realpath(config.db)
        self._paths = paths
        self._on_report = on_report
        self._on_error = on_error
        self._hint = threading.Event()
        self._watched: dict[tuple[str, bool], int] = {}
        self._prefixes: tuple[str, ...] = ()
        self._observer: BaseObserver | None = None
        self._must_restart = False
        self._polls = False
        self._last_error = ""

    def run(self, stop: threading.Event) -> None:
        """The first ingest may fail as any ingest does. After it, errors are only reported."""
        try:
            self._update_watches()
            self._on_report(pipeline.ingest(self._config, self._paths, allow_missing=True))
            due = time.monotonic() + RESCAN_SECONDS
            while not stop.is_set():
                is_hinted = self._hint.wait(CHECK_SECONDS)
                if is_hinted:
                    time.sleep(DEBOUNCE_SECONDS)
                    self._hint.clear()
                is_due = time.monotonic() > due
                self._reload_sources()
                if self._update_watches() or is_hinted or is_due:
                    self._ingest(retry=is_due)
                    due = time.monotonic() + RESCAN_SECONDS
        finally:
            self._stop_observer()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        paths = [os.fsdecode(path) for path in (event.src_path, event.dest_path)]
        # A folder made again may get the inode of the one before.
        if event.is_directory and any(paths[0] == folder for folder, _ in self._watched):
            self._must_restart = True
        if any(
            path.startswith(self._prefixes) and not path.startswith(self._journal_path)
            for path in paths
        ):
            self._hint.set()

    def _reload_sources(self) -> None:
        """A fault in the config is left for the next ingest to report."""
        with suppress(JournalError):
            self._config = load(self._config.db)

    def _ingest(self, retry: bool) -> None:
        try:
            # A new `exclude` must hold at once, and new aliases must not be undone.
            self._config = load(self._config.db)
            report = pipeline.ingest(self._config, self._paths, allow_missing=True, retry=retry)
            self._on_report(report)
            self._last_error = ""
        except JournalError as error:
            if str(error) != self._last_error:
                self._on_error(str(error))
            self._last_error = str(error)

    def _folders(self) -> dict[tuple[str, bool], int]:
        """Return each folder to watch, whether recursively, and its inode."""
        folders: list[tuple[Path, bool]] = []
        wanted: list[Path] = []
        for source in (sources.of(self._config, at) for at in self._paths or self._config.sources):
            for path in source.watched or [source.path]:
                is_tree = os.path.isdir(path) if source.watched else not source.is_file
                folders.append((path, True) if is_tree else (path.parent, False))
                wanted.append(path)
            wanted += filter(None, [source.side_folder, source.history_file])
            if source.config_folder:
                folders.append((source.config_folder, False))
            trees = [*source.attachment_folders, *_linked_folders(source)]
            folders += [(folder, True) for folder in trees]
            wanted += trees
        # Events do not come through a link.
        self._prefixes = tuple(map(os.path.realpath, wanted))
        found = {}
        for folder, is_recursive in folders:
            try:
                found[os.path.realpath(folder), is_recursive] = folder.stat().st_ino
            except OSError:
                continue
        return found

    def _update_watches(self) -> bool:
        """Return whether the folders have changed, so that events may have been missed."""
        folders = self._folders()
        is_alive = self._observer and all(e.is_alive() for e in self._observer.emitters)
        if is_alive and folders == self._watched and not self._must_restart:
            return False
        self._stop_observer()
        self._watched, self._must_restart = folders, False
        self._observer = PollingObserver(timeout=CHECK_SECONDS) if self._polls else Observer()
        try:
            for folder, is_recursive in folders:
                self._observer.schedule(self, folder, recursive=is_recursive, event_filter=_CHANGES)
            self._observer.start()
        except FileNotFoundError:
            self._must_restart = True
        except OSError as error:
            if not self._polls:
                self._on_error(f"Cannot watch for changes ({error.strerror}). Polling instead.")
                self._polls = self._must_restart = True
                return self._update_watches()
        return True

    def _stop_observer(self) -> None:
        if self._observer:
            self._observer.stop()
        self._observer = None


def _linked_folders(source: Source) -> list[Path]:
    if source.watched:
        return []
    with suppress(OSError), os.scandir(source.path) as entries:
        links = (entry.path for entry in entries if entry.is_symlink() and entry.is_dir())
        return [Path(link) for link in links if disk.is_safe_to_follow(link)]
    return []
