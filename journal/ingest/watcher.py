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

from journal.agents.claude_code import layout
from journal.config import Config, load
from journal.errors import JournalError
from journal.ingest import pipeline, scan

# The lines of one turn come in a burst.
SETTLE_SECONDS = 0.15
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
        on_trouble: Callable[[str], None],
    ) -> None:
        self._config = config
        self._own = os.path.realpath(config.db)
        self._paths = paths
        self._on_report = on_report
        self._on_trouble = on_trouble
        self._hint = threading.Event()
        self._watched: dict[tuple[str, bool], int] = {}
        self._wanted: tuple[str, ...] = ()
        self._observer: BaseObserver | None = None
        self._lost_a_root = False
        self._polls = False
        self._last_trouble = ""

    def run(self, stop: threading.Event) -> None:
        """The first ingest may fail as any ingest does. After it, trouble is told and outlived."""
        try:
            self._rearm()
            self._on_report(pipeline.ingest(self._config, self._paths, allow_missing=True))
            due = time.monotonic() + RESCAN_SECONDS
            while not stop.is_set():
                is_hinted = self._hint.wait(CHECK_SECONDS)
                if is_hinted:
                    time.sleep(SETTLE_SECONDS)
                    self._hint.clear()
                is_due = time.monotonic() > due
                if self._rearm() or is_hinted or is_due:
                    self._ingest(retry=is_due)
                    due = time.monotonic() + RESCAN_SECONDS
        finally:
            self._disarm()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        paths = [os.fsdecode(path) for path in (event.src_path, event.dest_path)]
        # A folder made again may get the inode of the one before.
        if event.is_directory and any(paths[0] == folder for folder, _ in self._watched):
            self._lost_a_root = True
        if any(path.startswith(self._wanted) and not path.startswith(self._own) for path in paths):
            self._hint.set()

    def _ingest(self, retry: bool) -> None:
        try:
            # A new `exclude` must hold at once, and new aliases must not be undone.
            self._config = load(self._config.db)
            report = pipeline.ingest(self._config, self._paths, allow_missing=True, retry=retry)
            self._on_report(report)
            self._last_trouble = ""
        except JournalError as error:
            if str(error) != self._last_trouble:
                self._on_trouble(str(error))
            self._last_trouble = str(error)

    def _folders(self) -> dict[tuple[str, bool], int]:
        """Each folder to watch and whether with those below it, and its inode."""
        folders, wanted = [], []
        for source in map(scan.resolve, self._paths or self._config.sources):
            is_file = source.path.suffix == ".jsonl"
            folders.append((source.path.parent, False) if is_file else (source.path, True))
            wanted.append(source.path.with_suffix("") if is_file else source.path)
            if top := source.config_folder:
                beside = [top / layout.PLANS_FOLDER, top / layout.TASKS_FOLDER]
                folders += [(top, False), *((folder, True) for folder in beside)]
                wanted += [top / layout.HISTORY_FILE, *beside]
            with suppress(OSError), os.scandir(source.path) as entries:
                links = (Path(e.path) for e in entries if e.is_symlink() and e.is_dir())
                linked = list(filter(scan.is_followed, links))
                folders += [(folder, True) for folder in linked]
                wanted += linked
        # Events do not come through a link.
        self._wanted = tuple(map(os.path.realpath, wanted))
        found = {}
        for folder, is_recursive in folders:
            try:
                found[os.path.realpath(folder), is_recursive] = folder.stat().st_ino
            except OSError:
                continue
        return found

    def _rearm(self) -> bool:
        """Returns whether the folders have changed, so that events may have been missed."""
        folders = self._folders()
        is_alive = self._observer and all(e.is_alive() for e in self._observer.emitters)
        if is_alive and folders == self._watched and not self._lost_a_root:
            return False
        self._disarm()
        self._watched, self._lost_a_root = folders, False
        self._observer = PollingObserver(timeout=CHECK_SECONDS) if self._polls else Observer()
        try:
            for folder, is_recursive in folders:
                self._observer.schedule(self, folder, recursive=is_recursive, event_filter=_CHANGES)
            self._observer.start()
        except FileNotFoundError:
            self._lost_a_root = True
        except OSError as error:
            if not self._polls:
                self._on_trouble(f"Cannot watch for changes ({error.strerror}). Polling instead.")
                self._polls = self._lost_a_root = True
                return self._rearm()
        return True

    def _disarm(self) -> None:
        if self._observer:
            self._observer.stop()
        self._observer = None
