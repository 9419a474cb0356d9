"""Scoring sessions by the rows that match.

It is BM25 with a session as the document, a matching row as an occurrence, and a field for each
voice. Sessions are ranked rather than rows, since the words of a query are often rows apart.
"""

import math
import sqlite3
from bisect import bisect_left
from collections import Counter
from typing import NamedTuple

from journal.query import filters as filtering
from journal.query.filters import Filters
from journal.search.scope import RowFinder, Rows, SearchScope, in_order
from journal.store.database import ROW_SPAN

# What each voice is worth. What people said outweighs what tools printed.
WEIGHTS = {"person": 1.0, "claude": 0.8, "other": 0.35, "title": 1.5, "opening": 0.8}
# BM25's constants: how soon repeats stop counting, and how much length is held against a session.
SATURATION, LENGTH_PENALTY = 1.2, 0.5
# Bonuses, as shares of the query's whole weight: its words in one row, and its very text.
TOGETHER, VERBATIM = 0.5, 1.0

_PERSON_KINDS = ("prompt", "answer", "command")
_OTHER_KINDS = ("command_output", "notice")
# Roughly the characters in one reply, to put their total in rows.
_REPLY_CHARS = 400


class Presence(NamedTuple):
    """Where one clause matched, by the number of each top-level session."""

    counts: dict[str, Counter[int]]  # rows in each field, copies left out
    holders: set[int]  # copies included
    weight: float  # the rarer, the more


