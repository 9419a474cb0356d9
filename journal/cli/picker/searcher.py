"""Running the picker's searches in a thread: one at a time, and the latest wins."""

import sqlite3
import threading
from collections.abc import Callable
from pathlib import Path

from journal.cli.picker import listing
from journal.cli.picker.listing import Page, Request
from journal.errors import JournalError
from journal.store import database, sqlite_errors


class Searcher:
    def __init__(self, journal: Path, deliver: Callable[[Request, Page], object]) -> None:
        """`deliver` is called in the searching thread, and must not wait for anything."""
        self._journal = journal
        self._deliver = deliver
        self._lock = threading.Lock()
        self._wanted: Request | None = None
        self._db: sqlite3.Connection | None = None
        self.is_busy = False

    def submit(self, request: Request) -> None:
        """Search for this, in place of any request that has not been answered."""
        with self._lock:
            self._replace_wanted(request)
            if not self.is_busy:
                self.is_busy = True
                # Python would wait for a pool's thread, or for Textual's workers, as it exits.
                threading.Thread(target=self._work, name="search", daemon=True).start()

    def cancel(self) -> None:
        with self._lock:
            self._replace_wanted(None)

    def _replace_wanted(self, request: Request | None) -> None:
        self._wanted = request
        if self._db:
            self._db.interrupt()

    def _work(self) -> None:
        request = self._wanted
        while True:
            page = self._search(request) if request else Page()
            with self._lock:
                # An equal request is not enough, since submitting it interrupted this search.
                if self._wanted is request:
                    self.is_busy = False
                    if request:
                        self._deliver(request, page)
                    return
                request = self._wanted

    def _search(self, request: Request) -> Page:
        try:
            with database.reading(self._journal) as db:
                self._set_db(db)
                try:
                    return listing.load(db, request)
                finally:
                    self._set_db(None)
        except JournalError as error:
            return Page(error=str(error))
        except Exception as error:
            # The picker would otherwise wait for this answer for ever.
            return Page(error=f"The search failed: {sqlite_errors.reason(error)}.")

    def _set_db(self, db: sqlite3.Connection | None) -> None:
        with self._lock:
            self._db = db
