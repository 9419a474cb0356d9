"""Where a reader stands among one session's hits, and the steps to the next and the previous."""

from bisect import bisect_left
from typing import NamedTuple

from journal.search.row_search import SessionHits
from journal.text import count
from journal.web.marking import Marked

# As the number of a match, this means an entry's last.
_LAST = 999_999


class Step(NamedTuple):
    position: int
    match: int | None


class FindStatus(NamedTuple):
    text: str
    previous: Step | None
    next: Step | None


def nearest(hits: SessionHits, position: int, is_backwards: bool) -> int | None:
    """Return the first hit from a position on, or the last before it. Either wraps around."""
    if not hits.positions:
        return None
    index = bisect_left(hits.positions, position) - is_backwards
    return hits.positions[index % len(hits.positions)]


def status(hits: SessionHits, position: int, here: Marked | None) -> FindStatus:
    """`here` is the entry at `position`, if the reader was taken to it. The steps wrap around."""
    matches, current = (here.matches, here.current) if here else (0, 0)
    positions = sorted({*hits.positions, *([position] if matches else [])})
    if not positions:
        return FindStatus("No hits here" if hits.in_relatives else "No hits", None, None)
    index = bisect_left(positions, position)
    is_at_hit = bool(here) and position in positions
    before, after = positions[index - 1], positions[(index + is_at_hit) % len(positions)]
    text = f"Hit {index + 1:,} of {len(positions):,}" if is_at_hit else count(len(positions), "hit")
    if hits.words_sought > 1:
        has_all = hits.words_found == hits.words_sought
        text += " with all the words" if has_all else " with some of the words"
    if matches > 1:
        text += f", match {current} of {matches}"
    return FindStatus(
        text=text,
        previous=Step(position, current - 1) if current > 1 else Step(before, _LAST),
        next=Step(position, current + 1) if current < matches else Step(after, None),
    )
