"""The ingest that `journal serve --watch` begins with. A long one goes on behind the pages."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager

from journal.config import Config
from journal.errors import JournalError
from journal.ingest import deriving, pipeline
from journal.progress import Progress


class FirstIngest(Progress):
    """Runs in a thread of its own. `on_end` is called there, with the report or the error."""

    def __init__(
        self,
        config: Config,
        bar: AbstractContextManager[Progress],
        on_end: Callable[[pipeline.Report | JournalError], None],
    ) -> None:
        self._thread = threading.Thread(target=self._run, args=[config, bar, on_end], daemon=True)
        self._bar = Progress()
        self._must_stop = False
        self._may_serve = threading.Event()
        # Whichever comes first takes this: `begin` returning, or an error for it to raise.
        self._first = threading.Lock()
        self._error: Exception | None = None
        # The bar waits for this, so that it is not drawn over the server's address.
        self.is_served = False

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def begin(self, longest_wait: float | None) -> None:
        """Return once it has ended, or has proved long. Raise its error, if it has failed."""
        self._thread.start()
        self._may_serve.wait(longest_wait)
        if not self._first.acquire(blocking=False) and self._error:
            raise self._error

    def stop(self) -> None:
        """End it as Ctrl-C would, unless it is only waiting for the lock."""
        self._must_stop = True
        if self._may_serve.is_set():
            self._thread.join()

    def start(self, stage: str, total_bytes: int) -> None:
        self._bar.start(stage, total_bytes)
        if total_bytes >= deriving.BIG_JOB_BYTES:
            self._may_serve.set()

    def advance(self, done_bytes: int) -> None:
        if self._must_stop:
            raise KeyboardInterrupt
        if self.is_served:
            self._bar.advance(done_bytes)

    def _run(
        self,
        config: Config,
        bar: AbstractContextManager[Progress],
        on_end: Callable[[pipeline.Report | JournalError], None],
    ) -> None:
        try:
            with bar as self._bar:
                report = pipeline.ingest(config, progress=self, allow_missing=True)
            on_end(report)
        except KeyboardInterrupt:
            pass
        except Exception as error:
            self._error = error
            if not self._first.acquire(blocking=False):
                on_end(error if isinstance(error, JournalError) else JournalError(repr(error)))
        finally:
            self._may_serve.set()
