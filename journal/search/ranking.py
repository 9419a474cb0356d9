"""Ordering candidates: by how exactly they match, by their words, and by their meaning."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import NamedTuple

from journal.search import word_scores
from journal.search.candidates import Candidates
from journal.search.filtered_sessions import SearchSpace
from journal.search.results import TIER_ORDER, MatchTier
from journal.search.syntax import Query

# What a cosine of 1 is worth, where a word score of 1 is one usual mention of every word.
MEANING_WEIGHT = 12.0
# Unrelated texts are about this close.
UNRELATED = 0.15
# A match is good if it has this share of the best one's score.
GOOD_SHARE = 0.5


class Ranking(NamedTuple):
    roots: list[int]  # best first
    scores: dict[int, float]
    certain: set[int]  # the roots that are good matches, whatever their scores
    decisive: set[int]  # those that made the commit, or have the code or sentence as it was typed
    weights: list[float]  # of each piece of evidence: the rarer, the more
    space: SearchSpace  # as it was scored: with copies counted, if no family had more than those


def rank(query: Query, space: SearchSpace, candidates: Candidates) -> Ranking:
    words = word_scores.score(space, candidates)
    if candidates.tiers and not words.by_root and any(e.row_count for e in candidates.evidence):
        # Every origin was left out, so the copies are all there is to show.
        space = space.counting_copies()
        words = word_scores.score(space, candidates)
    tiers, closeness = candidates.tiers, candidates.closeness
    by_words = dict.fromkeys(tiers.keys() & closeness.keys(), 0.0) | words.by_root
    makers = space.roots_with(candidates.commits)
    verbatim = space.roots_with(space.without_copies(candidates.verbatim.rows))
    decisive = makers | verbatim if query.is_specific else makers

    # Each sort is stable, so the last one decides most.
    roots = sorted(by_words, key=lambda root: space.roots[root].id)
    roots.sort(key=lambda root: space.roots[root].started_at, reverse=True)
    roots.sort(key=lambda root: -by_words[root])
    if not query.is_sentence:
        # A long session may have every word of a sentence by chance, so there this says little.
        roots.sort(key=lambda root: TIER_ORDER[tiers[root]])
    roots.sort(key=lambda root: (root not in makers, root not in decisive))

    scores = dict(by_words)
    if closeness:
        for root in scores.keys() & closeness.keys():
            scores[root] += MEANING_WEIGHT * max(closeness[root].overall - UNRELATED, 0)
        with_code = [space.roots_with(e.literal.rows) for e in candidates.evidence if e.literal]

        def peers(root: int) -> Hashable:
            """Meaning reorders only what is alike in its exact matches, and has been embedded."""
            tier = tiers[root] if len(query.clauses) == 1 else None
            return tier, *(root in having for having in (closeness, makers, verbatim, *with_code))

        roots = _reorder_among(roots, peers, scores)

    certain = decisive | words.in_one_row
    if not query.is_sentence:
        certain |= {root for root in roots if tiers[root] != MatchTier.PARTIAL}
    return Ranking(roots, scores, certain, decisive, words.weights, space)


def good_matches(ranking: Ranking, roots: list[int]) -> list[int]:
    """Leave out the roots that match far worse than the best of them."""
    enough = GOOD_SHARE * max((ranking.scores[root] for root in roots), default=0)
    return [root for root in roots if root in ranking.certain or ranking.scores[root] >= enough]


def _reorder_among(
    roots: list[int], group_of: Callable[[int], Hashable], scores: dict[int, float]
) -> list[int]:
    """Sort each group by score, within the places that its members hold."""
    groups = list(map(group_of, roots))
    members = defaultdict(list)
    for root, group in zip(roots, groups, strict=True):
        members[group].append(root)
    best_first = {
        group: iter(sorted(its, key=lambda root: -scores[root])) for group, its in members.items()
    }
    return [next(best_first[group]) for group in groups]
