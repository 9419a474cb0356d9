"""Text in the two forms that lines are compared in, and pairing the lines of two versions."""

from bisect import bisect_right
from collections import Counter
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate

from journal.text import common_length

_SPACE = b" \t\r\f\v"
# What formatters add and take away, and what a shell script has to escape.
_PUNCTUATION = b"\"'`,;()\\"
# A renamed file keeps this much of its lines, as git has it.
_MIN_RENAMED_SHARE = 0.5
# A rewritten line is at least this like the one that it replaced.
_MIN_SIMILARITY = 0.55
# Comparing likenesses is slow, so only lines this near the expected place are compared.
_REACH = 20
_COMPARED_BYTES = 200
# So much on each side of a line is compared.
_RUN_BYTES = 400


class Text:
    """`exact` lines lack white space. `loose` ones also lack what a formatter may change."""

    def __init__(self, text: str = "") -> None:
        self.raw = text

    @cached_property
    def _squeezed(self) -> bytes:
        return self.raw.encode(errors="replace").removesuffix(b"\n").translate(None, _SPACE)

    @cached_property
    def exact(self) -> list[bytes]:
        return self._squeezed.split(b"\n") if self.raw else []

    @cached_property
    def counts(self) -> Counter[bytes]:
        return Counter(self.exact)

    @cached_property
    def loose(self) -> list[bytes]:
        return loosened(self._squeezed).split(b"\n") if self.raw else []

    @cached_property
    def joined(self) -> bytes:
        """The loose lines as one, which is the same wherever a formatter breaks them."""
        return b"".join(self.loose)

    @cached_property
    def starts(self) -> list[int]:
        """Where each line starts in `joined`, and last its length."""
        return [0, *accumulate(map(len, self.loose))]

    def line_at(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    def shared_run(self, start: int, size: int, other: "Text", offset: int) -> bytes:
        """Widen a stretch of `joined`, which the other has at `offset`, as far as the two agree."""
        own, theirs, reach = self.joined, other.joined, size + _RUN_BYTES
        ends = [text[max(at - _RUN_BYTES, 0) : at] for text, at in ((own, start), (theirs, offset))]
        left = common_length(ends[0][::-1], ends[1][::-1])
        right = common_length(own[start : start + reach], theirs[offset : offset + reach])
        return own[start - left : start + right]

    def likeness(self, other: "Text") -> float:
        lines, others = set(self.loose) - {b""}, set(other.loose) - {b""}
        return len(lines & others) / max(len(lines), len(others), 1)

    def is_like(self, other: "Text") -> bool:
        """Could this be the other one, renamed?"""
        return self.likeness(other) >= _MIN_RENAMED_SHARE


def loosened(exact: bytes) -> bytes:
    # A notebook's JSON ends each line of code with `\n`, spelled out.
    return exact.replace(b"\\n", b"").translate(None, _PUNCTUATION)


class Pairing:
    """Says which line of an old text each line of a new one comes from."""

    def __init__(self, old: Text, new: Text) -> None:
        self._old, self._new = old, new
        # Leaving out the ends that are equal saves most of the time.
        self._head = head = common_length(old.exact, new.exact)
        self._tail = tail = common_length(old.exact[head:][::-1], new.exact[head:][::-1])
        before, after = (text.exact[head : len(text.exact) - tail] for text in (old, new))
        self._blocks = SequenceMatcher(None, before, after).get_opcodes()

    def kept(self, index: int) -> int | None:
        """Return the old line, if it is the same but for white space."""
        tag, old, new = self._block(index)
        return old.start + index - new.start if tag == "equal" else None

    def reformatted(self, index: int) -> int | None:
        """Return the old line that held this one's start, if only the formatting differs."""
        _, old, new = self._block(index)
        starts, line = self._old.starts, self._new.loose[index]
        before = self._old.joined[starts[old.start] : starts[old.stop]]
        offset = self._new.starts[index] - self._new.starts[new.start]
        after = self._new.joined[self._new.starts[new.start] : self._new.starts[new.stop]]
        if before and before == after:
            return self._old.line_at(starts[old.start] + min(offset, len(before) - 1))
        return next((at for at in old if line and self._old.loose[at] == line), None)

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

    def _block(self, index: int) -> tuple[str, range, range]:
        head, tail = self._head, self._tail
        if index < head:
            return "equal", range(head), range(head)
        for tag, a, b, c, d in self._blocks:
            if index < head + d:
                return tag, range(head + a, head + b), range(head + c, head + d)
        old, new = len(self._old.exact), len(self._new.exact)
        return "equal", range(old - tail, old), range(new - tail, new)
