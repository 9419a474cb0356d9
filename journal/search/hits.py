"""Choosing the rows that show best why a family was found."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from journal.model.kinds import MessageKind
from journal.search import field_weights
from journal.search.candidates import Candidates, Evidence
from journal.search.field_weights import SearchField
from journal.search.ranking import Ranking
from journal.search.results import Hit
from journal.search.row_sets import IndexedTable, Row, Rows
from journal.search.snippets import Highlighter, Sought
from journal.store import row_ids

HITS_PER_RESULT = 3
# What a row with all of the query is worth as a hit: said before thought, and thought before code.
_WORTH = {
    SearchField.HEADING: 1.0,
    SearchField.REQUEST: 1.0,
    SearchField.CONCLUSION: 0.9,
    SearchField.COMMENTARY: 0.8,
    SearchField.MACHINE: 0.25,
}
_TOPIC_WORTH, _THINKING_WORTH = 0.7, 0.35
# A row loses this much for each better one in its turn, so that hits show different places.
_SAME_TURN = 0.3
# A row that is worth less than this share of the best is noise.
_MIN_SHARE = 0.1
# Snippets that share this many of their words say the same.
_REPEAT_SHARE = 0.75
# A passage this close in meaning is as good as a row with all the words.
_FULL_CLOSENESS = 0.7
# One that is further off than this does not explain a match.
MIN_CLOSENESS = 0.3
# Code without its punctuation counts for this much of the code itself.
_INEXACT_SHARE = 0.5
# Some rows turn out to repeat others, so this many are considered for each hit.
_ROWS_PER_HIT = 5


class FamilyHits(NamedTuple):
    row_count: int
    hits: list[Hit]
    has_words: bool


class HitChooser:
    def __init__(self, candidates: Candidates, ranking: Ranking) -> None:
        self._space = ranking.space
        self._candidates = candidates
        self._decisive = ranking.decisive
        total = sum(ranking.weights)
        # Each piece of evidence, with its share of the query.
        self._parts: list[tuple[Evidence, float]] = []
        for evidence, weight in zip(candidates.evidence, ranking.weights, strict=True):
            share = weight / total
            if evidence.literal:
                self._parts.append((evidence.literal, share * (1 - _INEXACT_SHARE)))
                share *= _INEXACT_SHARE
            self._parts.append((evidence, share))
        self._highlighter = Highlighter(
            Sought(evidence.targets, share)
            for evidence, share in [*self._parts, (candidates.verbatim, 1.0)]
        )

    def best(self, root: int, count: int) -> FamilyHits:
        """Return up to `count` hits in different places, best first."""
        shares = self._shares(root)
        passage = self._passage(root, is_needed=not shares)
        worth = self._worth(root, shares, passage)
        hits: list[Hit] = []
        for row in self._choose(root, worth, count * _ROWS_PER_HIT):
            # The title is on show anyway, so it is a hit only where nothing else is.
            if len(hits) < count and (row[0] != IndexedTable.SESSIONS or not hits):
                hit = self._hit(row, by_meaning=row not in shares)
                hits += [] if any(_repeats(hit, other) for other in hits) else [hit]
        return FamilyHits(len(worth), _said_before_thought(hits), bool(shares))

    def every(self, root: int) -> FamilyHits:
        """Return a hit for each row, in the order of the transcripts."""
        shares = self._shares(root)
        rows = {*shares, *filter(None, [self._passage(root, is_needed=not shares)])}
        hits = [self._hit(row, by_meaning=row not in shares) for row in sorted(rows, key=_place)]
        return FamilyHits(len(rows), hits, bool(shares))

    def _hit(self, row: Row, *, by_meaning: bool) -> Hit:
        return self._highlighter.hit(self._space, *row)._replace(by_meaning=by_meaning)

    def _rows(self, root: int, rows: Rows) -> list[Row]:
        space = self._space
        return [
            (table, row_id)
            for _, (table, row_id) in space.of_families(rows, [root])
            if row_id not in space.copies.get(table, ())
        ]

    def _shares(self, root: int) -> dict[Row, float]:
        """Return how much of the query each of a family's rows has."""
        shares: dict[Row, float] = defaultdict(float)
        for evidence, share in self._parts:
            for row in self._rows(root, evidence.rows):
                shares[row] += share
        return dict(shares)

    def _passage(self, root: int, *, is_needed: bool) -> Row | None:
        closeness = self._candidates.closeness.get(root)
        if closeness and (is_needed or closeness.of_passage >= MIN_CLOSENESS):
            return closeness.passage
        return None

    def _worth(self, root: int, shares: dict[Row, float], passage: Row | None) -> dict[Row, float]:
        by_table: Rows = defaultdict(set)
        for table, row_id in shares:
            by_table[table].add(row_id)
        kinds = {
            (table, row_id): _TOPIC_WORTH if table == IndexedTable.TOPICS else _WORTH[field]
            for field, rows in field_weights.split(self._space, by_table).items()
            for table, ids in rows.items()
            for row_id in ids
        }
        lookup = self._space.lookup
        for row_id in lookup.of_kinds(by_table[IndexedTable.MESSAGES], [MessageKind.THINKING]):
            kinds[IndexedTable.MESSAGES, row_id] = _THINKING_WORTH
        verbatim = set(self._rows(root, self._candidates.verbatim.rows))
        worth = {
            row: (share * (1.25 if row in verbatim else 1)) ** 2 * kinds[row]
            for row, share in shares.items()
        }
        if passage:
            share = min(self._candidates.closeness[root].of_passage / _FULL_CLOSENESS, 1)
            worth[passage] = max(worth.get(passage, 0), share**2)
        return worth

    def _choose(self, root: int, worth: dict[Row, float], count: int) -> Iterator[Row]:
        """Yield rows best first. One gains by having words that those before it lack."""
        commits = set(self._rows(root, self._candidates.commits))
        verbatim = (
            self._rows(root, self._candidates.verbatim.rows) if root in self._decisive else []
        )
        first = commits.union(verbatim)
        titles = [row for row in worth if row[0] == IndexedTable.SESSIONS]
        rows = sorted(worth.keys() - titles, key=lambda row: (-worth[row], _place(row)))
        least = _MIN_SHARE * worth[rows[0]] if rows else 0
        in_turn: Counter[int] = Counter()
        spread = {}
        for row in rows:
            turn = self._space.lookup.turn_of(row)
            spread[row] = worth[row] * _SAME_TURN ** min(in_turn[turn], count)
            in_turn[turn] += 1
        rows.sort(key=lambda row: (row not in commits, row not in first, -spread[row]))

        unseen = list(self._parts)
        rows = rows[:count]
        while rows:
            gains = {row: _share_of(row, unseen) for row in rows}
            row = min(
                rows,
                key=lambda row: (
                    row not in commits,
                    row not in first,
                    -spread[row] * (1 + gains[row]),
                ),
            )
            rows.remove(row)
            if row in first or worth[row] >= least or gains[row] >= _INEXACT_SHARE:
                unseen = [part for part in unseen if not _share_of(row, [part])]
                yield row
        yield from titles


