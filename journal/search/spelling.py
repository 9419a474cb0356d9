"""Other spellings of a word, or of a name or path with a slip in one of its words."""

import re
from itertools import islice, product

from journal import cjk
from journal.search.syntax import Clause
from journal.search.vocabulary import MAX_EXPANSIONS, Vocabulary

# Each spelling of a piece of code takes a look-up of its own.
_MAX_FOR_CODE = 60


def close_spellings(clause: Clause, vocabulary: Vocabulary, *, is_in_sentence: bool) -> list[str]:
    """List what may have been meant. The journal has each word, but maybe not in that order."""
    found = []
    for term in clause.terms:
        if term.is_phrase or cjk.has_cjk(term.text):
            continue
        tokens = vocabulary.tokenize(term.text)
        if len(tokens) == 1:
            # A memory has words that the journal lacks, and two edits make `passport` `password`.
            max_edits = 1 if is_in_sentence else 2
            found += vocabulary.close_spellings(tokens[0], max_edits)[:MAX_EXPANSIONS]
        elif tokens:
            found += _of_code(term.text, vocabulary)
    return list(dict.fromkeys(found))


def _of_code(text: str, vocabulary: Vocabulary) -> list[str]:
    # The words are at the odd indexes.
    pieces = re.split(r"([^\W_]+)", text)
    words = {at: pieces[at].lower() for at in range(1, len(pieces), 2)}
    unknown = [at for at, word in words.items() if not vocabulary.has(word)]
    # A slip can make another word that the journal has, so then any one word may be the wrong one.
    suspects = [unknown] if unknown else [[at] for at in words]
    found: list[str] = []
    for wrong in suspects:
        choices = [
            vocabulary.close_spellings(words[at]) if at in wrong else [piece]
            for at, piece in enumerate(pieces)
        ]
        found += map("".join, islice(product(*choices), _MAX_FOR_CODE - len(found)))
    return found
