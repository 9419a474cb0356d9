"""Ordering candidates by their evidence, whichever finder gave it.

The score is BM25, with a family as the document and a row of evidence as an occurrence. Families
are ranked rather than rows, since the words of a query are often rows apart.
"""

import math
from collections import Counter
from typing import NamedTuple

from journal.search import field_weights
from journal.search.candidates import Candidates
from journal.search.field_weights import WEIGHTS, SearchField
from journal.search.filtered_sessions import SearchSpace
from journal.search.results import TIER_ORDER
from journal.search.row_sets import Rows
from journal.store import row_ids

# BM25's k1: how soon repeats stop counting.
SATURATION = 1.2
# BM25's b: how much its length is held against a session.
LENGTH_PENALTY = 0.5
# Bonuses, as shares of the query's weight, for its parts in one row and for its very text.
SAME_ROW_BONUS = 0.5
VERBATIM_BONUS = 1.0

# A reply has roughly this many characters, which turns their total into a length in rows.
_REPLY_CHARS = 400


class Ranking(NamedTuple):
    roots: list[int]  # best first
    weights: list[float]  # of each piece of evidence: the rarer, the more
    counts_copies: bool  # no family had evidence of its own, so copies were counted


class _WeightedEvidence(NamedTuple):
    rows: Rows
    counts: dict[SearchField, Counter[int]]  # each family's rows, without copies
    roots: set[int]  # the families that have any of the rows, if only as a copy
    weight: float


def rank(space: SearchSpace, candidates: Candidates, *, by_tier: bool) -> Ranking:
    """Order the candidates by tier if asked, then by score, and then latest first."""
    scorer = _Scorer(space, candidates)
    scores = scorer.scores()
    counts_copies = bool(candidates.tiers) and not scores
    if counts_copies:
        # Every origin was left out, so the copies are all there is to show.
        scorer = _Scorer(space.counting_copies(), candidates)
        scores = scorer.scores()
    # Each sort is stable, so the last one decides most.
    roots = sorted(scores, key=lambda root: space.roots[root].id)
    roots.sort(key=lambda root: space.roots[root].started_at, reverse=True)
    roots.sort(key=lambda root: -scores[root])
    if by_tier:
        roots.sort(key=lambda root: TIER_ORDER[candidates.tiers[root]])
    return Ranking(roots, [part.weight for part in scorer.evidence], counts_copies)


class _Scorer:
    def __init__(self, space: SearchSpace, candidates: Candidates) -> None:
        self._space = space
        self._candidates = candidates
        self.evidence = [self._weigh(part.rows) for part in candidates.evidence]
        self._query_weight = sum(part.weight for part in self.evidence)

    def scores(self) -> dict[int, float]:
        """Score the candidates that have evidence of their own, and not just a copy of some."""
        scores = self._bm25()
        has_several_parts = len(self.evidence) > 1
        if has_several_parts:
            for root, weight in self._best_row_weights().items():
                if root in scores:
                    scores[root] += SAME_ROW_BONUS * weight
            for root in scores:
                covered = sum(part.weight for part in self.evidence if root in part.roots)
                scores[root] *= covered / self._query_weight
        for root, weight in self._verbatim_weights().items():
            if root in scores:
                share = 1 + weight if has_several_parts else weight
                scores[root] += VERBATIM_BONUS * self._query_weight * share
        return scores

    def _weigh(self, rows: Rows) -> _WeightedEvidence:
        space = self._space
        counts = field_weights.count(space, rows)
        copies = {table: rows.get(table, set()) & ids for table, ids in space.copies.items()}
        roots = space.roots_with(copies).union(*counts.values())
        rarity = (len(space.roots) - len(roots) + 0.5) / (len(roots) + 0.5)
        return _WeightedEvidence(rows, counts, roots, weight=math.log(1.2 + rarity))

    def _bm25(self) -> dict[int, float]:
        scores: dict[int, float] = {}
        if not self._space.roots:
            return scores
        lengths = _field_lengths(self._space)
        mean = {field: sum(by_root.values()) / len(by_root) for field, by_root in lengths.items()}
        for part in self.evidence:
            for field, counts in part.counts.items():
                weight = part.weight * WEIGHTS[field]
                for root in self._candidates.tiers.keys() & counts.keys():
                    gain = weight
                    if field in lengths:
                        gain *= _saturate(counts[root], lengths[field][root] / mean[field])
                    scores[root] = scores.get(root, 0) + gain
        return scores

    def _best_row_weights(self) -> dict[int, float]:
        """Return the weight of each family's best row, of those with two or more query parts."""
        best: dict[int, float] = {}
        parts = [
            (field_weights.split(self._space, part.rows), part.weight) for part in self.evidence
        ]
        for field, field_weight in WEIGHTS.items():
            in_field = [(split[field], weight) for split, weight in parts if field in split]
            seen: set[int] = set()
            shared: set[int] = set()
            for ids, _ in in_field:
                shared |= seen & ids
                seen |= ids
            row_weights = dict.fromkeys(shared, 0.0)
            for ids, weight in in_field:
                for row_id in shared & ids:
                    row_weights[row_id] += weight
            for row_id, weight in row_weights.items():
                if (root := self._space.root_of.get(row_ids.session_number(row_id))) is not None:
                    best[root] = max(best.get(root, 0), weight * field_weight)
        return best

    def _verbatim_weights(self) -> dict[int, float]:
        """Return the weight of the best field in which each family has the query's very text."""
        best: dict[int, float] = {}
        for field, ids in field_weights.split(self._space, self._candidates.verbatim).items():
            for root in self._space.count_by_root(ids):
                best[root] = max(best.get(root, 0), WEIGHTS[field])
        return best


def _field_lengths(space: SearchSpace) -> dict[SearchField, dict[int, int]]:
    """Return each root's length in rows, for the fields in which a match can be repeated."""
    roots = space.roots.items()
    return {
        SearchField.PERSON: {number: root.user_messages + 1 for number, root in roots},
        SearchField.ASSISTANT: {
            number: root.assistant_text_chars // _REPLY_CHARS + 1 for number, root in roots
        },
        SearchField.MACHINE: {number: root.tool_call_count + 1 for number, root in roots},
    }


def _saturate(rows: int, relative_length: float) -> float:
    damping = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * relative_length)
    return rows * (SATURATION + 1) / (rows + damping)
