"""One search box. docs/search.md has the rules."""

from journal.search.engine import highlighter, run
from journal.search.results import Hit, Result, Results
from journal.search.scope import KINDS, SearchScope

__all__ = ["KINDS", "Hit", "Result", "Results", "SearchScope", "highlighter", "run"]
