"""Marking the matches in an entry's HTML, and choosing the one that the reader is taken to."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from markupsafe import Markup

from journal.formatting.html import safe_html
from journal.search.targets import Span

# A link tells which match it means by this much of the text on either side of its start.
_CHARS_BEFORE, _CHARS_AFTER = 20, 40
# A snippet has single spaces where its text may have deep indents, so more of that is read.
_READ_CHARS = 400

FindMatches = Callable[[str], Sequence[Span]]


class Wanted(NamedTuple):
    number: int | None = None  # of a match, from 1. One that is too high means the last
    near: str = ""  # as `near` gives it


class Marked(NamedTuple):
    pieces: list[Markup]
    matches: int
    current: int  # from 1, or 0 if none is


def near(snippet: str, highlights: Sequence[Span]) -> str:
    """Return the words around a snippet's first match.

    An offset would not do, since the page shows Markdown and diffs where a search reads plain text.
    """
    return _around(snippet, highlights[0][0]) if highlights else ""


def mark(pieces: list[Markup], find_matches: FindMatches, wanted: Wanted | None) -> Marked:
    texts = list(map(safe_html.text_of, pieces))
    spans = list(map(find_matches, texts))
    starts = [(index, start) for index, own in enumerate(spans) for start, _ in own]
    current = 0
    if starts and wanted:
        contexts = (_around(texts[index], start) for index, start in starts)
        current = _closest(wanted.near, list(contexts)) if wanted.near else wanted.number or 1
        current = min(current, len(starts))
    attributes: list[dict[int, Markup]] = [{} for _ in pieces]
    for number, (index, start) in enumerate(starts if wanted else [], start=1):
        id_ = Markup(' id="hit"') if number == current else ""
        attributes[index][start] = Markup('{} data-match="{}"').format(id_, number)
    marked = list(map(safe_html.highlighted, pieces, spans, attributes))
    return Marked(marked, len(starts), current)


def _around(text: str, start: int) -> str:
    before = " ".join(text[max(start - _READ_CHARS, 0) : start].split())
    after = " ".join(text[start : start + _READ_CHARS].split())
    return f"{before[-_CHARS_BEFORE:]} {after[:_CHARS_AFTER]}".strip("… ")


def _closest(wanted: str, contexts: list[str]) -> int:
    from rapidfuzz import fuzz

    likeness = [fuzz.ratio(wanted, context) for context in contexts]
    return likeness.index(max(likeness)) + 1
