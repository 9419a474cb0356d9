"""Making a hit of a row: the stretch of its text that matches best, with the matches marked."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import groupby, islice
from typing import NamedTuple

from journal import cjk, secrets
from journal.search.candidates import Evidence
from journal.search.filtered_sessions import SearchSpace
from journal.search.results import Hit
from journal.search.row_sets import IndexedTable
from journal.search.text_kinds import TextKind
from journal.store.database import select_named
from journal.text import printable

SNIPPET_CHARS = 200
# How much of a snippet comes before its first match.
_LEAD_CHARS = 40
# These two keep a very long text quick: the matches taken of each part of the query, and those
# looked at from each possible start.
_MAX_OCCURRENCES = 200
_MAX_LOOKAHEAD = 20
# No secret is longer, so none that reaches into a snippet starts further off.
_SECRET_REACH = 13_000
_LETTER = r"[^\W_]"
# A Latin word among Chinese ones has no space round it. This class is slow to compile.
_LETTER_AMONG_CJK = r"[^\W_\u0e01-\u0ecd\u2e80-\ud7ff]"

# In UTF-8, no accented Latin letter starts with one of these bytes.
_NOT_ACCENT_LEADS = bytes(set(range(256)) - {*range(0xC3, 0xCA), 0xE1})

_SELECT = {
    IndexedTable.SESSIONS: """SELECT 'title' AS kind, title AS text, started_at AS timestamp,
        id AS session_id, NULL AS anchor FROM sessions WHERE number = ?""",
    IndexedTable.MESSAGES: """SELECT kind, text, timestamp, session_id, anchor
        FROM messages WHERE id = ?""",
    IndexedTable.DOCUMENTS: """SELECT kind, text, timestamp, session_id, NULL AS anchor
        FROM documents WHERE id = ?""",
    IndexedTable.TOOL_CALLS: """SELECT name, input_text, coalesce(output, '') AS output, timestamp,
        session_id, tool_use_id AS anchor FROM tool_calls WHERE id = ?""",
}


class _Stretch(NamedTuple):
    parts_shown: int  # how many different parts of the query it has
    start: int  # of its first match


class Highlighter:
    def __init__(self, evidence: Sequence[Evidence]) -> None:
        # A tool call's input and output are both tried, and then one of them is cut.
        self._best_stretch = lru_cache(2)(self._find_best_stretch)
        self._patterns = cache(
            lambda letter: [pattern for part in evidence if (pattern := _compile(part, letter))]
        )

    def hit(self, space: SearchSpace, table: IndexedTable, row_id: int) -> Hit:
        row = select_named(space.db, _SELECT[table], [row_id]).fetchone()
        if table == IndexedTable.TOOL_CALLS:
            texts = {TextKind.TOOL_INPUT: row["input_text"], TextKind.TOOL_OUTPUT: row["output"]}
            side = self._best_side(texts, space.lookup.tool_sides)
            kind, text, tool = side.value, texts[side], row["name"]
        else:
            kind, text, tool = row["kind"], row["text"], None
        snippet = self._snippet(text)
        return Hit(
            kind=kind,
            snippet=snippet,
            timestamp=row["timestamp"],
            highlights=self.spans(snippet),
            session_id=row["session_id"],
            anchor=row["anchor"],
            tool=tool,
        )

    def spans(self, text: str) -> tuple[tuple[int, int], ...]:
        """Return the start and end of each match, joining those with only spaces between them."""
        merged: list[tuple[int, int]] = []
        for start, end, _ in self._occurrences(text):
            if merged:
                last_start, last_end = merged[-1]
                if not text[last_end:start].strip(" "):
                    merged[-1] = last_start, max(end, last_end)
                    continue
            merged.append((start, end))
        return tuple(merged)

    def _best_side(self, texts: dict[TextKind, str], sides: list[TextKind]) -> TextKind:
        """Choose a call's input or output. With nothing to highlight, the output says more."""
        preferred = sides if self._patterns(_LETTER) else sides[::-1]
        return max(preferred, key=lambda side: self._best_stretch(texts[side]).parts_shown)

    def _occurrences(self, text: str) -> list[tuple[int, int, int]]:
        """Return the start and end of each match, and which part of the query it is of."""
        folded = _fold(text)
        patterns = self._patterns(_LETTER_AMONG_CJK if cjk.has_cjk(text) else _LETTER)
        return sorted(
            (*match.span(), part)
            for part, pattern in enumerate(patterns)
            for match in islice(pattern.finditer(folded), _MAX_OCCURRENCES)
        )

    def _find_best_stretch(self, text: str) -> _Stretch:
        occurrences, best = self._occurrences(text), _Stretch(parts_shown=0, start=0)
        for index, (start, _, _) in enumerate(occurrences):
            reach = start + SNIPPET_CHARS // 2
            ahead = occurrences[index : index + _MAX_LOOKAHEAD]
            parts = {part for at, _, part in ahead if at < reach}
            if len(parts) > best.parts_shown:
                best = _Stretch(len(parts), start)
        return best

    def _snippet(self, text: str) -> str:
        first_match = self._best_stretch(text).start
        start = max(first_match - _LEAD_CHARS, 0)
        if start and (space := re.search(r"\s", text[start:first_match])):
            start += space.end()
        end = min(start + SNIPPET_CHARS, len(text))
        if end < len(text) and (last_space := text.rfind(" ", end - _LEAD_CHARS, end)) > 0:
            end = last_space
        offset = max(start - _SECRET_REACH, 0)
        masked = secrets.mask(text[offset : end + _SECRET_REACH], start - offset, end - offset)
        before = "…" if start > 0 else ""
        after = "…" if end < len(text) else ""
        return before + " ".join(printable(masked).split()) + after


def _compile(evidence: Evidence, letter: str) -> re.Pattern[str] | None:
    """Return a pattern that finds in folded text what the evidence highlights, if anything."""

    def escaped(text: str) -> str:
        return r"\s+".join(map(re.escape, text.split()))

    def ending(word: str) -> str:
        return f"{escaped(word[1:-1])}{letter}*" if word.endswith("*") else escaped(word[1:])

    # Looking behind after the first letter lets the engine search for it, which is far quicker.
    whole = [
        f"{re.escape(first)}(?<!{letter}.)(?:{'|'.join(map(ending, words))})(?!{letter})"
        for first, words in groupby(sorted(map(_fold, evidence.words)), key=lambda word: word[:1])
    ]
    # The first that fits is taken: code before its words, and a word before a part of it.
    substrings = sorted(map(_fold, evidence.substrings), key=len, reverse=True)
    code = [escaped(text) for text in substrings if not text.isalnum()]
    word_parts = [text for text in substrings if text.isalnum()]
    either = "|".join(filter(None, [*code, *whole, *word_parts]))
    return re.compile(either) if either else None


@cache
def _base_letters() -> dict[int, str]:
    decomposed = (
        (code, unicodedata.normalize("NFD", chr(code)))
        for code in (*range(0xC0, 0x250), *range(0x1E00, 0x1F00))
    )
    return {code: letters[0] for code, letters in decomposed if len(letters) > 1}


def _fold(text: str) -> str:
    """Remove case and accents. The length stays, so an offset in the result is one in `text`."""
    if not text.isascii() and text.encode().translate(None, _NOT_ACCENT_LEADS):
        text = text.translate(_base_letters())
    return text.lower().replace("ς", "σ")
