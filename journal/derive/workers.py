"""Processes that run parse steps while the main one writes."""

import gc
import multiprocessing
import os
import signal
import sqlite3
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from multiprocessing.context import SpawnContext, SpawnProcess
from pathlib import Path
from typing import NamedTuple

import msgspec

from journal.derive import parse_step
from journal.derive.step_types import Job, StepResult
from journal.store import database
from journal.store.archive import Generation

# One writer cannot keep more busy, and each costs memory.
MAX_WORKERS = 3
# So many bundles keep a worker busy while the writer commits.
_BUNDLES_PER_WORKER = 5


class Submitted(NamedTuple):
    jobs: list[Job]
    future: Future[bytes]

    def results(self, deadline: float | None) -> list[StepResult | None]:
        """Wait for the results. There is None for a job that raised, or was not done in time."""
        try:
            packed = self.future.result(None if deadline is None else deadline - time.monotonic())
            return msgspec.msgpack.decode(packed, type=list[StepResult | None])
        except Exception:
            # The worker may have been killed for its memory, with any of these in hand.
            return [None] * len(self.jobs)


class _Process(SpawnProcess):
    # Python ends a daemon as it exits. It would wait for ever for another process, once Ctrl-C has
    # cut the pool's shutdown short.
    daemon = True


class _Context(SpawnContext):
    """A forked child would inherit the open database, which SQLite forbids."""

    Process = _Process


class Workers:
    def __init__(self, journal: Path, count: int) -> None:
        self._journal = journal
        self.capacity = count * _BUNDLES_PER_WORKER
        # Bundles that nothing waits for yet, each with the side files that its families had.
        self.ahead: list[tuple[Submitted, list[Generation]]] = []
        self._pool = ProcessPoolExecutor(count, _Context(), initializer=_prepare)
        with _interrupts_blocked():
            for _ in range(count):
                self.submit([])

    def submit(self, jobs: list[Job]) -> Submitted | None:
        """Return None once a worker has died, or if none could be started."""
        try:
            return Submitted(jobs, self._pool.submit(_run_steps, self._journal, jobs))
        except (RuntimeError, OSError):
            return None

    def close(self) -> None:
        self._pool.shutdown(wait=True, cancel_futures=True)


def start(journal: Path) -> Workers | None:
    """Return None on one core, and where the system gives no processes or semaphores."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    if (cores or 1) < 2:
        return None
    try:
        return Workers(journal, min(cores or 1, MAX_WORKERS))
    except (OSError, NotImplementedError):
        return None


@contextmanager
def _interrupts_blocked() -> Iterator[None]:
    """A worker inherits this. Without it, Ctrl-C makes one that is starting print a traceback."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _prepare() -> None:
    # Ctrl-C reaches the whole process group. The parent alone decides how to stop.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # A step makes many objects and no cycles.
    gc.set_threshold(100_000)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        # The writer is what everything waits for.
        os.nice(5)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@cache
def _connection(journal: Path) -> sqlite3.Connection:
    return database.connect(journal, "mode=ro")


def _run_steps(journal: Path, jobs: list[Job]) -> bytes:
    results: list[StepResult | None] = [None] * len(jobs)
    for index, job in enumerate(jobs):
        # The main process runs such a job again, and says what is wrong.
        with suppress(Exception):
            results[index] = parse_step.run(_connection(journal), job)
    # Pickling rows takes twice as long.
    return msgspec.msgpack.encode(results)
