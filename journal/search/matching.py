"""Finding the rows that hold one term, whatever sort of text it is."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from journal import cjk
from journal.search.scope import HAS_PART, LIKE, Check, RowFinder, Rows
from journal.search.syntax import Clause, Term
from journal.search.vocabulary import Lexicon

# A shorter word is inside too many identifiers by chance.
MIN_INNER_CHARS = 3
# A word in more rows than this is not also looked for inside identifiers.
COMMON_ROWS = 2000
_MAX_SPELLINGS = 3
_SENTENCE_MARKS = ",.;:?!"


class Matches(NamedTuple):
    rows: Rows
    # What to highlight: whole words, and text that may stand anywhere.
    words: frozenset[str] = frozenset()
    pieces: frozenset[str] = frozenset()

    def size(self) -> int:
        return sum(map(len, self.rows.values()))


def union(found: Iterable[Matches]) -> Matches:
    found = list(found)
    if len(found) == 1:
        return found[0]
    rows: Rows = {}
    for matches in found:
        for table, ids in matches.rows.items():
            rows[table] = rows[table] | ids if table in rows else ids
    return Matches(
        rows,
        frozenset(word for matches in found for word in matches.words),
        frozenset(piece for matches in found for piece in matches.pieces),
    )


def quoted(text: str) -> str:
    """An FTS5 string, in which nothing is syntax."""
    return '"' + text.replace('"', '""') + '"'


class Matcher:
    def __init__(self, scope: RowFinder, lexicon: Lexicon) -> None:
        self._scope = scope
        self._lexicon = lexicon

    def exactly(self, clause: Clause) -> Matches:
        return union(map(self._term, clause.terms))

    def loosely(self, clause: Clause, *, at_a_pinch: bool) -> Matches | None:
        """The words of a piece of code, without its punctuation. None if that changes nothing.

        `C++` would be any `c`, so what comes down to one word is tried only `at_a_pinch`.
        """
        found = []
        for term in clause.terms:
            tokens = [] if cjk.has_cjk(term.text) else self._lexicon.tokens(term.text)
            if _is_code(term.text) and (len(tokens) > 1 or (tokens and at_a_pinch)):
                phrase = quoted(" ".join(tokens)) + "*" * term.is_prefix
                found.append(Matches(self._scope.matching(phrase), frozenset(tokens)))
        return union(found) if found else None

    def respelled(self, clause: Clause) -> tuple[list[str], Matches]:
        """The closest spellings of a clause's words, commonest first, and where they are."""
        spellings: dict[str, Matches] = {}
        for term in clause.terms:
            tokens = self._lexicon.tokens(term.text)
            if len(tokens) == 1 and not (term.is_phrase or cjk.has_cjk(term.text)):
                spellings |= {word: self._forms(word) for word in self._lexicon.near(tokens[0])}
        found = sorted(
            (w for w in spellings if spellings[w].size()), key=lambda w: -spellings[w].size()
        )
        return found[:_MAX_SPELLINGS], union(spellings[word] for word in found[:_MAX_SPELLINGS])

    def pieces_of(self, clause: Clause) -> list[Clause]:
        """The words that a phrase, a piece of code or a run of CJK is made of."""
        words = []
        for term in clause.terms:
            for index, piece in enumerate(cjk.split(term.text)):
                words += (cjk.pairs(piece) or [piece]) if index % 2 else self._lexicon.tokens(piece)
        return [Clause((Term(word),), word) for word in dict.fromkeys(words)]

    def in_sequence(self, text: str) -> Rows:
        """The rows that have these words in this order and form."""
        if cjk.has_cjk(text):
            return self._cjk(Term(text)).rows
        return self._scope.matching(quoted(text)) if self._lexicon.tokens(text) else {}

    def _term(self, term: Term) -> Matches:
        if cjk.has_cjk(term.text):
            return self._cjk(term)
        bare = term.text.rstrip(_SENTENCE_MARKS)
        if bare.isalpha() and len(term.text) - len(bare) == 1 and not term.is_phrase:
            term = term._replace(text=bare)
        tokens = self._lexicon.tokens(term.text)
        if not tokens:
            rows = self._scope.scanning(_as_typed(term))
            return Matches(rows, pieces=frozenset([term.text]))
        if _is_code(term.text) or len(tokens) > 1:
            return self._code(term, tokens)
        word, star = tokens[0], "*" * term.is_prefix
        if term.is_prefix or term.is_phrase:
            found = Matches(self._scope.matching(quoted(word) + star), frozenset([word + star]))
        else:
            found = self._forms(word)
        return found if term.is_phrase else self._with_identifiers(found, term.text, word)

    def _forms(self, word: str) -> Matches:
        words = {word, *self._lexicon.forms(word)}
        return Matches(self._scope.matching(_any(words)), frozenset(words))

    def _with_identifiers(self, found: Matches, typed: str, word: str) -> Matches:
        if len(word) < MIN_INNER_CHARS or found.size() > COMMON_ROWS:
            return found
        holders = set(self._lexicon.containing(word)) - found.words
        if not holders:
            return found
        if re.search(r"[a-z][A-Z]|[0-9]", typed) and not typed.isdigit():
            inside = self._scope.matching(_any(holders))
        else:
            check = Check(HAS_PART, (word,))
            inside = {} if word.isdigit() else self._scope.matching(_any(holders), check)
            if not (found.size() or any(inside.values())):
                inside = self._scope.matching(_any(holders))
        return union([found, Matches(inside, pieces=frozenset([word]))])

    def _code(self, term: Term, tokens: list[str]) -> Matches:
        # SQLite's LIKE knows the cases of ASCII alone, so other text is left to the index.
        check = _as_typed(term) if _is_code(term.text) else None
        phrase = quoted(" ".join(tokens)) + "*" * term.is_prefix
        rows = self._scope.matching(phrase, check)
        if check and not any(rows.values()):
            # It may start or end in the middle of a word: `ById(user`.
            firsts = self._lexicon.ending_with(tokens[0]) if term.text[0].isalnum() else tokens[:1]
            star = "*" * (term.text[-1].isalnum() and not tokens[-1].isdigit())
            phrases = (quoted(" ".join([first, *tokens[1:]])) + star for first in firsts)
            rows = self._scope.matching(" OR ".join(phrases), check) if firsts else rows
        return Matches(rows, pieces=frozenset([term.text]))

    def _cjk(self, term: Term) -> Matches:
        pieces = cjk.split(term.text)
        runs = pieces[1::2]
        if not runs:
            return Matches({})
        words: list[str] = []
        for index, piece in enumerate(pieces):
            words += [*cjk.pairs(piece), piece[-1]] if index % 2 else self._lexicon.tokens(piece)
        # Where the query stops the text may go on, and then its last character starts a pair.
        is_open = words[-1] == runs[-1][-1]
        if is_open and len(runs[-1]) > 1:
            words, is_open = words[:-1], False
        expression = f"terms : {quoted(' '.join(words))}{'*' * (is_open or term.is_prefix)}"
        rows = self._scope.matching(expression, cjk=max(runs, key=len))
        return Matches(rows, pieces=frozenset([term.text, *runs]))


def _is_code(text: str) -> bool:
    return re.search(r"[!-/:-@\[-`{-~]", text) is not None


def _any(words: Iterable[str]) -> str:
    return " OR ".join(map(quoted, sorted(words)))


def _as_typed(term: Term) -> Check:
    """A letter outside ASCII stands for any. The words of a phrase may be spaced in any way."""

    def pattern(piece: str) -> str:
        escaped = re.sub("[%_\x01]", lambda match: f"\x01{match[0]}", piece)
        has_words = any(char.isascii() and char.isalnum() for char in piece)
        loose = ("_" if has_words and not c.isascii() and c.isalpha() else c for c in escaped)
        return f"%{''.join(loose)}%"

    return Check(
        LIKE, tuple(map(pattern, term.text.split()[:16] if term.is_phrase else [term.text]))
    )
