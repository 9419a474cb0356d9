"""Which line of an old text each line of a new one comes from."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from journal.text import common_length
from journal.tracing.text import Text, occurrences

# A rewritten line is at least this like the one that it replaced.
_MIN_SIMILARITY = 0.55
# Comparing likenesses is slow, so only lines this near the expected place are compared.
_REACH = 20
_COMPARED_BYTES = 200
# difflib takes time by the product of two lengths, so a larger stretch counts as rewritten.
_MAX_PAIRS = 1_000_000
# A line that was split or joined has so much of its old neighbours on each side.
_NEIGHBOUR_BYTES = 4
# A formatter changes more lines than this. In fewer, parentheses were changed for their meaning.
_MAX_MENDED_LINES = 2


class _Block(NamedTuple):
    is_equal: bool
    old: range
    new: range


class Pairing:
    def __init__(self, old: Text, new: Text) -> None:
        self._old, self._new = old, new
        self._blocks = [block for block in _blocks(old, new) if block.new]
        self._changed_lines = sum(len(block.new) for block in self._blocks if not block.is_equal)

    def kept(self, index: int) -> int | None:
        """Return the old line, if it is the same but for white space."""
        is_equal, old, new = self._block(index)
        return old.start + index - new.start if is_equal else None

    def reformatted(self, index: int) -> int | None:
        """Return the old line that held this one's start, if only the formatting differs."""
        _, old, new = self._block(index)
        if len(old) == len(new) and self._changed_lines <= _MAX_MENDED_LINES:
            lines = self._old.exact[old.start + index - new.start], self._new.exact[index]
            if lines[0].count(b"(") != lines[1].count(b"("):
                return None
        after = self._new
        # A line of punctuation alone, such as a closing bracket, goes with the one before it.
        index = next((at for at in range(index, new.start - 1, -1) if after.loose[at]), index)
        expected = self._old.starts[old.start] + after.starts[index] - after.starts[new.start]
        places = (offset for offset in self._offsets(index, old) if self._fits(index, offset))
        nearest = min(places, key=lambda offset: abs(offset - expected), default=None)
        return None if nearest is None else self._old.line_at(nearest)

    def _offsets(self, index: int, old: range) -> Iterator[int]:
        start, end = self._old.starts[old.start], self._old.starts[old.stop]
        return occurrences(self._new.loose[index], self._old.joined, start, end)

    def _fits(self, index: int, offset: int) -> bool:
        """On each side, an old line must end there, or go on as the new text does."""
        before, after = self._old, self._new
        start, end = after.starts[index : index + 2]
        left = after.joined[max(start - _NEIGHBOUR_BYTES, 0) : start]
        right, stop = after.joined[end : end + _NEIGHBOUR_BYTES], offset + end - start
        is_start, is_end = (before.starts[before.line_at(at)] == at for at in (offset, stop))
        return bool(is_start or (left and before.joined.endswith(left, 0, offset))) and bool(
            is_end or (right and before.joined.startswith(right, stop))
        )

    def replaced(self, index: int) -> int | None:
        """Return the old line that this one is a new form of."""
        _, old, new = self._block(index)
        if len(old) == len(new) == 1:
            return old.start if self._old.loose[old.start] else None
        expected = (index - new.start) * len(old) // len(new)
        matcher = SequenceMatcher(None, b"", self._new.loose[index][:_COMPARED_BYTES], False)
        best, found = _MIN_SIMILARITY, None
        for at in old[max(expected - _REACH, 0) : expected + _REACH]:
            matcher.set_seq1(self._old.loose[at][:_COMPARED_BYTES])
            if matcher.quick_ratio() > best and (similarity := matcher.ratio()) > best:
                best, found = similarity, at
        return found

    def _block(self, index: int) -> _Block:
        return self._blocks[bisect_right(self._blocks, index, key=lambda it: it.new.start) - 1]


def _blocks(old: Text, new: Text) -> Iterator[_Block]:
    """Lines that each text has once cut the two into stretches that are quick to compare."""
    a = c = 0
    for b, d in [*_anchors(old, new), (len(old.exact), len(new.exact))]:
        before, after = old.exact[a:b], new.exact[c:d]
        head = common_length(before, after)
        tail = common_length(before[head:][::-1], after[head:][::-1])
        before, after = before[head : len(before) - tail], after[head : len(after) - tail]
        yield _Block(True, range(a, a + head), range(c, c + head))
        a, c = a + head, c + head
        if 0 < len(before) * len(after) <= _MAX_PAIRS:
            for tag, i, j, k, m in SequenceMatcher(None, before, after).get_opcodes():
                yield _Block(tag == "equal", range(a + i, a + j), range(c + k, c + m))
        else:
            yield _Block(False, range(a, b - tail), range(c, d - tail))
        yield _Block(True, range(b - tail, b), range(d - tail, d))
        a, c = b, d


def _anchors(old: Text, new: Text) -> list[tuple[int, int]]:
    """Return the most lines, unique in both texts, that stand in the same order in both."""
    places = {line: at for at, line in enumerate(old.exact) if old.counts[line] == 1}
    ends: list[tuple[int, int]] = []  # the last pair of the best run of each length
    previous: dict[tuple[int, int], tuple[int, int] | None] = {}
    for at, line in enumerate(new.exact):
        if line in places and new.counts[line] == 1:
            length = bisect_left(ends, pair := (places[line], at))
            previous[pair] = ends[length - 1] if length else None
            ends[length : length + 1] = [pair]
    found, last = [], ends[-1] if ends else None
    while last:
        found.append(last)
        last = previous[last]
    return found[::-1]
