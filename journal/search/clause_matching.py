"""Finding the rows that match one clause of a query, be it a word, a phrase, code or CJK."""

import re
from collections.abc import Iterable

from journal import cjk
from journal.search.candidates import Evidence, merge_evidence
from journal.search.row_lookup import HAS_PART, LIKE, RowLookup, TextCheck
from journal.search.row_sets import Rows
from journal.search.syntax import Clause, Term
from journal.search.vocabulary import Vocabulary

# A shorter word is inside too many identifiers by chance.
MIN_INNER_CHARS = 3
# A word in more rows than this is not also looked for inside identifiers.
COMMON_ROWS = 2000
_MAX_SPELLINGS = 3
_MAX_CHECKED_WORDS = 16
_SENTENCE_MARKS = ",.;:?!"


class ClauseMatcher:
    def __init__(self, lookup: RowLookup, vocabulary: Vocabulary) -> None:
        self._lookup = lookup
        self._vocabulary = vocabulary

    def match_exactly(self, clause: Clause) -> Evidence:
        return merge_evidence(map(self._match_term, clause.terms))

    def match_without_punctuation(self, clause: Clause, *, allow_single_word: bool) -> Evidence:
        """Match the words of each term that is code, as a phrase.

        `C++` would be any `c`, so code that comes down to one word needs `allow_single_word`.
        """
        found = []
        for term in clause.terms:
            if cjk.has_cjk(term.text) or not _is_code(term.text):
                continue
            tokens = self._vocabulary.tokenize(term.text)
            if len(tokens) > 1 or (tokens and allow_single_word):
                rows = self._lookup.match(_phrase(tokens, is_prefix=term.is_prefix))
                found.append(Evidence(rows, words=frozenset(tokens)))
        return merge_evidence(found)

    def match_close_spellings(self, clause: Clause) -> dict[str, Evidence]:
        """Match the closest spellings of a clause's words, and return them commonest first."""
        found: dict[str, Evidence] = {}
        for term in clause.terms:
            tokens = self._vocabulary.tokenize(term.text)
            if len(tokens) == 1 and not (term.is_phrase or cjk.has_cjk(term.text)):
                for word in self._vocabulary.close_spellings(tokens[0]):
                    found[word] = self._match_forms(word)
        present = [word for word in found if found[word].row_count]
        present.sort(key=lambda word: -found[word].row_count)
        return {word: found[word] for word in present[:_MAX_SPELLINGS]}

    def rows_with_phrase(self, text: str) -> Rows:
        """Return the rows that have these words in this order and form."""
        if cjk.has_cjk(text):
            return self._match_cjk(Term(text)).rows
        return self._lookup.match(_quote(text)) if self._vocabulary.tokenize(text) else {}

    def split_words(self, clause: Clause) -> list[str]:
        """Return the distinct words of a phrase, a piece of code or a run of CJK."""
        words = []
        for term in clause.terms:
            for index, piece in enumerate(cjk.split(term.text)):
                if index % 2:
                    words += cjk.pairs(piece) or [piece]
                else:
                    words += self._vocabulary.tokenize(piece)
        return list(dict.fromkeys(words))

    def _match_term(self, term: Term) -> Evidence:
        if cjk.has_cjk(term.text):
            return self._match_cjk(term)
        # One mark after a word is the sentence's, and does not make the word code.
        bare = term.text.rstrip(_SENTENCE_MARKS)
        if bare.isalpha() and len(term.text) - len(bare) == 1 and not term.is_phrase:
            term = term._replace(text=bare)
        tokens = self._vocabulary.tokenize(term.text)
        if not tokens:
            return Evidence(self._lookup.scan(_as_typed(term)), substrings=frozenset([term.text]))
        if _is_code(term.text) or len(tokens) > 1:
            return self._match_sequence(term, tokens)
        (word,) = tokens
        if term.is_prefix or term.is_phrase:
            rows = self._lookup.match(_phrase(tokens, is_prefix=term.is_prefix))
            found = Evidence(rows, words=frozenset([f"{word}*" if term.is_prefix else word]))
        else:
            found = self._match_forms(word)
        return found if term.is_phrase else self._add_identifiers(found, term.text, word)

    def _match_forms(self, word: str) -> Evidence:
        words = {word, *self._vocabulary.forms(word)}
        return Evidence(self._lookup.match(_any_of(words)), words=frozenset(words))

    def _add_identifiers(self, found: Evidence, typed: str, word: str) -> Evidence:
        """Add the rows in which the word is a part of a longer identifier."""
        if len(word) < MIN_INNER_CHARS or found.row_count > COMMON_ROWS:
            return found
        identifiers = set(self._vocabulary.containing(word)) - found.words
        if not identifiers:
            return found
        expression = _any_of(identifiers)
        if re.search(r"[a-z][A-Z]|[0-9]", typed) and not typed.isdigit():
            # What is typed like an identifier is not inside another by chance.
            rows = self._lookup.match(expression)
        else:
            is_part = TextCheck(HAS_PART, (word,))
            rows = {} if word.isdigit() else self._lookup.match(expression, is_part)
            if not (found.row_count or any(rows.values())):
                rows = self._lookup.match(expression)
        return merge_evidence([found, Evidence(rows, substrings=frozenset([word]))])

    def _match_sequence(self, term: Term, tokens: list[str]) -> Evidence:
        """Match a phrase or a piece of code. Code must have its punctuation too."""
        # SQLite's LIKE knows the cases of ASCII alone, so other text is left to the index.
        check = _as_typed(term) if _is_code(term.text) else None
        rows = self._lookup.match(_phrase(tokens, is_prefix=term.is_prefix), check)
        if check and not any(rows.values()):
            # It may start or end in the middle of a word: `ById(user`.
            first, *rest = tokens
            starts = self._vocabulary.ending_with(first) if term.text[0].isalnum() else [first]
            may_go_on = term.text[-1].isalnum() and not tokens[-1].isdigit()
            if starts:
                phrases = (_phrase([start, *rest], is_prefix=may_go_on) for start in starts)
                rows = self._lookup.match(" OR ".join(phrases), check)
        return Evidence(rows, substrings=frozenset([term.text]))

    def _match_cjk(self, term: Term) -> Evidence:
        pieces = cjk.split(term.text)
        runs = pieces[1::2]
        if not runs:
            return Evidence({})
        words: list[str] = []
        for index, piece in enumerate(pieces):
            if index % 2:
                words += [*cjk.pairs(piece), piece[-1]]
            else:
                words += self._vocabulary.tokenize(piece)
        # Where the query stops the text may go on, and then its last character starts a pair.
        may_go_on = words[-1] == runs[-1][-1]
        if may_go_on and len(runs[-1]) > 1:
            words, may_go_on = words[:-1], False
        phrase = _phrase(words, is_prefix=may_go_on or term.is_prefix)
        rows = self._lookup.match(f"terms : {phrase}", cjk_run=max(runs, key=len))
        return Evidence(rows, substrings=frozenset([term.text, *runs]))


