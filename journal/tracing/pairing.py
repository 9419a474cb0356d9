"""Which line of an old text each line of a new one comes from."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from journal.text import common_length
from journal.tracing.text import Text, occurrences

# A rewritten line is at least this like the one that it replaced.
_MIN_SIMILARITY = 0.55
# Comparing likenesses is slow, so only lines this near the expected place are compared.
_REACH = 20
_COMPARED_BYTES = 200
# difflib takes time by the product of two lengths, so a larger stretch counts as rewritten.
_QUICK_PAIRS, _MAX_PAIRS = 10_000, 1_000_000
# A line that was split or joined has so much of its old neighbours on each side.
_NEIGHBOUR_BYTES = 4
# A formatter changes more lines than this. In fewer, parentheses were changed for their meaning.
_MAX_HAND_EDITED_LINES = 2


class _Block(NamedTuple):
    is_equal: bool
    old: range
    new: range


class Pairing:
    def __init__(self, old: Text, new: Text) -> None:
        self._old, self._new = old, new
        self._blocks = [block for block in _blocks(old.exact, new.exact) if block.new]
        self._changed_lines = sum(len(block.new) for block in self._blocks if not block.is_equal)

    def kept(self, index: int) -> int | None:
        """Return the old line, if it is the same but for white space."""
        is_equal, old, new = self._block(index)
        return old.start + index - new.start if is_equal else None

    def reformatted(self, index: int) -> int | None:
        """Return the old line that held this one's start, if only the formatting differs."""
        _, old, new = self._block(index)
        if len(old) == len(new) and self._changed_lines <= _MAX_HAND_EDITED_LINES:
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


def _blocks(old: list[bytes], new: list[bytes], a: int = 0, c: int = 0) -> Iterator[_Block]:
    """Compare two stretches, which start at lines `a` and `c` of their texts."""
    head = common_length(old, new)
    tail = common_length(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    yield _Block(True, range(a, a + head), range(c, c + head))
    a, c = a + head, c + head
    b, d = a + len(old), c + len(new)
    # Lines that each has once cut a long stretch into ones that are quick to compare.
    anchors = _anchors(old, new) if len(old) * len(new) > _QUICK_PAIRS else []
    if anchors:
        cuts = [(0, 0), *anchors, (len(old), len(new))]
        for (i, k), (j, m) in pairwise(cuts):
            yield from _blocks(old[i:j], new[k:m], a + i, c + k)
    elif 0 < len(old) * len(new) <= _MAX_PAIRS:
        for tag, i, j, k, m in SequenceMatcher(None, old, new).get_opcodes():
            yield _Block(tag == "equal", range(a + i, a + j), range(c + k, c + m))
    else:
        yield _Block(False, range(a, b), range(c, d))
    yield _Block(True, range(b, b + tail), range(d, d + tail))


def _anchors(old: list[bytes], new: list[bytes]) -> list[tuple[int, int]]:
    """Of the lines that are unique in both and in the same order, return those that start runs."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: at for at, line in enumerate(old) if in_old[line] == in_new[line] == 1}
    ends: list[tuple[int, int]] = []  # the last pair of the best sequence of each length
    previous: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in ((places[line], at) for at, line in enumerate(new) if line in places):
        length = bisect_left(ends, pair)
        previous[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    found, last = [], ends[-1] if ends else None
    while last:
        before = previous[last]
        if before is None or old[before[0] : last[0]] != new[before[1] : last[1]]:
            found.append(last)
        last = before
    return found[::-1]
