"""Scoring families by the words that they have, whichever finder gave the evidence.

A session can be about a query as a whole, or in one place. So its score is BM25 twice over: with
the family as the document and a row as an occurrence, and with its best row as the document.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from journal.search import field_weights
from journal.search.candidates import Candidates, Evidence
from journal.search.field_weights import WEIGHTS, SearchField
from journal.search.filtered_sessions import RootSession, SearchSpace
from journal.search.row_sets import Row, Rows

# BM25's k1, which says how soon repeats stop counting, and its b, which says how much length is
# held against a document.
SATURATION = 3.0
LENGTH_PENALTY = 0.75
# The share of tool calls. They mention everything, so it is small, unless the query asks for code.
MACHINE_WEIGHT = 0.4
# For having the query's very text, as a share of all its words' weight.
VERBATIM_BONUS = 1.0

# The usual lengths of a prompt and of any row.
_PROMPT_CHARS = 200
_ROW_CHARS = 500
# Only so many families have their best row looked for, each among so many of its rows.
_RESCORED_FAMILIES = 100
_MEASURED_ROWS = 10


class WordScores(NamedTuple):
    by_root: dict[int, float]  # as multiples of the query's weight, so that queries compare
    weights: list[float]  # of each piece of evidence: the rarer, the more
    in_one_row: set[int]  # the roots in which one row that somebody wrote has all the evidence


class _Part(NamedTuple):
    said: dict[SearchField, Rows]
    weight: float
    scores: dict[int, float]


def score(space: SearchSpace, candidates: Candidates) -> WordScores:
    """Score the candidates that have evidence of their own, and not just a copy of some."""
    lengths = _relative(space, lambda s: s.assistant_text_chars + s.user_messages * _PROMPT_CHARS)
    calls = _relative(space, lambda session: session.tool_call_count)
    parts = [_score_part(space, evidence, lengths, calls) for evidence in candidates.evidence]
    query_weight = sum(part.weight for part in parts)

    scores: dict[int, float] = defaultdict(float)
    for part in parts:
        for root in part.scores.keys() & candidates.tiers.keys():
            scores[root] += part.scores[root]
    in_one_row: set[int] = set()
    if len(parts) > 1:
        leaders = heapq.nlargest(_RESCORED_FAMILIES, scores, key=lambda root: (scores[root], root))
        for root, best in _best_rows(space, parts, leaders).items():
            scores[root] += best
        in_one_row = _with_all_in_one_row(space, parts)
    for root in space.roots_with(space.without_copies(candidates.verbatim.rows)) & scores.keys():
        scores[root] += VERBATIM_BONUS * query_weight
    by_root = {root: value / query_weight for root, value in scores.items()}
    return WordScores(by_root, [part.weight for part in parts], in_one_row)


def _score_part(
    space: SearchSpace, evidence: Evidence, lengths: dict[int, float], calls: dict[int, float]
) -> _Part:
    said = field_weights.split(space, evidence.rows)
    printed = field_weights.count(space, said.pop(SearchField.MACHINE))
    occurrences: dict[int, float] = defaultdict(float)
    for field, rows in said.items():
        for root, count in field_weights.count(space, rows).items():
            occurrences[root] += count * WEIGHTS[field]

    # Tools print nearly every word somewhere, so they have no say in how rare it is in speech.
    rarity = _rarity(len(occurrences), len(space.roots))
    rarity_anywhere = _rarity(len(occurrences.keys() | printed.keys()), len(space.roots))
    scores = {root: rarity * _saturate(n, lengths[root]) for root, n in occurrences.items()}
    machine_weight = rarity_anywhere * (1 if evidence.literal else MACHINE_WEIGHT)
    for root, count in printed.items():
        gain = machine_weight * _saturate(count, calls[root]) / (SATURATION + 1)
        scores[root] = scores.get(root, 0) + gain
    return _Part(said, rarity if occurrences else rarity_anywhere, scores)


def _best_rows(space: SearchSpace, parts: list[_Part], roots: list[int]) -> dict[int, float]:
    """Score the best row of each family. A short row that has the words is about them."""
    weights: dict[int, dict[Row, float]] = {root: defaultdict(float) for root in roots}
    for part in parts:
        for field, rows in part.said.items():
            weight = part.weight * _saturate(WEIGHTS[field], 1)
            for root, row in space.of_families(rows, roots):
                weights[root][row] += weight
    heaviest = {
        root: heapq.nlargest(_MEASURED_ROWS, rows.items(), key=lambda item: (item[1], item[0]))
        for root, rows in weights.items()
    }
    chars = space.lookup.lengths(row for rows in heaviest.values() for row, _ in rows)
    return {
        root: max(weight * _saturate(1, chars[row] / _ROW_CHARS) for row, weight in rows)
        for root, rows in heaviest.items()
        if rows
    }


def _with_all_in_one_row(space: SearchSpace, parts: list[_Part]) -> set[int]:
    roots: set[int] = set()
    for field, tables in parts[0].said.items():
        shared = {t: set.intersection(*(part.said[field][t] for part in parts)) for t in tables}
        roots |= space.roots_with(shared)
    return roots


def _relative(space: SearchSpace, length_of: Callable[[RootSession], int]) -> dict[int, float]:
    """Divide each length by the mean, in which trivial and empty sessions have no part."""
    lengths = {number: length_of(root) for number, root in space.roots.items()}
    usual = [length for root, length in lengths.items() if length and space.roots[root].is_shown]
    mean = sum(usual) / len(usual) if usual else max(lengths.values(), default=0) or 1
    return {root: length / mean for root, length in lengths.items()}


def _rarity(having: int, total: int) -> float:
    return math.log(1 + (total - having + 0.5) / (having + 0.5))


def _saturate(occurrences: float, relative_length: float) -> float:
    damping = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * relative_length)
    return occurrences * (SATURATION + 1) / (occurrences + damping)
