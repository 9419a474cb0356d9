"""What one search runs over: the families that pass its filters, and the rows in its scope.

All through a search, a family goes by the number of its root.
"""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from journal.query.filters import IS_SHOWN, Filters, forks_without_origin, selected_roots
from journal.search.row_lookup import RowLookup
from journal.search.row_sets import IndexedTable, Row, Rows, in_order
from journal.search.text_kinds import SearchScope
from journal.store import row_ids


class RootSession(NamedTuple):
    """What a search needs to know of a root before it has chosen which ones to load."""

    id: str
    started_at: str
    is_shown: bool  # it is starred, or not trivial
    user_messages: int
    assistant_text_chars: int
    tool_call_count: int


class SearchSpace(NamedTuple):
    db: sqlite3.Connection
    scope: SearchScope
    lookup: RowLookup
    roots: dict[int, RootSession]
    root_of: dict[int, int]  # by the number of each session in those families
    members: dict[int, list[int]]  # the reverse of that
    copies: Rows  # the rows that a fork repeats, which count for its origin

    def count_by_root(self, ids: set[int]) -> Counter[int]:
        """Count row ids by family, leaving out those of families that are not searched."""
        counts: Counter[int] = Counter()
        for number, rows in row_ids.count_by_session(in_order(ids)).items():
            if (root := self.root_of.get(number)) is not None:
                counts[root] = counts.get(root, 0) + rows
        return counts

    def roots_with(self, rows: Rows) -> set[int]:
        """Return the families that have any of these rows, if only as a copy."""
        roots: set[int] = set()
        for table, ids in rows.items():
            if table == IndexedTable.SESSIONS:
                # A subagent's own title is not its family's.
                roots |= ids & self.roots.keys()
                copied = ids & self.copies.get(table, set()) & self.root_of.keys()
                roots |= {self.root_of[number] for number in copied}
            else:
                roots |= self.count_by_root(ids).keys()
        return roots

    def of_families(self, rows: Rows, roots: list[int]) -> Iterator[tuple[int, Row]]:
        """Yield those of the rows that these families have, each with its root."""
        for table, ids in rows.items():
            ordered = in_order(ids)
            for root in roots if ids else ():
                if table == IndexedTable.SESSIONS:
                    own = [root] if root in ids else []
                else:
                    own = [
                        id_ for n in self.members[root] for id_ in row_ids.of_session(ordered, n)
                    ]
                yield from ((root, (table, row_id)) for row_id in own)

    def without_copies(self, rows: Rows) -> Rows:
        return {
            table: ids if ids.isdisjoint(copies := self.copies.get(table, set())) else ids - copies
            for table, ids in rows.items()
        }

    def counting_copies(self) -> "SearchSpace":
        """Return this space with every copy counted as its fork's own row."""
        return self._replace(copies={})


def load_space(db: sqlite3.Connection, filters: Filters, scope: SearchScope) -> SearchSpace:
    lookup = RowLookup(db, scope)
    where, values = selected_roots(db, filters)
    if scope.session_id:
        where = f"{where} AND s.id = (SELECT root_id FROM sessions WHERE id = ?)"
        values = [*values, scope.session_id]
    root_of = dict(
        db.execute(
            f"""SELECT own.number, s.number FROM sessions AS s
            JOIN sessions AS own ON own.root_id = s.id
            WHERE {where} AND coalesce(? IN (own.id, s.id), 1)""",
            [*values, scope.session_id],
        )
    )
    members = defaultdict(list)
    for number, root in root_of.items():
        members[root].append(number)
    roots = db.execute(
        f"""SELECT number, id, started_at, {IS_SHOWN} AS is_shown, user_messages,
            assistant_text_chars, tool_call_count
        FROM sessions AS s WHERE {where}""",
        values,
    )
    return SearchSpace(
        db=db,
        scope=scope,
        lookup=lookup,
        roots={number: RootSession._make(columns) for number, *columns in roots},
        root_of=root_of,
        members=members,
        copies={} if scope.session_id else _copies(lookup, forks_without_origin(db, filters)),
    )


def _copies(lookup: RowLookup, exempt_forks: set[int]) -> Rows:
    """Return the rows that forks repeat, except those of the forks with these numbers."""
    copies: Rows = {}
    for table in (IndexedTable.MESSAGES, IndexedTable.TOOL_CALLS):
        copies[table] = lookup.select_ids(
            f"""SELECT id FROM {table} INDEXED BY {table}_copies WHERE is_copy
            AND {row_ids.sql_session_number("id")} NOT IN (SELECT value FROM json_each(?))""",
            [json.dumps(list(exempt_forks))],
        )
    forks = row_ids.count_by_session(in_order(copies[IndexedTable.MESSAGES]))
    # A fork that is titled by its opening words has those from its origin.
    copies[IndexedTable.SESSIONS] = lookup.select_ids(
        """SELECT number FROM sessions WHERE number IN (SELECT value FROM json_each(?))
        AND title_source IN ('prompt', 'command', 'plan')""",
        [json.dumps(list(forks))],
    )
    return copies
