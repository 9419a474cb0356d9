"""From a word as typed to the words in the index: its forms, its near misses, what contains it."""

import sqlite3
from itertools import pairwise

from journal.store.search_index import TOKENIZER

# More than this many words for one term would be slow to look up and say little.
MAX_EXPANSIONS = 400
MIN_SPELLED_CHARS = 4
# A word this long may be two slips away from the one that was meant.
TWO_SLIPS_FROM_CHARS = 8
_LONGEST_ENDING = 8
_AFTER = "\U0010ffff"


class Lexicon:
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

    def tokens(self, text: str) -> list[str]:
        return self._cut("plain", text)

    def forms(self, word: str) -> list[str]:
        """The words in the journal that share this one's English stem."""
        if len(word) < 3 or not (word.isascii() and word.isalpha()):
            return self._words("word = ?", word)
        stem = self._cut("stems", word)[0]
        start = stem[:-1] if len(stem) > 3 or not word.startswith(stem) else stem
        kin = self._words(
            "word >= ?1 AND word < ?1 || ?2 AND length(word) <= ?3 AND word NOT GLOB '*[^a-z]*'",
            *(start, _AFTER, len(stem) + _LONGEST_ENDING),
            limit=-1,
        )
        stems = self._cut("stems", " ".join(kin))
        return [other for other, its in zip(kin, stems, strict=True) if its == stem]

    def containing(self, part: str) -> list[str]:
        return self._words("instr(word, ?1) AND word <> ?1 ORDER BY length(word)", part)

    def ending_with(self, part: str) -> list[str]:
        return self._words("substr(word, -?) = ? ORDER BY length(word)", len(part), part)

    def near(self, word: str) -> list[str]:
        """The closest spellings, if any is close."""
        if len(word) < MIN_SPELLED_CHARS or sum(map(str.isdigit, word)) > 1:
            return []
        allowed = 1 + (len(word) >= TWO_SLIPS_FROM_CHARS)
        # A slip spoils one piece of the word, so with a piece to spare, one is whole.
        cuts = [len(word) * index // (allowed + 1) for index in range(allowed + 2)]
        pieces = [word[start:end] for start, end in pairwise(cuts)]
        swaps = [word[: at - 1] + word[at] + word[at - 1] + word[at + 1 :] for at in cuts[1:-1]]
        tests = " OR ".join(["instr(word, ?)"] * (len(pieces) + len(swaps)))
        candidates = self._words(
            f"length(word) BETWEEN ? AND ? AND ({tests})",
            *(len(word) - allowed, len(word) + allowed, *pieces, *swaps),
            limit=-1,
        )
        letters = set(word)
        likely = (other for other in candidates if len(letters ^ set(other)) <= 2 * allowed)
        slips = {other: _slips(word, other) for other in likely if other != word}
        fewest = min(slips.values(), default=0)
        return [other for other in slips if slips[other] == fewest <= allowed][:MAX_EXPANSIONS]

    def _words(self, where: str, *values: object, limit: int = MAX_EXPANSIONS) -> list[str]:
        sql = f"SELECT word FROM vocabulary WHERE {where} LIMIT {limit:d}"
        return [word for (word,) in self._db.execute(sql, values)]

    def _cut(self, table: str, text: str) -> list[str]:
        scratch = self._scratch
        scratch.execute(f"INSERT INTO {table} ({table}) VALUES ('delete-all')")
        scratch.execute(f"INSERT INTO {table} VALUES (?)", [text])
        return [
            row[0] for row in scratch.execute(f"SELECT term FROM {table}_found ORDER BY offset")
        ]


def _slips(typed: str, meant: str) -> int:
    """Letters added, dropped, changed or swapped."""
    older: list[int] = []
    above = list(range(len(meant) + 1))
    for i, char in enumerate(typed, start=1):
        row = [i]
        for j, other in enumerate(meant, start=1):
            best = min(above[j] + 1, row[-1] + 1, above[j - 1] + (char != other))
            if i > 1 and j > 1 and char == meant[j - 2] and typed[i - 2] == other:
                best = min(best, older[j - 2] + 1)
            row.append(best)
        older, above = above, row
    return above[-1]
