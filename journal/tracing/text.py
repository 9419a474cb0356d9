"""Text in the two forms that lines are compared in."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate

from journal.text import common_length

_SPACE = b" \t\r\f\v"
# What formatters add and take away, and what a shell script has to escape.
_PUNCTUATION = b"\"'`,;()\\"
# A renamed file keeps this much of its lines, as git has it.
_MIN_RENAMED_SHARE = 0.5
# A shorter line, such as `return nil`, could be anyone's.
MIN_DISTINCTIVE_BYTES = 12
# So much on each side of a line is compared.
_RUN_BYTES = 400
_MAX_OCCURRENCES = 200


class Text:
    """`exact` lines lack white space. `loose` ones also lack what a formatter may change."""

    def __init__(self, text: str = "") -> None:
        self.raw = text

    @cached_property
    def raw_lines(self) -> list[str]:
        return self.raw.split("\n")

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
    def forms(self) -> set[bytes]:
        return set(self.loose) - {b""}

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
        return len(self.forms & other.forms) / max(len(self.forms), len(other.forms), 1)

    def is_like(self, other: "Text") -> bool:
        """Could this be the other one, renamed?"""
        return self.likeness(other) >= _MIN_RENAMED_SHARE


def loosened(exact: bytes) -> bytes:
    # A notebook's JSON ends each line of code with `\n`, spelled out.
    return exact.replace(b"\\n", b"").translate(None, _PUNCTUATION)


def distinctive(exact_lines: Iterable[bytes]) -> set[bytes]:
    """Return the loose forms of those lines that say something by themselves."""
    return {form for form in map(loosened, exact_lines) if len(form) >= MIN_DISTINCTIVE_BYTES}


def occurrences(part: bytes, text: bytes, start: int = 0, end: int | None = None) -> Iterator[int]:
    for _ in range(_MAX_OCCURRENCES if part else 0):
        if (at := text.find(part, start, end)) < 0:
            return
        yield at
        start = at + 1
