"""The line of a row that shows best why it matched."""

import re
import sqlite3
import unicodedata
from functools import cache, lru_cache
from itertools import groupby, islice

from journal import cjk, secrets
from journal.search.matching import Matches
from journal.search.results import Hit
from journal.text import printable

SNIPPET_CHARS = 200
_LEAD_CHARS = 40
_MAX_PLACES = 200
# No secret is longer, so none that reaches into a snippet starts further off.
_SECRET_REACH = 13_000
_LETTER = r"[^\W_]"
# A Latin word among Chinese ones has no space round it. This class is slow to compile.
_LETTER_AMONG_CJK = r"[^\W_\u0e01-\u0ecd\u2e80-\ud7ff]"

# An accented Latin letter starts with one of the other bytes in UTF-8.
_NOT_ACCENT_LEADS = bytes(set(range(256)) - {*range(0xC3, 0xCA), 0xE1})

_SELECT = {
    "sessions": "SELECT 'title', title, started_at, id, NULL FROM sessions WHERE number = ?",
    "messages": "SELECT kind, text, timestamp, session_id, anchor FROM messages WHERE id = ?",
    "documents": "SELECT kind, text, timestamp, session_id, NULL FROM documents WHERE id = ?",
}


class Highlighter:
    def __init__(self, found: list[Matches]) -> None:
        self._best_start = lru_cache(2)(self._find_best_start)
        self._patterns = cache(
            lambda letter: [pattern for matches in found if (pattern := _pattern(matches, letter))]
        )

    def hit(self, db: sqlite3.Connection, table: str, row_id: int, tool_columns: list[str]) -> Hit:
        tool = None
        if table in _SELECT:
            kind, text, timestamp, session_id, anchor = db.execute(
                _SELECT[table], [row_id]
            ).fetchone()
        else:
            tool, given, output, timestamp, session_id, anchor = db.execute(
                """SELECT name, input_text, coalesce(output, ''), timestamp, session_id, tool_use_id
                FROM tool_calls WHERE id = ?""",
                [row_id],
            ).fetchone()
            sides = {"input_text": ("tool_input", given), "output": ("tool_output", output)}
            order = tool_columns if self._patterns(_LETTER) else tool_columns[::-1]
            kind, text = max(
                (sides[c] for c in order), key=lambda side: self._best_start(side[1])[0]
            )
        snippet = self._snippet(text)
        return Hit(kind, snippet, timestamp, self.spans(snippet), session_id, anchor, tool)

    def spans(self, text: str) -> tuple[tuple[int, int], ...]:
        merged: list[tuple[int, int]] = []
        for start, end, _ in self._places(text):
            if merged and not text[merged[-1][1] : start].strip(" "):
                merged[-1] = merged[-1][0], max(end, merged[-1][1])
            else:
                merged.append((start, end))
        return tuple(merged)

    def _places(self, text: str) -> list[tuple[int, int, int]]:
        """The start and end of each match, and which clause it is of."""
        plain = _folded(text)
        patterns = self._patterns(_LETTER_AMONG_CJK if cjk.has_cjk(text) else _LETTER)
        return sorted(
            (*match.span(), clause)
            for clause, pattern in enumerate(patterns)
            for match in islice(pattern.finditer(plain), _MAX_PLACES)
        )

    def _find_best_start(self, text: str) -> tuple[int, int]:
        """How many clauses the best stretch of `text` shows, and where its first match is."""
        places, best = self._places(text), (0, 0)
        for index, (start, _, _) in enumerate(places):
            reach = start + SNIPPET_CHARS // 2
            clauses = {clause for at, _, clause in places[index : index + 20] if at < reach}
            if len(clauses) > best[0]:
                best = len(clauses), start
        return best

    def _snippet(self, text: str) -> str:
        at = self._best_start(text)[1]
        start = max(at - _LEAD_CHARS, 0)
        if start and (space := re.search(r"\s", text[start:at])):
            start += space.end()
        end = min(start + SNIPPET_CHARS, len(text))
        if end < len(text) and (last_space := text.rfind(" ", end - _LEAD_CHARS, end)) > 0:
            end = last_space
        offset = max(start - _SECRET_REACH, 0)
        masked = secrets.mask(text[offset : end + _SECRET_REACH], start - offset, end - offset)
        return "…" * (start > 0) + " ".join(printable(masked).split()) + "…" * (end < len(text))


def _pattern(matches: Matches, letter: str) -> re.Pattern[str] | None:
    """For folded text."""

    def escaped(text: str) -> str:
        return r"\s+".join(map(re.escape, text.split()))

    def ending(word: str) -> str:
        return f"{escaped(word[1:-1])}{letter}*" if word.endswith("*") else escaped(word[1:])

    # Looking behind after the first letter lets the engine search for it, which is far quicker.
    whole = [
        f"{re.escape(first)}(?<!{letter}.)(?:{'|'.join(map(ending, words))})(?!{letter})"
        for first, words in groupby(sorted(map(_folded, matches.words)), key=lambda word: word[:1])
    ]
    # The first that fits is taken: code before its words, and a word before a part of it.
    pieces = sorted(map(_folded, matches.pieces), key=len, reverse=True)
    code = [escaped(piece) for piece in pieces if not piece.isalnum()]
    parts = [piece for piece in pieces if piece.isalnum()]
    either = "|".join(filter(None, [*code, *whole, *parts]))
    return re.compile(either) if either else None


@cache
def _base_letters() -> dict[int, str]:
    decomposed = (
        (code, unicodedata.normalize("NFD", chr(code)))
        for code in (*range(0xC0, 0x250), *range(0x1E00, 0x1F00))
    )
    return {code: letters[0] for code, letters in decomposed if len(letters) > 1}


def _folded(text: str) -> str:
    """Without case or accents, and of the same length: a place in it is a place in `text`."""
    if not text.isascii() and text.encode().translate(None, _NOT_ACCENT_LEADS):
        text = text.translate(_base_letters())
    return text.lower().replace("ς", "σ")
