"""Searching the journal. `engine.run` shows the steps, and docs/search.md has the rules."""

from journal.search.engine import highlighter, run
from journal.search.results import Hit, MatchTier, Order, Result, Results
from journal.search.text_kinds import KINDS, SearchScope

__all__ = [
    "KINDS",
    "Hit",
    "MatchTier",
    "Order",
    "Result",
    "Results",
    "SearchScope",
    "highlighter",
    "run",
]
