"""Finding the indexed words for a typed one: its forms, close spellings, and what contains it."""

import sqlite3
from itertools import pairwise

from journal.store.search_index import TOKENIZER

# More than this many words for one term would be slow to look up and say little.
MAX_EXPANSIONS = 400
# A shorter word is never taken for a misspelling.
MIN_SPELLED_CHARS = 4
# A word this long may be two edits away from the one that was meant.
TWO_EDITS_FROM_CHARS = 8
_LONGEST_ENDING = 8
_LAST_CHARACTER = "\U0010ffff"
_NO_LIMIT = -1


class Vocabulary:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        # SQLite's own tokenizers do the work, so that a query is cut up just as the text was.
        self._scratch = sqlite3.connect(":memory:")
        for name, tokenizer in (("plain", TOKENIZER), ("stems", f"porter {TOKENIZER}")):
            self._scratch.executescript(
                f"""CREATE VIRTUAL TABLE {name}
                    USING fts5(text, content='', tokenize='{tokenizer}');
                CREATE VIRTUAL TABLE {name}_found USING fts5vocab({name}, instance)"""
            )

    def close(self) -> None:
        self._scratch.close()

    def tokenize(self, text: str) -> list[str]:
        return self._tokenize_with("plain", text)

    def has(self, word: str) -> bool:
        return bool(self._select("word = ?", word))

    def forms(self, word: str) -> list[str]:
        """Return the words in the journal that share this one's English stem."""
        if len(word) < 3 or not (word.isascii() and word.isalpha()):
            return self._select("word = ?", word)
        stem = self._tokenize_with("stems", word)[0]
        # Stemming may change the last letter, as it does from `retry` to `retri`.
        start = stem[:-1] if len(stem) > 3 or not word.startswith(stem) else stem
        similar = self._select(
            "word >= ?1 AND word < ?1 || ?2 AND length(word) <= ?3 AND word NOT GLOB '*[^a-z]*'",
            *(start, _LAST_CHARACTER, len(stem) + _LONGEST_ENDING),
            limit=_NO_LIMIT,
        )
        stems = self._tokenize_with("stems", " ".join(similar))
        return [other for other, its_stem in zip(similar, stems, strict=True) if its_stem == stem]

    def containing(self, part: str) -> list[str]:
        return self._select("instr(word, ?1) AND word <> ?1 ORDER BY length(word)", part)

    def ending_with(self, part: str) -> list[str]:
        return self._select("substr(word, -?) = ? ORDER BY length(word)", len(part), part)

    def close_spellings(self, word: str, max_edits: int = 2) -> list[str]:
        """Return the words that are the fewest edits away, if any is close.

        An edit adds, drops or changes a letter, or swaps two neighbours.
        """
        if len(word) < MIN_SPELLED_CHARS or sum(map(str.isdigit, word)) > 1:
            return []
        max_edits = max_edits if len(word) >= TWO_EDITS_FROM_CHARS else 1
        others = [other for other in self._maybe_within(word, max_edits) if other != word]
        if not others:
            return []
        from rapidfuzz.distance import OSA

        edits = {other: OSA.distance(word, other) for other in others}
        fewest = min(edits.values())
        return [other for other in others if edits[other] == fewest <= max_edits][:MAX_EXPANSIONS]

    def _maybe_within(self, word: str, max_edits: int) -> list[str]:
        """Return the words that pass some quick tests for being within so many edits."""
        # An edit spoils one piece of the word, so with a piece to spare, one stays whole. Only a
        # swap across a cut spoils two.
        cuts = [len(word) * index // (max_edits + 1) for index in range(max_edits + 2)]
        pieces = [word[start:end] for start, end in pairwise(cuts)]
        swaps = [word[: at - 1] + word[at] + word[at - 1] + word[at + 1 :] for at in cuts[1:-1]]
        tests = " OR ".join("instr(word, ?)" for _ in pieces + swaps)
        found = self._select(
            f"length(word) BETWEEN ? AND ? AND ({tests})",
            *(len(word) - max_edits, len(word) + max_edits, *pieces, *swaps),
            limit=_NO_LIMIT,
        )
        # An edit brings in at most one new letter, and takes away at most one.
        letters = set(word)
        return [other for other in found if len(letters ^ set(other)) <= 2 * max_edits]

    def _select(self, where: str, *values: object, limit: int = MAX_EXPANSIONS) -> list[str]:
        sql = f"SELECT word FROM vocabulary WHERE {where} LIMIT {limit:d}"
        return [word for (word,) in self._db.execute(sql, values)]

    def _tokenize_with(self, table: str, text: str) -> list[str]:
        scratch = self._scratch
        scratch.execute(f"INSERT INTO {table} ({table}) VALUES ('delete-all')")
        scratch.execute(f"INSERT INTO {table} VALUES (?)", [text])
        terms = scratch.execute(f"SELECT term FROM {table}_found ORDER BY offset")
        return [term for (term,) in terms]
