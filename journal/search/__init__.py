"""Searching the journal. `engine.Search` shows the steps, and docs/search.md has the rules."""

from journal.search.engine import Search, run
from journal.search.hits import HITS_PER_RESULT
from journal.search.results import Hit, MatchTier, Order, Result, Results
from journal.search.text_kinds import KINDS, SearchScope

__all__ = [
    "HITS_PER_RESULT",
    "KINDS",
    "Hit",
    "MatchTier",
    "Order",
    "Result",
    "Results",
    "Search",
    "SearchScope",
    "run",
]
