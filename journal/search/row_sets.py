"""Sets of rows, which the steps of a search pass to each other."""

from collections.abc import Iterable
from enum import StrEnum
from functools import cached_property


class IndexedTable(StrEnum):
    SESSIONS = "sessions"  # only the title is searched
    MESSAGES = "messages"
    DOCUMENTS = "documents"
    TOPICS = "topics"
    TOOL_CALLS = "tool_calls"


# Row ids by table. A title's id is its session's number. The sets are shared, so never change one.
Rows = dict[IndexedTable, set[int]]
NO_ROWS: Rows = {}
Row = tuple[IndexedTable, int]


class RowIds(set[int]):
    """A set of ids that is sorted at most once, since a common word is in very many rows."""

    def __init__(self, ids: list[int] | set[int]) -> None:
        super().__init__(ids)
        # An index lists its ids in order, and such a list sorts far quicker than a set does.
        self._listed = ids if isinstance(ids, list) else None

    @cached_property
    def ordered(self) -> list[int]:
        return sorted(self._listed or self)


def in_order(ids: set[int]) -> list[int]:
    return ids.ordered if isinstance(ids, RowIds) else sorted(ids)


def union(row_sets: Iterable[Rows]) -> Rows:
    merged: Rows = {}
    for rows in row_sets:
        for table, ids in rows.items():
            if table in merged:
                merged[table] = RowIds(merged[table])
                merged[table] |= ids
            else:
                merged[table] = ids
    return merged
