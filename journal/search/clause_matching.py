"""Finding the rows that match one clause of a query, be it a word, a phrase, code or CJK."""

import re
from collections.abc import Iterable

from journal import cjk
from journal.search.candidates import NO_EVIDENCE, Evidence, merge_evidence
from journal.search.row_lookup import HAS_PART, HAS_SPACED, LIKE, RowLookup, TextCheck
from journal.search.row_sets import IndexedTable, Rows
from journal.search.syntax import SENTENCE_MARKS, Clause, Term
from journal.search.targets import Extent, Target, fold
from journal.search.vocabulary import Vocabulary

# A shorter word is inside too many identifiers by chance.
MIN_INNER_CHARS = 3
# A word in more rows than this is not also looked for inside identifiers.
COMMON_ROWS = 2000
# git prints no fewer characters of a hash than this.
_SHORT_HASH = 7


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
            if term.is_phrase or cjk.has_cjk(term.text) or not _is_code(term.text):
                continue
            tokens = self._vocabulary.tokenize(term.text)
            if len(tokens) > 1 or (tokens and allow_single_word):
                found.append(self._match_words(tokens, is_prefix=term.is_prefix))
        return merge_evidence(found)

    def match_spelling(self, text: str) -> Evidence:
        """Match one of the `close_spellings` of a clause."""
        return self._match_term(Term(text)) if _is_code(text) else self._match_forms(text)

    def match_verbatim(self, text: str, *, has_code: bool) -> Evidence:
        """Match these words in this order and form, and code with its punctuation too."""
        if cjk.has_cjk(text):
            return self._match_cjk(Term(text))
        tokens = self._vocabulary.tokenize(text)
        if not tokens:
            return NO_EVIDENCE
        if has_code:
            return self._match_sequence(Term(text, is_phrase=True), tokens)
        return self._match_words(tokens, is_prefix=False)

    def commits_named(self, clause: Clause) -> Rows:
        """Return the commits whose hashes the clause gives, at whatever length."""
        hashes = filter(None, (as_hash(term.text) for term in clause.terms))
        ids = {row_id for sha in hashes for row_id in self._lookup.commits(sha)}
        return {IndexedTable.TOPICS: ids} if ids else {}

    def split_words(self, clause: Clause) -> list[str]:
        """Return the distinct words of a run of CJK, and the Latin ones among them."""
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
        bare = term.text.rstrip(SENTENCE_MARKS)
        if bare.isalpha() and len(term.text) - len(bare) == 1 and not term.is_phrase:
            term = term._replace(text=bare)
        if sha := as_hash(term.text):
            return self._match_hash(sha, term)
        tokens = self._vocabulary.tokenize(term.text)
        if not tokens:
            return _evidence(self._lookup.scan(_as_typed(term)), Extent.ANYWHERE, term.text)
        if _is_code(term.text):
            return self._match_sequence(term, tokens)
        if len(tokens) > 1:
            return self._match_words(tokens, is_prefix=term.is_prefix)
        return self._match_word(term, tokens[0])

    def _match_word(self, term: Term, word: str) -> Evidence:
        if term.is_prefix or term.is_phrase:
            found = self._match_words([word], is_prefix=term.is_prefix)
        else:
            found = self._match_forms(word)
        return found if term.is_phrase else self._add_identifiers(found, term.text, word)

    def _match_words(self, tokens: list[str], *, is_prefix: bool) -> Evidence:
        rows = self._lookup.match(_phrase(tokens, is_prefix=is_prefix))
        return _evidence(
            rows, Extent.PHRASE_PREFIX if is_prefix else Extent.PHRASE, " ".join(tokens)
        )

    def _match_forms(self, word: str) -> Evidence:
        words = {word, *self._vocabulary.forms(word)}
        return _evidence(self._lookup.match(any_of(words)), Extent.WHOLE, *words)

    def _match_hash(self, sha: str, term: Term) -> Evidence:
        """Match a commit's hash also where it was printed shorter, or longer."""
        found = self._match_word(term._replace(text=sha), sha)
        # A plain number starts a longer one by chance, unless it is a commit that was made.
        is_number = sha.isdigit() and not self._lookup.commits(sha)
        if term.is_phrase or is_number:
            return found
        starts = [sha[:length] for length in range(_SHORT_HASH, len(sha))]
        shorter = _evidence(self._lookup.match(any_of(starts or [sha])), Extent.WHOLE, *starts)
        return merge_evidence([found, shorter, self._match_words([sha], is_prefix=True)])

    def _add_identifiers(self, found: Evidence, typed: str, word: str) -> Evidence:
        """Add the rows in which the word is a part of a longer identifier."""
        if len(word) < MIN_INNER_CHARS or found.row_count > COMMON_ROWS:
            return found
        identifiers = set(self._vocabulary.containing(word)) - {
            target.text for target in found.targets
        }
        if not identifiers:
            return found
        expression = any_of(identifiers)
        # What is typed like an identifier is not inside another by chance.
        if not re.search(r"[a-z][A-Z]|[0-9]", typed) or typed.isdigit():
            is_part = TextCheck(HAS_PART, word)
            rows = {} if word.isdigit() else self._lookup.match(expression, is_part)
            if any(rows.values()):
                return merge_evidence([found, _evidence(rows, Extent.PART, word)])
            if found.row_count:
                return found
        inside = _evidence(self._lookup.match(expression), Extent.ANYWHERE, word)
        return merge_evidence([found, inside])

    def _match_sequence(self, term: Term, tokens: list[str]) -> Evidence:
        """Match a piece of code, which must have its punctuation too."""
        check = _as_typed(term)
        rows = self._lookup.match(_phrase(tokens, is_prefix=term.is_prefix), check)
        if any(rows.values()):
            return _evidence(rows, Extent.PREFIX if term.is_prefix else Extent.WHOLE, term.text)
        # It may start or end in the middle of a word: `ById(user`.
        first, *rest = tokens
        starts = self._vocabulary.ending_with(first) if term.text[0].isalnum() else [first]
        may_go_on = term.text[-1].isalnum() and not tokens[-1].isdigit()
        if starts and not term.is_phrase:
            phrases = (_phrase([start, *rest], is_prefix=may_go_on) for start in starts)
            rows = self._lookup.match(" OR ".join(phrases), check)
        return _evidence(rows, Extent.ANYWHERE, term.text)

    def _match_cjk(self, term: Term) -> Evidence:
        pieces = cjk.split(term.text)
        runs = pieces[1::2]
        if not runs:
            return NO_EVIDENCE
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
        return _evidence(rows, Extent.ANYWHERE, term.text, *runs)