def _share_of(row: Row, parts: list[tuple[Evidence, float]]) -> float:
    table, row_id = row
    return sum(share for evidence, share in parts if row_id in evidence.rows.get(table, ()))


def _place(row: Row) -> tuple[int, bool, int]:
    """Order rows by session, with its title, topics and documents before its entries."""
    table, row_id = row
    number = row_id if table == IndexedTable.SESSIONS else row_ids.session_number(row_id)
    return number, table in (IndexedTable.MESSAGES, IndexedTable.TOOL_CALLS), row_id


def _repeats(one: Hit, other: Hit) -> bool:
    if one.anchor and (one.session_id, one.anchor) == (other.session_id, other.anchor):
        return True
    words, others = set(one.snippet.lower().split()), set(other.snippet.lower().split())
    return len(words & others) >= _REPEAT_SHARE * len(words | others)


def _said_before_thought(hits: list[Hit]) -> list[Hit]:
    """Of the hits that are messages, put thinking last. Other hits keep their places."""
    spoken = (MessageKind.PROMPT, MessageKind.ANSWER, MessageKind.REPLY, MessageKind.RECAP)
    movable = [hit for hit in hits if hit.kind in (*spoken, MessageKind.THINKING)]
    in_order = iter(sorted(movable, key=lambda hit: hit.kind == MessageKind.THINKING))
    return [next(in_order) if hit in movable else hit for hit in hits]
