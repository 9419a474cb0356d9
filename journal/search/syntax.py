"""Parsing a query into clauses. No input is a syntax error."""

import re
from typing import NamedTuple

from journal import cjk
from journal.text import without_surrogates

MAX_CHARS = 1000
MAX_TERMS = 32
# With more plain words than this, a query is a half-remembered sentence.
MAX_REQUIRED_WORDS = 3
# In a sentence these say nothing about which session is meant, and are the slowest to look up.
STOP_WORDS = frozenset(
    """a about an and are as at be by did do for from had has have how i in into is it me my of on
    or our that the this to was we were what when where which why with you""".split()
)
SENTENCE_MARKS = ",.;:?!"

# A word, which may have hyphens and apostrophes, among the marks of a sentence.
_PROSE = rf"\(?[^\W\d_]+(?:['’-][^\W\d_]+)*\)?[{SENTENCE_MARKS}]?"
_TOKEN = re.compile(r'(?P<minus>-?)["“”](?P<phrase>[^"“”]+)["“”](?P<star>\*?)(?=\s|$)|\S+')


class Term(NamedTuple):
    text: str
    is_phrase: bool = False
    is_prefix: bool = False


class Clause(NamedTuple):
    """One part of a query, which a row matches by having any one of its terms."""

    terms: tuple[Term, ...]
    typed: str
    is_negated: bool = False

    @property
    def is_plain(self) -> bool:
        first = self.terms[0]
        return len(self.terms) == 1 and not (self.is_negated or first.is_phrase or first.is_prefix)

    @property
    def is_quoted(self) -> bool:
        return all(term.is_phrase for term in self.terms)

    @property
    def is_prose(self) -> bool:
        """Is it made of ordinary words, and not of code, numbers, phrases or CJK?"""
        return all(
            re.fullmatch(_PROSE, term.text)
            and not (term.is_phrase or re.search("[a-z][A-Z]", term.text) or cjk.has_cjk(term.text))
            for term in self.terms
        )


class Query(NamedTuple):
    text: str  # as typed, but for what is too long or is not text
    clauses: list[Clause]

    @property
    def is_sentence(self) -> bool:
        clauses = self.clauses
        return len(clauses) > MAX_REQUIRED_WORDS and all(clause.is_plain for clause in clauses)

    @property
    def is_specific(self) -> bool:
        """Is it so long or so odd that its very text is nowhere by chance?"""
        return self.is_sentence or not all(clause.is_prose for clause in self.clauses)

    @property
    def is_plain_language(self) -> bool:
        """Is it a description? One of some length may name a piece of code or two."""
        wanted = [clause for clause in self.clauses if not clause.is_negated]
        if not (wanted and all(clause.is_plain for clause in wanted)):
            return False
        prose = sum(clause.is_prose for clause in wanted)
        return prose == len(wanted) or (
            len(wanted) > MAX_REQUIRED_WORDS and 2 * prose > len(wanted)
        )


def parse(query: str) -> Query:
    text = without_surrogates(query[:MAX_CHARS]).replace("\0", " ")
    tokens = [clause for match in _TOKEN.finditer(text) if (clause := _parse_token(match))]
    clauses: list[Clause] = []
    follows_or = False
    for index, clause in enumerate(tokens):
        after = tokens[index + 1] if index + 1 < len(tokens) else None
        can_join = clauses and after and not (after.is_negated or clauses[-1].is_negated)
        if follows_or:
            before = clauses.pop()
            terms = (before.terms + clause.terms)[:MAX_TERMS]
            clauses.append(Clause(terms, f"{before.typed} OR {clause.typed}"))
            follows_or = False
        elif clause.typed == "OR" and can_join:
            follows_or = True
        else:
            clauses.append(clause)
    return Query(text, clauses[:MAX_TERMS])


def unparsed(text: str) -> Query:
    """Return a query for a finder that has a syntax of its own."""
    return Query(without_surrogates(text), [])


def literal(text: str) -> Clause:
    """Return a clause for this text, in which nothing is syntax."""
    return Clause((Term(text),), text)


def join(*clauses: Clause) -> Clause:
    """Return these clauses as one piece of code, dashes and all."""
    return literal(" ".join(clause.typed for clause in clauses))


def _parse_token(match: re.Match[str]) -> Clause | None:
    typed = match[0]
    if match["phrase"] is not None:
        words = " ".join(match["phrase"].split())
        phrase = Term(words, is_phrase=True, is_prefix=bool(match["star"]))
        return Clause((phrase,), typed, is_negated=bool(match["minus"])) if words else None
    is_negated = typed[0] == "-" and typed[1:2].isalpha()
    text = typed[1:] if is_negated else typed
    is_prefix = text[-1] == "*" and text[-2:-1].isalnum()
    return Clause((Term(text[:-1] if is_prefix else text, is_prefix=is_prefix),), typed, is_negated)
