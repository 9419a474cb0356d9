"""One run of the hook: ingesting the turn that has just ended, also if it is written late."""

import os
import time
from contextlib import suppress
from pathlib import Path

from journal.agents import registry
from journal.agents.common import disk
from journal.config import Config
from journal.errors import BusyError
from journal.ingest import pipeline

# An agent writes its records in batches, so the last of a turn may come after the hook starts.
# This is how long to wait for one that is known to be due.
_FLUSH_SECONDS = 2.5
# And this is how long to look out for others, when that holds nobody up.
_LINGER_SECONDS = 1.5
_POLL_SECONDS = 0.1


def ingest_turn(config: Config, hook_input: bytes, wait_seconds: float) -> None:
    """Raise BusyError if the journal is still busy after `wait_seconds`.

    A hook that may not wait is taken to be holding up the turn.
    """
    settings = registry.default().settings()
    assert settings
    event = settings.hook_event(hook_input, config.sources)
    started = time.monotonic()
    linger = _LINGER_SECONDS if wait_seconds and not event.ends_session else 0
    ingested: dict[Path, str] = {}
    while True:
        elapsed = time.monotonic() - started
        is_done = elapsed >= linger and event.is_flushed()
        if (current := _signatures(event.transcripts())) and current != ingested:
            _ingest(config, list(current), deadline=started + wait_seconds)
            ingested = current
        elif is_done:
            return
        else:
            time.sleep(_POLL_SECONDS)
        if elapsed > _FLUSH_SECONDS:
            return


def _signatures(paths: list[Path]) -> dict[Path, str]:
    found = {}
    for path in paths:
        with suppress(OSError):
            found[path] = disk.signature(os.stat(path))
    return found


def _ingest(config: Config, paths: list[Path], deadline: float) -> None:
    while True:
        try:
            pipeline.ingest(config, paths, background=True)
        except BusyError:
            if time.monotonic() >= deadline:
                raise
            time.sleep(_POLL_SECONDS)
        else:
            return
