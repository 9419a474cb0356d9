"""The seam between finding and ranking: a finder gives candidates, and the ranker orders them."""

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple, Protocol

from journal.search import row_sets
from journal.search.filtered_sessions import SearchSpace
from journal.search.results import TIER_ORDER, MatchTier
from journal.search.row_sets import NO_ROWS, Row, Rows
from journal.search.syntax import Query
from journal.search.targets import Target


class Evidence(NamedTuple):
    """The rows that answer one part of a query, such as a word. Hits are chosen from them."""

    rows: Rows
    targets: frozenset[Target] = frozenset()  # what to highlight, if anything
    # Where the part is code or a phrase: those of the rows that have it just as it was typed.
    literal: "Evidence | None" = None

    @property
    def row_count(self) -> int:
        return sum(map(len, self.rows.values()))


NO_EVIDENCE = Evidence(NO_ROWS)


class Closeness(NamedTuple):
    """How close a family is to the query in meaning. Both measures are cosines."""

    overall: float
    of_passage: float
    passage: Row  # the closest one


class Candidates(NamedTuple):
    """The families that a finder offers, and its reasons."""

    tiers: dict[int, MatchTier]  # by root. A family is ranked only with evidence or a closeness.
    evidence: Sequence[Evidence] = ()
    verbatim: Evidence = NO_EVIDENCE  # the rows that have the whole query just as it was typed
    commits: Rows = NO_ROWS  # the rows of the commits whose hashes are in the query
    closeness: Mapping[int, Closeness] = MappingProxyType({})  # of any root, offered or not
    excluded: frozenset[int] = frozenset()  # roots that the query rules out, whoever offers them
    corrections: Mapping[str, list[str]] = MappingProxyType({})  # as in `Results`
    warning: str = ""


class Finder(Protocol):
    def find(self, query: Query, space: SearchSpace) -> Candidates:
        """Return the families in `space` that may answer the query, in no order."""


def merge_evidence(parts: Iterable[Evidence]) -> Evidence:
    """Return evidence that any one of these parts is present."""
    parts = list(parts)
    if len(parts) == 1:
        return parts[0]
    return Evidence(
        row_sets.union(part.rows for part in parts),
        frozenset(target for part in parts for target in part.targets),
    )


def merge_candidates(offers: Sequence[Candidates]) -> Candidates:
    """Pool the candidates of several finders. A family gets the best tier that any gives it."""
    excluded = frozenset(root for offer in offers for root in offer.excluded)
    tiers: dict[int, MatchTier] = {}
    for offer in offers:
        for root, tier in offer.tiers.items():
            best = tiers.get(root, MatchTier.NONE)
            if root not in excluded and TIER_ORDER[tier] < TIER_ORDER[best]:
                tiers[root] = tier
    return Candidates(
        tiers=tiers,
        evidence=[part for offer in offers for part in offer.evidence],
        verbatim=merge_evidence(offer.verbatim for offer in offers),
        commits=row_sets.union(offer.commits for offer in offers),
        closeness={root: one for offer in offers for root, one in offer.closeness.items()},
        excluded=excluded,
        corrections={
            word: spellings for offer in offers for word, spellings in offer.corrections.items()
        },
        warning=" ".join(offer.warning for offer in offers if offer.warning),
    )
