"""The journal that a Datasette serves, and the addresses of its pages."""

import os
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from journal import config as configuration
from journal.config import Config

PREFIX = "/-/journal/"
_ATTRIBUTE = "_journal_site"


class Access(NamedTuple):
    token: str | None  # None with --no-auth
    hosts: frozenset[str]


class Site(NamedTuple):
    config: Config
    database: str
    # None in a Datasette that `journal serve` did not start: its own rules decide who reads there.
    access: Access | None = None

    @property
    def home(self) -> str:
        return "/" if self.access else PREFIX

    def url(self, page: str, name: object = None, /, **query: object) -> str:
        path = self.home if page == "home" else PREFIX + page
        path += "" if name is None else f"/{quote(str(name), safe='@')}"
        given = {key: value for key, value in query.items() if value}
        return f"{path}?{urlencode(given, doseq=True)}" if given else path

    def entry_url(self, session_id: str, anchor: str | None, query: str = "") -> str:
        """`at` tells the server which part of the session to send, and the fragment scrolls."""
        url = self.url("session", session_id, at=anchor, q=query)
        return f"{url}#{quote(anchor, safe='')}" if anchor else url


def attach(datasette: Any, site: Site | None) -> None:
    setattr(datasette, _ATTRIBUTE, site)


def site_of(datasette: Any) -> Site | None:
    if not hasattr(datasette, _ATTRIBUTE):
        attach(datasette, _find(datasette))
    site: Site | None = getattr(datasette, _ATTRIBUTE)
    return site


def _find(datasette: Any) -> Site | None:
    from journal.errors import JournalError
    from journal.store import database

    for name, attached in datasette.databases.items():
        if (
            attached.path
            and os.path.isfile(attached.path)
            and database.is_journal(Path(attached.path))
        ):
            try:
                return Site(configuration.load(attached.path), name)
            except JournalError:
                return Site(Config(configuration.absolute(attached.path)), name)
    return None
