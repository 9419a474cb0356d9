"""Finding candidates by a regular expression, which reads all the text and has a time limit."""

import math
import time
from contextlib import suppress
from functools import lru_cache
from itertools import islice

import regex

from journal.errors import JournalError
from journal.search.candidates import Candidates, Evidence
from journal.search.filtered_sessions import SearchSpace
from journal.search.results import MatchTier
from journal.search.row_sets import Rows
from journal.search.syntax import MAX_CHARS, Query
from journal.search.targets import Extent, Span, Target

# Matching may take this long, and a second more for each so many characters that it has read. So a
# search takes a time in proportion to the text, or fails.
SPARE_SECONDS = 3.0
CHARS_PER_SECOND = 4_000_000
# Highlights are found by matching again, which may take this long for each hit.
_HIGHLIGHT_SECONDS = 0.2
# Compiling has no time limit, and writes out each counted repeat, as in `(a{99}){99}`.
_MAX_REPEATS = 100_000


class RegexFinder:
    def find(self, query: Query, space: SearchSpace) -> Candidates:
        pattern, seconds_left = _compile(query.text), SPARE_SECONDS
        rows: Rows = {}
        for table, row_id, text in space.lookup.texts(space.root_of):
            seconds_left += len(text) / CHARS_PER_SECOND
            started = time.monotonic()
            try:
                if pattern.search(text, timeout=min(max(seconds_left, 0.001), SPARE_SECONDS)):
                    rows.setdefault(table, set()).add(row_id)
            except (TimeoutError, MemoryError) as error:
                raise JournalError(
                    "The regular expression takes too long, so the search was stopped. Start it "
                    "with plain text, and avoid a repeat inside a repeat, such as (a+)+."
                ) from error
            seconds_left -= time.monotonic() - started
        found = Evidence(rows, frozenset([Target(query.text, Extent.REGEX)]))
        return Candidates(dict.fromkeys(space.roots_with(rows), MatchTier.EXACT), [found])


def spans(expression: str, text: str, limit: int) -> list[Span]:
    found: list[Span] = []
    with suppress(TimeoutError):
        matches = _compile(expression).finditer(text, timeout=_HIGHLIGHT_SECONDS)
        for match in islice(matches, limit):
            found.append(match.span())
    return found


@lru_cache(maxsize=1)
def _compile(expression: str) -> "regex.Pattern[str]":
    if len(expression) > MAX_CHARS:
        raise JournalError(f"A regular expression may have at most {MAX_CHARS:,} characters.")
    if _repeats(expression) > _MAX_REPEATS:
        raise JournalError("The regular expression repeats too much. Use smaller counts in {}.")
    try:
        return regex.compile(expression, regex.IGNORECASE | regex.MULTILINE)
    except (regex.error, ValueError, KeyError, OverflowError, RecursionError) as error:
        raise JournalError(f"That is not a regular expression: {error}.") from error


def _repeats(expression: str) -> int:
    """Return a bound on the copies of any one item. Only a count after a group can multiply."""
    counts = regex.findall(r"(\)?)\s*\{\s*(\d+)", expression)
    of_groups = math.prod(max(int(count), 1) for after_group, count in counts if after_group)
    return of_groups * max(
        (int(count) for after_group, count in counts if not after_group), default=1
    )