def _is_code(text: str) -> bool:
    """Does the text have any ASCII punctuation?"""
    return re.search(r"[!-/:-@\[-`{-~]", text) is not None


def _quote(text: str) -> str:
    """Return an FTS5 string, in which nothing is syntax."""
    return '"' + text.replace('"', '""') + '"'


def _phrase(words: list[str], *, is_prefix: bool) -> str:
    phrase = _quote(" ".join(words))
    return f"{phrase}*" if is_prefix else phrase


def _any_of(words: Iterable[str]) -> str:
    return " OR ".join(map(_quote, sorted(words)))


def _as_typed(term: Term) -> TextCheck:
    """Return a check that a row has the term's own text.

    A letter outside ASCII stands for any letter. The words of a phrase may be spaced in any way.
    """

    def pattern(piece: str) -> str:
        escaped = re.sub("[%_\x01]", lambda match: f"\x01{match[0]}", piece)
        has_words = any(char.isascii() and char.isalnum() for char in piece)
        loose = ("_" if has_words and not c.isascii() and c.isalpha() else c for c in escaped)
        return f"%{''.join(loose)}%"

    pieces = term.text.split()[:_MAX_CHECKED_WORDS] if term.is_phrase else [term.text]
    return TextCheck(LIKE, tuple(map(pattern, pieces)))
