"""What a command starts from: the config that its command line selects, and the open journal."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import typer

from journal import config
from journal.cli.terminal import output
from journal.config import Config
from journal.text import count


def load_config(context: typer.Context, file: Path | None = None) -> Config:
    """Load the config. `--db` may come before or after a command's name, and the last one wins."""
    level: Any = context
    while level.parent and not level.params.get("db"):
        level = level.parent
    return config.load(level.params.get("db"), file)


@contextmanager
def open_journal(settings: Config) -> Iterator[sqlite3.Connection]:
    """Open the journal for reading, and say so if it is out of date."""
    from journal.query import journal_status
    from journal.store import database

    with database.reading(settings.db) as db:
        if notice := journal_status.filling_notice(db):
            output.caution(f"{notice} Unless an ingest is running, `journal ingest` adds the rest.")
        elif days := journal_status.days_behind(db):
            output.caution(age_notice(days))
        if notice := journal_status.upgrade_notice(db):
            output.note(f"{notice} `journal ingest` does that.")
        yield db


def age_notice(days_behind: int) -> str:
    return f"The last ingest was {count(days_behind, 'day')} ago. Run `journal ingest`."
