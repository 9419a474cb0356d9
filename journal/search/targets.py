"""Finding in a text what a search matched, so that just that is highlighted."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import cache
from itertools import groupby, islice
from typing import NamedTuple

from journal import cjk

Span = tuple[int, int]

# This keeps a very long text quick.
MAX_OCCURRENCES = 200
# Where one part of an identifier ends and the next begins.
PART_EDGE = r"(?<![A-Za-z])|(?![A-Za-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])"
_LETTER = r"[^\W_]"
# A Latin word among Chinese ones has no space round it. This class is slow to compile.
_LETTER_AMONG_CJK = r"[^\W_\u0e01-\u0ecd\u2e80-\ud7ff]"
# In UTF-8, no accented Latin letter starts with one of these bytes.
_NOT_ACCENT_LEADS = bytes(set(range(256)) - {*range(0xC3, 0xCA), 0xE1})


class Extent(Enum):
    """How a target must lie in a text. Case, accents and the width of spaces never matter."""

    WHOLE = auto()  # as it is, and neither starting nor ending inside a word
    PREFIX = auto()  # the same, but its last word may go on
    PHRASE = auto()  # its words, with any punctuation between them
    PHRASE_PREFIX = auto()
    PART = auto()  # a part of an identifier: `port` in `readPort`, but not in `import`
    ANYWHERE = auto()
    REGEX = auto()


class Target(NamedTuple):
    text: str
    extent: Extent = Extent.WHOLE


class Locator:
    def __init__(self, targets: Iterable[Target]) -> None:
        targets = sorted(targets, key=lambda target: (-len(target.text), target.text))
        self._regexes = [one.text for one in targets if one.extent == Extent.REGEX]
        self._parts = [fold(one.text) for one in targets if one.extent == Extent.PART]
        others = [one for one in targets if one.extent not in (Extent.REGEX, Extent.PART)]
        self._pattern = cache(lambda letter: _compile(others, letter))

    def spans(self, text: str, folded: str) -> list[Span]:
        """`folded` is `fold(text)`, which several locators share."""
        found: list[Span] = []
        if pattern := self._pattern(_LETTER_AMONG_CJK if cjk.has_cjk(text) else _LETTER):
            found += (match.span() for match in islice(pattern.finditer(folded), MAX_OCCURRENCES))
        for part in self._parts:
            found += islice(_as_part(part, text, folded), MAX_OCCURRENCES)
        for expression in self._regexes:
            from journal.search import regexes

            found += regexes.spans(expression, text, MAX_OCCURRENCES)
        return found


def _as_part(part: str, text: str, folded: str) -> Iterator[Span]:
    edge = re.compile(PART_EDGE)
    for match in re.finditer(re.escape(part), folded):
        if edge.match(text, match.start()) and edge.match(text, match.end()):
            yield match.span()


def _compile(targets: list[Target], letter: str) -> re.Pattern[str] | None:
    """Return one pattern for folded text. Of targets that start alike, the first is taken."""
    anywhere = [_escape(fold(one.text)) for one in targets if one.extent == Extent.ANYWHERE]
    bounded = [
        one._replace(text=fold(one.text)) for one in targets if one.extent != Extent.ANYWHERE
    ]
    bounded.sort(key=lambda target: target.text[:1])
    # Looking behind after the first letter lets the engine search for it, which is far quicker.
    choices = [
        re.escape(first)
        + (f"(?<!{letter}.)" if first.isalnum() else "")
        + f"(?:{'|'.join(_after_first(target, letter) for target in alike)})"
        for first, alike in groupby(bounded, key=lambda target: target.text[:1])
    ]
    either = "|".join(filter(None, [*choices, *anywhere]))
    return re.compile(either) if either else None


def _after_first(target: Target, letter: str) -> str:
    is_phrase = target.extent in (Extent.PHRASE, Extent.PHRASE_PREFIX)
    rest = _escape(target.text[1:], r"[\W_]+" if is_phrase else r"\s+")
    if target.extent in (Extent.PREFIX, Extent.PHRASE_PREFIX):
        return f"{rest}{letter}*"
    return f"{rest}(?!{letter})" if target.text[-1:].isalnum() else rest


def _escape(text: str, for_spaces: str = r"\s+") -> str:
    return for_spaces.join(map(re.escape, re.split(r"\s+", text)))


@cache
def _base_letters() -> dict[int, str]:
    decomposed = (
        (code, unicodedata.normalize("NFD", chr(code)))
        for code in (*range(0xC0, 0x250), *range(0x1E00, 0x1F00))
    )
    return {code: letters[0] for code, letters in decomposed if len(letters) > 1}


def fold(text: str) -> str:
    """Remove case and accents. The length stays, so an offset in the result is one in `text`."""
    if not text.isascii() and text.encode().translate(None, _NOT_ACCENT_LEADS):
        text = text.translate(_base_letters())
    return text.lower().replace("ς", "σ")
