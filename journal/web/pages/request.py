"""What every page is given, and what it gives back."""

import sqlite3
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

from journal.query.prices import PriceList
from journal.tracing.landings import Landings
from journal.web.address import Address
from journal.web.filter_form import FilterForm
from journal.web.paging import Paging


class PageRequest:
    def __init__(self, db: sqlite3.Connection, address: Address, name: str) -> None:
        """`name` is the session, project, day or commit in the address's path."""
        self.db = db
        self.address = address
        self.name = name
        self.config = address.site.config
        self.prices = PriceList(self.config.prices)

    @cached_property
    def form(self) -> FilterForm:
        return FilterForm(self.db, self.address)

    @cached_property
    def landings(self) -> Landings:
        return Landings(self.db, self.config.aliases)

    def paging(self, size: int) -> Paging:
        return Paging(self.address.number("page") or 1, size)


class PageContent(NamedTuple):
    template: str
    values: dict[str, Any]  # for the template
    as_data: Callable[[], object]  # for `?format=json`
    form: FilterForm | None = None
