"""The journal that a Datasette serves, and the addresses of its pages."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote, urlencode

from journal import config, files
from journal.config import Config

if TYPE_CHECKING:
    from threading import Event

    from journal.query.unfinished import Memory
    from journal.web.filling import FirstIngest

PREFIX = "/-/journal/"
_ATTRIBUTE = "_journal_site"


class Access(NamedTuple):
    """Who `journal serve` lets in."""

    token: str | None  # None with --no-auth
    hosts: frozenset[str]


class Site:
    def __init__(
        self,
        config: Config,
        database: str,
        access: Access | None = None,
        real_sessions_found: "Event | None" = None,
        first_ingest: "FirstIngest | None" = None,
    ) -> None:
        self.config = config
        self.database = database  # its name in Datasette
        # None if `journal serve` did not start this Datasette, whose own permissions then apply.
        self.access = access
        # In a demo, this is set once the machine has sessions that could be served instead.
        self.real_sessions_found = real_sessions_found
        self._first_ingest = first_ingest

    @property
    def is_ingesting(self) -> bool:
        """Is this server's own first ingest still going on?"""
        return self._first_ingest is not None and self._first_ingest.is_running

    @cached_property
    def unfinished(self) -> "Memory":
        from journal.query.unfinished import Memory

        return Memory()

    @property
    def home(self) -> str:
        return "/" if self.access else PREFIX

    def url(self, page: str, name: object = None, /, **query: object) -> str:
        """Return the address of a page. Query parameters with empty values are left out."""
        path = self.home if page == "home" else PREFIX + page
        if name is not None:
            path += f"/{quote(str(name), safe='@')}"
        parameters = {key: value for key, value in query.items() if value}
        return f"{path}?{urlencode(parameters, doseq=True)}" if parameters else path

    def entry_url(self, session_id: str, anchor: str | None, **query: object) -> str:
        url = self.url("session", session_id, **query)
        return at_entry(url, anchor) if anchor else url

    def hit_url(self, session_id: str, **query: object) -> str:
        """Link to a match. The server gives the id `hit` to the one that the query picks."""
        return f"{self.url('session', session_id, **query)}#hit"


def at_entry(session_url: str, anchor: str) -> str:
    """Link to an entry. `at` picks the page on the server, and the fragment scrolls to it."""
    quoted = quote(anchor, safe="")
    return f"{session_url}{'&' if '?' in session_url else '?'}at={quoted}#{quoted}"


def attach(datasette: Any, site: Site | None) -> None:
    setattr(datasette, _ATTRIBUTE, site)


def site_of(datasette: Any) -> Site | None:
    """Return the attached site, or else one for the first database that is a journal."""
    if not hasattr(datasette, _ATTRIBUTE):
        attach(datasette, _detect_site(datasette))
    site: Site | None = getattr(datasette, _ATTRIBUTE)
    return site


def _detect_site(datasette: Any) -> Site | None:
    from journal.errors import JournalError
    from journal.store import database

    for name, attached in datasette.databases.items():
        if (
            attached.path
            and os.path.isfile(attached.path)
            and database.is_journal(Path(attached.path))
        ):
            try:
                return Site(config.load(attached.path), name)
            except JournalError:
                return Site(Config(files.absolute(attached.path)), name)
    return None
