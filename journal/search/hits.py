"""Choosing the rows that show best why each family on a page of results was found."""

from collections import defaultdict
from typing import NamedTuple

from journal.search import field_weights
from journal.search.candidates import Candidates
from journal.search.field_weights import WEIGHTS, SearchField
from journal.search.filtered_sessions import SearchSpace
from journal.search.ranking import Ranking
from journal.search.results import Hit
from journal.search.row_sets import IndexedTable, Rows, in_order
from journal.search.snippets import Highlighter
from journal.store import row_ids

HITS_PER_RESULT = 3
# Rows with the same snippet make one hit, so more rows are read than are shown.
_ROWS_READ = HITS_PER_RESULT * 3
# A row that has the query's very text gains this share of the query's weight.
_VERBATIM_BONUS = 0.25

# How much of the query's weight each row has, by its table and id.
_RowWeights = dict[tuple[IndexedTable, int], float]


class FamilyHits(NamedTuple):
    row_count: int
    best: list[Hit]


def for_page(
    space: SearchSpace,
    candidates: Candidates,
    ranking: Ranking,
    page: list[int],
    max_hits: int | None,
) -> dict[int, FamilyHits]:
    """Return the hits of each root in `page`."""
    if ranking.counts_copies:
        space = space.counting_copies()
    highlighter = Highlighter(candidates.evidence)
    return {
        root: FamilyHits(
            len(weights), _best_hits(space, weights, highlighter, max_hits or len(weights))
        )
        for root, weights in _weigh_rows(space, candidates, ranking, page).items()
    }


def _weigh_rows(
    space: SearchSpace, candidates: Candidates, ranking: Ranking, page: list[int]
) -> dict[int, _RowWeights]:
    by_root: dict[int, _RowWeights] = {root: defaultdict(float) for root in page}
    members = {number: root for number, root in space.root_of.items() if root in by_root}
    parts = list(zip((part.rows for part in candidates.evidence), ranking.weights, strict=True))
    parts.append((candidates.verbatim, sum(ranking.weights) * _VERBATIM_BONUS))
    for rows, weight in parts:
        for table, ids in rows.items():
            if table == IndexedTable.SESSIONS:
                root_by_id = {root: root for root in ids & by_root.keys()}
            else:
                ordered, root_by_id = in_order(ids), {}
                for number, root in members.items():
                    root_by_id |= dict.fromkeys(row_ids.of_session(ordered, number), root)
            for row_id in root_by_id.keys() - space.copies.get(table, ()):
                by_root[root_by_id[row_id]][table, row_id] += weight
    return by_root


def _best_hits(
    space: SearchSpace, weights: _RowWeights, highlighter: Highlighter, count: int
) -> list[Hit]:
    rows: Rows = {}
    for table, row_id in weights:
        rows.setdefault(table, set()).add(row_id)
    by_field = field_weights.split(space, rows)
    # The title is on show anyway, so it comes last, and is a hit only where nothing else is.
    table_weights = {
        IndexedTable.SESSIONS: 0.0,
        IndexedTable.TOOL_CALLS: WEIGHTS[SearchField.MACHINE],
    }

    def best_first(row: tuple[IndexedTable, int]) -> tuple[float, int]:
        table, row_id = row
        field_weight = table_weights.get(table)
        if field_weight is None:
            field_weight = next(WEIGHTS[field] for field, ids in by_field.items() if row_id in ids)
        return -(weights[row] ** 2) * field_weight, row_id

    by_snippet: dict[str, Hit] = {}
    for table, row_id in sorted(weights, key=best_first)[: count * 3]:
        if len(by_snippet) == count:
            break
        if table != IndexedTable.SESSIONS or not by_snippet:
            hit = highlighter.hit(space, table, row_id)
            by_snippet.setdefault(hit.snippet, hit)
    return list(by_snippet.values())
