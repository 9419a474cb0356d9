"""Cutting a query into terms. No input is an error."""

import re
from typing import NamedTuple

from journal.text import without_surrogates

MAX_CHARS = 1000
MAX_TERMS = 32
# With more plain words than this, a query is a half-remembered sentence.
MAX_REQUIRED_WORDS = 3

_TOKEN = re.compile(r'(-?)["“”]([^"“”]+)["“”](\*?)(?=\s|$)|\S+')


class Term(NamedTuple):
    text: str
    is_phrase: bool = False
    is_prefix: bool = False


class Clause(NamedTuple):
    """Any one of the terms."""

    terms: tuple[Term, ...]
    typed: str
    is_negated: bool = False

    @property
    def is_plain(self) -> bool:
        first = self.terms[0]
        return len(self.terms) == 1 and not (self.is_negated or first.is_phrase or first.is_prefix)


def parse(query: str) -> list[Clause]:
    text = without_surrogates(query[:MAX_CHARS]).replace("\0", " ")
    tokens = [clause for match in _TOKEN.finditer(text) if (clause := _clause(match))]
    clauses: list[Clause] = []
    joins = False
    for index, clause in enumerate(tokens):
        after = tokens[index + 1] if index + 1 < len(tokens) else None
        is_between = clauses and after and not (joins or after.is_negated or clauses[-1].is_negated)
        if clause.typed == "OR" and is_between:
            joins = True
        elif joins:
            before = clauses.pop()
            terms = (before.terms + clause.terms)[:MAX_TERMS]
            clauses.append(Clause(terms, f"{before.typed} OR {clause.typed}"))
            joins = False
        else:
            clauses.append(clause)
    return clauses[:MAX_TERMS]


def as_text(*clauses: Clause) -> Clause:
    """These clauses as one piece of code, dashes and all."""
    typed = " ".join(clause.typed for clause in clauses)
    return Clause((Term(typed),), typed)


def _clause(match: re.Match[str]) -> Clause | None:
    typed = match[0]
    if match[2] is not None:
        phrase = Term(" ".join(match[2].split()), is_phrase=True, is_prefix=bool(match[3]))
        return Clause((phrase,), typed, bool(match[1])) if phrase.text else None
    is_negated = typed[0] == "-" and typed[1:2].isalpha()
    text = typed[is_negated:]
    is_prefix = text[-1] == "*" and text[-2:-1].isalnum()
    return Clause((Term(text[:-1] if is_prefix else text, False, is_prefix),), typed, is_negated)
