"""The sources of large ingests that have begun and not ended."""

import json
import sqlite3
from collections.abc import Sequence
from pathlib import Path

from journal.store import journal_state
from journal.store.journal_state import StateKey


def owed(db: sqlite3.Connection) -> dict[str, bool]:
    """Return each one's path, and whether the caller named it rather than the config."""
    return dict(json.loads(journal_state.get(db, StateKey.FILLING_FROM) or "{}"))


def begin(db: sqlite3.Connection, sources: Sequence[Path], *, are_named: bool) -> None:
    _save(db, owed(db) | dict.fromkeys(map(str, sources), are_named))


def end(db: sqlite3.Connection, sources: Sequence[Path], *, are_named: bool) -> None:
    """A plain ingest also settles a source that has since been taken out of the config."""
    left = {
        path: was_named
        for path, was_named in owed(db).items()
        if (was_named or are_named) and not any(map(Path(path).is_relative_to, sources))
    }
    _save(db, left)


def _save(db: sqlite3.Connection, sources: dict[str, bool]) -> None:
    if sources:
        journal_state.put(db, StateKey.FILLING_FROM, json.dumps(sources))
    else:
        journal_state.delete(db, StateKey.FILLING_FROM)