def _evidence(rows: Rows, extent: Extent, *texts: str) -> Evidence:
    return Evidence(rows, frozenset(Target(text, extent) for text in texts))


def as_hash(text: str) -> str | None:
    """Return the commit's hash that a term may be."""
    found = re.fullmatch(rf"([0-9a-f]{{{_SHORT_HASH},64}})[{SENTENCE_MARKS}]?", text.lower())
    # Some words, such as `defaced`, are hexadecimal too.
    return found[1] if found and not found[1].isalpha() else None


def _is_code(text: str) -> bool:
    """Does the text have any ASCII punctuation?"""
    return re.search(r"[!-/:-@\[-`{-~]", text) is not None


def _quote(text: str) -> str:
    """Return an FTS5 string, in which nothing is syntax."""
    return '"' + text.replace('"', '""') + '"'


def _phrase(words: list[str], *, is_prefix: bool) -> str:
    phrase = _quote(" ".join(words))
    return f"{phrase}*" if is_prefix else phrase


def any_of(words: Iterable[str]) -> str:
    return " OR ".join(map(_quote, sorted(words)))


def _as_typed(term: Term) -> TextCheck:
    """Return a check that a row has the term's own text. Its words may be spaced in any way."""
    if " " in term.text:
        return TextCheck(HAS_SPACED, fold(term.text))
    escaped = re.sub("[%_\x01]", lambda match: f"\x01{match[0]}", term.text)
    # SQLite's LIKE knows the cases of ASCII alone, so other letters are left to the index.
    has_words = any(char.isascii() and char.isalnum() for char in term.text)
    loose = ("_" if has_words and not c.isascii() and c.isalpha() else c for c in escaped)
    return TextCheck(LIKE, f"%{''.join(loose)}%")
