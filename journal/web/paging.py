"""Splitting a list into numbered pages."""

from math import ceil
from typing import NamedTuple

_NEIGHBOURS = 2


class Paging(NamedTuple):
    page: int  # from 1. It may be past the last
    size: int
    total: int = 0

    @property
    def offset(self) -> int:
        return (self.page - 1) * self.size

    @property
    def pages(self) -> int:
        return max(ceil(self.total / self.size), 1)

    @property
    def is_past_end(self) -> bool:
        return self.page > self.pages

    def numbers(self) -> list[int | None]:
        """List the first page, the last, and those around this one. None stands for a gap."""
        here = min(self.page, self.pages)
        around = range(max(here - _NEIGHBOURS, 1), min(here + _NEIGHBOURS, self.pages) + 1)
        listed: list[int | None] = []
        for number in sorted({1, *around, self.pages}):
            listed += [None, number] if listed and number - 1 not in listed else [number]
        return listed
