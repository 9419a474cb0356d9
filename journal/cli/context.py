"""What a command starts from: the config that its command line selects, and the open journal."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from journal import config
from journal.cli.terminal import output
from journal.config import Config
from journal.text import count


def load_config(context: Any) -> Config:
    return config.load(named_journal(context))


def named_journal(context: Any) -> str | None:
    """Take typer's context. `--db` may come before or after a command's name, and the last wins."""
    while context.parent and not context.params.get("db"):
        context = context.parent
    named: str | None = context.params.get("db")
    return named


@contextmanager
def open_journal(settings: Config) -> Iterator[sqlite3.Connection]:
    """Open the journal for reading, and say so if it is out of date."""
    from journal.query import journal_status
    from journal.store import database

    with database.reading(settings.db) as db:
        if notice := journal_status.filling_notice(db):
            command = journal_status.filling_command(db)
            output.caution(f"{notice} Unless an ingest is running, `{command}` adds the rest.")
        elif days := journal_status.days_behind(db):
            output.caution(age_notice(days))
        if notice := journal_status.upgrade_notice(db):
            output.note(f"{notice} `journal ingest` does that.")
        yield db


def age_notice(days_behind: int) -> str:
    return f"The last ingest was {count(days_behind, 'day')} ago. Run `journal ingest`."
