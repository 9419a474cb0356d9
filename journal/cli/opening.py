"""Opening the journal for a command that reads it."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from journal.cli import output
from journal.config import Config
from journal.query import journal_status
from journal.store import database
from journal.text import count


@contextmanager
def reading(config: Config) -> Iterator[sqlite3.Connection]:
    with database.reading(config.db) as db:
        if days := journal_status.days_behind(db):
            output.note(
                f"The last ingest was {count(days, 'day')} ago. Run `journal ingest`.", "yellow"
            )
        if notice := journal_status.upgrade_notice(db):
            output.note(f"{notice} `journal ingest` does that.")
        yield db
