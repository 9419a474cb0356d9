"""Shell completion of session ids and projects. A journal that cannot be read offers nothing."""

import sqlite3
from collections.abc import Callable
from typing import Any

from journal.cli.context import load_config
from journal.errors import JournalError
from journal.text import printable

_MAX_IDS = 50

# Each is a value and its description, as typer wants them. It passes its context as `ctx`.
Completions = list[tuple[str, str]]


def session_ids(ctx: Any, incomplete: str) -> Completions:
    from journal.query import sessions

    return _look_up(ctx, lambda db: sessions.ids_starting(db, incomplete, _MAX_IDS))


def projects(ctx: Any, incomplete: str) -> Completions:
    from journal.query import sessions

    every = _look_up(ctx, lambda db: [(one.name, one.path) for one in sessions.projects(db)])
    return [(name, path) for name, path in every if name.startswith(incomplete)]


def agents(incomplete: str) -> Completions:
    from journal.agents import registry

    return [(one.name, one.title) for one in registry.every() if one.name.startswith(incomplete)]


def _look_up(ctx: Any, query: Callable[[sqlite3.Connection], Completions]) -> Completions:
    from journal.store import database

    try:
        with database.reading(load_config(ctx).db) as db:
            found = query(db)
    except JournalError:
        return []
    # Some shells evaluate completions, so these may hold only harmless characters.
    return [(value, _harmless(about)) for value, about in found if value == _harmless(value)]


def _harmless(text: str) -> str:
    return "".join(char for char in printable(text) if char.isalnum() or char in " -_./@,+")
