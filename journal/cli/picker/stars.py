"""Saving stars in a thread, since a write waits for as long as an ingest holds the database."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from journal.admin import marks
from journal.query.sessions import Session
from journal.store import sqlite_errors


class StarChange(NamedTuple):
    session: Session
    is_starred: bool
    error: str = ""


class StarWriter:
    def __init__(self, journal: Path, deliver: Callable[[StarChange], object]) -> None:
        """`deliver` is called in the writing thread, with each change that was saved or failed."""
        self._journal = journal
        self._deliver = deliver
        self._latest: threading.Thread | None = None
        self.errors: list[str] = []

    def submit(self, change: StarChange) -> None:
        self._latest = threading.Thread(target=self._save, args=(change, self._latest), daemon=True)
        self._latest.start()

    def wait(self, seconds: float | None = None) -> bool:
        """Wait until every change has been tried, and return whether that is so."""
        if self._latest is None:
            return True
        self._latest.join(seconds)
        return not self._latest.is_alive()

    def _save(self, change: StarChange, previous: threading.Thread | None) -> None:
        # Changes are saved in the order in which they were made.
        if previous:
            previous.join()
        try:
            marks.change_star(self._journal, change.session.id, remove=not change.is_starred)
        except Exception as error:
            reason = sqlite_errors.reason(error)
            change = change._replace(error=f"The star was not saved: {reason}.")
            self.errors.append(change.error)
        self._deliver(change)
