"""One search box. docs/search.md has the rules."""

from journal.query.search.engine import highlighter, run
from journal.query.search.results import Hit, Result, Results
from journal.query.search.scope import KINDS, Within

__all__ = ["KINDS", "Hit", "Result", "Results", "Within", "highlighter", "run"]