class Ranker:
    def __init__(
        self, db: sqlite3.Connection, scope: RowFinder, filters: Filters, within: SearchScope
    ) -> None:
        self._scope = scope
        where, values = filtering.selected_roots(db, filters)
        if within.session_id:
            where = f"{where} AND s.id = (SELECT root_id FROM sessions WHERE id = ?)"
            values = [*values, within.session_id]
        self.roots: dict[int, int] = dict(
            db.execute(
                f"""SELECT own.number, s.number FROM sessions AS s
                JOIN sessions AS own ON own.root_id = s.id WHERE {where}""",
                values,
            )
        )
        self._rows = {
            number: rest
            for number, *rest in db.execute(
                f"""SELECT number, id, started_at, {filtering.IS_SHOWN}, user_messages + 1,
                    assistant_text_chars / {_REPLY_CHARS} + 1, tool_call_count + 1
                FROM sessions AS s WHERE {where}""",
                values,
            )
        }
        columns = list(zip(*self._rows.values(), strict=True))[3:] or [(1,)] * 3
        self._usual = [sum(column) / len(column) for column in columns]
        forks = filtering.forks_without_origin(db, filters)
        # The rows that count for another session.
        self.copies = {
            table: {n for n in ids if (n if table == "sessions" else n // ROW_SPAN) not in forks}
            for table, ids in scope.copies.items()
        }
        self._openings: set[int] | None = None

    def session_id(self, root: int) -> str:
        return str(self._rows[root][0])

    def started_at(self, root: int) -> str:
        return str(self._rows[root][1])

    def is_shown(self, root: int) -> bool:
        return bool(self._rows[root][2])

    def voices(self, rows: Rows) -> dict[str, set[int]]:
        """The ids of `rows` by field, a title's as if it were its session's row 0."""
        scope = self._scope

        def own(table: str) -> set[int]:
            ids, copies = rows.get(table, set()), self.copies.get(table, set())
            return ids if ids.isdisjoint(copies) else ids - copies

        messages, calls = own("messages"), own("tool_calls")
        person = scope.of_kinds(messages, _PERSON_KINDS)
        other = scope.of_kinds(messages, _OTHER_KINDS)
        return {
            "person": person | rows.get("documents", set()),
            "claude": messages - person - other,
            "other": calls | other if other else calls,
            "title": {n * ROW_SPAN for n in own("sessions") if self.roots.get(n) == n},
        }

    def presence(self, rows: Rows) -> Presence:
        # Replies and tool calls may be very many, so they are counted without being sifted.
        few = self._scope.of_kinds(rows.get("messages", set()), _PERSON_KINDS + _OTHER_KINDS)
        voices = self.voices({**rows, "messages": few, "tool_calls": set()})
        counts = {field: self._by_root(ids) for field, ids in voices.items()}
        for field, table, left_out in (("claude", "messages", few), ("other", "tool_calls", set())):
            ids = rows.get(table, set())
            left_out = left_out | (ids & self.copies.get(table, set()))
            counts[field] += self._by_root(ids) - self._by_root(left_out)
        counts["opening"] = self._by_root(voices["person"] & self._opening_prompts())
        holders = set().union(*counts.values())
        for table, copies in self.copies.items():
            scale = ROW_SPAN if table == "sessions" else 1
            holders |= self._by_root({n * scale for n in rows.get(table, set()) & copies}).keys()
        rarity = (len(self._rows) - len(holders) + 0.5) / (len(holders) + 0.5)
        return Presence(counts, holders, math.log(1.2 + rarity))

    def scores(
        self, roots: set[int], found: list[tuple[Rows, Presence]], verbatim: Rows
    ) -> dict[int, float]:
        """Only for sessions that hold a match of their own, not just a copy of one."""
        scores: dict[int, float] = {}
        for _, presence in found:
            for field, counts in presence.counts.items():
                worth = presence.weight * WEIGHTS[field]
                for root in roots & counts.keys():
                    gain = worth * self._saturated(field, root, counts[root])
                    scores[root] = scores.get(root, 0) + gain
        whole = sum(presence.weight for _, presence in found)
        if len(found) > 1:
            for root, share in self._best_rows(found).items():
                if root in scores:
                    scores[root] += TOGETHER * share
            for root in scores:
                covered = sum(presence.weight for _, presence in found if root in presence.holders)
                scores[root] *= covered / whole
        best_voice: dict[int, float] = {}
        for field, ids in self.voices(verbatim).items():
            for root in self._by_root(ids).keys() & scores.keys():
                best_voice[root] = max(best_voice.get(root, 0), WEIGHTS[field])
        for root, worth in best_voice.items():
            scores[root] += VERBATIM * whole * (worth if len(found) == 1 else 1 + worth)
        return scores

    def _saturated(self, field: str, root: int, rows: int) -> float:
        place = {"person": 0, "claude": 1, "other": 2}.get(field)
        if place is None:
            return 1.0
        length = self._rows[root][3 + place] / self._usual[place]
        damping = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * length)
        return float(rows * (SATURATION + 1) / (rows + damping))

    def _best_rows(self, found: list[tuple[Rows, Presence]]) -> dict[int, float]:
        """For each session, the most of the query's weight that one row holds with two clauses."""
        best: dict[int, float] = {}
        voiced = [(self.voices(rows), presence.weight) for rows, presence in found]
        for field in voiced[0][0]:
            seen: set[int] = set()
            shared: set[int] = set()
            for voices, _ in voiced:
                shared |= seen & voices[field]
                seen |= voices[field]
            held: dict[int, float] = dict.fromkeys(shared, 0.0)
            for voices, weight in voiced:
                for row_id in shared & voices[field]:
                    held[row_id] += weight
            for row_id, weight in held.items():
                root = self.roots.get(row_id // ROW_SPAN, -1)
                best[root] = max(best.get(root, 0), weight * WEIGHTS[field])
        return best

    def _opening_prompts(self) -> set[int]:
        if self._openings is None:
            latest_first = reversed(in_order(self._scope.messages_of("prompt")))
            self._openings = set({row_id // ROW_SPAN: row_id for row_id in latest_first}.values())
        return self._openings

    def _by_root(self, ids: set[int]) -> Counter[int]:
        counts: Counter[int] = Counter()
        ordered, start = in_order(ids), 0
        while start < len(ordered):
            number = ordered[start] // ROW_SPAN
            end = bisect_left(ordered, (number + 1) * ROW_SPAN, start)
            if root := self.roots.get(number):
                counts[root] = counts.get(root, 0) + end - start
            start = end
        return counts
