"""Shell completion from the journal. Where that cannot be read, there is nothing to offer."""

import sqlite3
from collections.abc import Callable

import typer

from journal import config
from journal.errors import JournalError
from journal.text import printable

_MOST = 50

Offers = list[tuple[str, str]]


def session_ids(ctx: typer.Context, incomplete: str) -> Offers:
    from journal.query import sessions

    return _offers(ctx, lambda db: sessions.ids_starting(db, incomplete, _MOST))


def projects(ctx: typer.Context, incomplete: str) -> Offers:
    from journal.query import sessions

    every = _offers(ctx, lambda db: [(one.name, one.path) for one in sessions.projects(db)])
    return [offer for offer in every if offer[0].startswith(incomplete)]


def _offers(ctx: typer.Context, ask: Callable[[sqlite3.Connection], Offers]) -> Offers:
    from journal.store import database

    try:
        with database.reading(config.load(ctx.params.get("db")).db) as db:
            found = ask(db)
    except JournalError:
        return []
    # Some shells evaluate what they are offered, so only harmless characters are.
    return [(value, _harmless(about)) for value, about in found if value == _harmless(value)]


def _harmless(text: str) -> str:
    return "".join(char for char in printable(text) if char.isalnum() or char in " -_./@,+")
