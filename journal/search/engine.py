"""A search from start to finish: all of the query, else close spellings, else some of it."""

import sqlite3
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import closing
from itertools import islice

from journal import cjk, secrets
from journal.query import sessions
from journal.query.filters import Filters
from journal.search import syntax
from journal.search.matching import Matcher, Matches, union
from journal.search.ranking import WEIGHTS, Presence, Ranker
from journal.search.results import Hit, Result, Results
from journal.search.scope import RowFinder, Rows, SearchScope, in_order
from journal.search.snippets import Highlighter
from journal.search.syntax import Clause, Term
from journal.search.vocabulary import Lexicon
from journal.store.database import ROW_SPAN

HITS_PER_RESULT = 3
# In a sentence these say nothing about which session is meant, and are the slowest to look up.
STOP_WORDS = frozenset(
    """a about an and are as at be by did do for from had has have how i in into is it me my of on
    or our that the this to was we were what when where which why with you""".split()
)
_TIERS = ("exact", "close", "partial")
_ROWS_FOR_SECRECY = 20


class _Found:
    """One clause and where it matched. `as_typed` are the sessions that hold it just so."""

    def __init__(self, clause: Clause, matches: Matches, presence: Presence) -> None:
        self.clause = clause
        self.matches = matches
        self.presence = presence
        self.as_typed = presence.holders


def run(
    db: sqlite3.Connection,
    query: str,
    filters: Filters | None = None,
    within: SearchScope | None = None,
    *,
    by_date: bool = False,
    limit: int = 10,
    offset: int = 0,
) -> Results:
    filters, within = filters or Filters(), within or SearchScope()
    scope = RowFinder(db, within)
    ranker = Ranker(db, scope, filters, within)
    with closing(Lexicon(db)) as lexicon:
        search = _Search(db, scope, ranker, Matcher(scope, lexicon))
        ranked = search.rank(query, anything=within.is_narrowed)
    shown = [root for root in ranked if filters.include_trivial or ranker.is_shown(root)]
    # A trivial session that matches better than any other is what was looked for.
    if ranked and (not shown or search.tiers[shown[0]] > search.tiers[ranked[0]]):
        best = search.tiers[ranked[0]]
        shown = [root for root in ranked if search.tiers[root] == best or ranker.is_shown(root)]
    if by_date:
        shown.sort(key=ranker.started_at, reverse=True)
    page = shown[offset : offset + limit]
    found = sessions.by_ids(db, [ranker.session_id(root) for root in page])
    results = [
        Result(found[ranker.session_id(root)], _TIERS[search.tiers[root]], *hits)
        for root, hits in zip(page, search.hits(page), strict=True)
    ]
    match = _TIERS[search.tiers[shown[0]]] if shown else "none"
    return Results(match, len(shown), len(ranked) - len(shown), search.corrections, results)


def highlighter(db: sqlite3.Connection, query: str) -> Callable[[str], Iterable[tuple[int, int]]]:
    """Finds in any text what a search for `query` marks in its snippets."""
    scope = RowFinder(db, SearchScope())
    with closing(Lexicon(db)) as lexicon:
        search = _Search(
            db, scope, Ranker(db, scope, Filters(), SearchScope()), Matcher(scope, lexicon)
        )
        search.rank(query, anything=False)
    return search.highlighter().spans


class _Search:
    def __init__(
        self, db: sqlite3.Connection, scope: RowFinder, ranker: Ranker, matcher: Matcher
    ) -> None:
        self._db = db
        self._scope = scope
        self._ranker = ranker
        self._matcher = matcher
        self._found: list[_Found] = []
        self._verbatim: Rows = {}
        self._left_out: set[int] = set()
        self.tiers: dict[int, int] = {}
        self.corrections: dict[str, list[str]] = {}

    def rank(self, query: str, anything: bool) -> list[int]:
        """Sessions by number, best first. `anything` lets an empty query match every row."""
        typed = syntax.parse(query)
        is_sentence = len(typed) > syntax.MAX_REQUIRED_WORDS and all(c.is_plain for c in typed)
        clauses = self._without_negations(typed)
        if is_sentence:
            clauses = [c for c in clauses if c.typed.lower() not in STOP_WORDS] or clauses
        self._found = [self._look_up(clause) for clause in dict.fromkeys(clauses)]
        if not typed and anything:
            everything = Matches(self._scope.everything())
            self._found = [
                _Found(Clause((), ""), everything, self._ranker.presence(everything.rows))
            ]
        if not self._found:
            return []
        if all(clause.is_plain for clause in typed) and typed:
            self._verbatim = self._verbatim_rows(query)
        for found in self._found:
            self._widen(found)
        whole = self._held_by_all()
        roots = set(whole)
        if is_sentence or not whole:
            if not whole:
                self._break_up()
            roots = set().union(*(found.presence.holders for found in self._found)) - self._left_out
        for root in roots:
            is_exact = root in whole and all(root in found.as_typed for found in self._found)
            self.tiers[root] = 0 if is_exact else 1 if root in whole else 2
        scores = self._scores(roots)
        latest_first = sorted(scores, key=self._ranker.session_id)
        latest_first.sort(key=self._ranker.started_at, reverse=True)
        return sorted(latest_first, key=lambda r: (0 if is_sentence else self.tiers[r], -scores[r]))

    def hits(self, roots: list[int]) -> list[tuple[int, list[Hit]]]:
        """For each session, how many of its rows matched, and the best of them."""
        held: dict[int, dict[tuple[str, int], float]] = {root: defaultdict(float) for root in roots}
        members = {number: root for number, root in self._ranker.roots.items() if root in held}
        weighed = [(found.matches.rows, found.presence.weight) for found in self._found]
        whole = sum(weight for _, weight in weighed)
        for rows, weight in [*weighed, (self._verbatim, whole / 4)]:
            for table, ids in rows.items():
                if table == "sessions":
                    own = {number: number for number in ids & held.keys()}
                else:
                    ordered, own = in_order(ids), {}
                    for number, root in members.items():
                        start, end = (
                            bisect_left(ordered, n * ROW_SPAN) for n in (number, number + 1)
                        )
                        own |= dict.fromkeys(ordered[start:end], root)
                for row_id in own.keys() - self._ranker.copies.get(table, ()):
                    held[own[row_id]][table, row_id] += weight
        highlighter = self.highlighter()
        return [(len(held[root]), self._best_hits(held[root], highlighter)) for root in roots]

    def highlighter(self) -> Highlighter:
        return Highlighter([found.matches for found in self._found])

    def _best_hits(self, held: dict[tuple[str, int], float], highlighter: Highlighter) -> list[Hit]:
        rows: Rows = {}
        for table, row_id in held:
            rows.setdefault(table, set()).add(row_id)
        voices = self._ranker.voices(rows)

        def worth(row: tuple[str, int]) -> tuple[float, int]:
            # The title is on show anyway, so it is a hit only where nothing else is.
            fields = (WEIGHTS[field] for field, ids in voices.items() if row[1] in ids)
            voice = (
                0
                if row[0] == "sessions"
                else WEIGHTS["other"]
                if row[0] == "tool_calls"
                else next(fields)
            )
            return -(held[row] ** 2) * voice, row[1]

        hits: dict[str, Hit] = {}
        for table, row_id in sorted(held, key=worth)[: HITS_PER_RESULT * 3]:
            if len(hits) < HITS_PER_RESULT and not (table == "sessions" and hits):
                hit = highlighter.hit(self._db, table, row_id, self._scope.tool_columns)
                hits.setdefault(hit.snippet, hit)
        return list(hits.values())

    def _look_up(self, clause: Clause) -> _Found:
        matches = self._matcher.exactly(clause)
        return _Found(clause, matches, self._ranker.presence(matches.rows))

    def _without_negations(self, typed: list[Clause]) -> list[Clause]:
        """`-word` leaves sessions out, unless it occurs beside its neighbour: `rm -rf`."""
        if not any(clause.is_negated for clause in typed):
            return typed
        whole = syntax.as_text(*typed)
        if all(clause.is_negated for clause in typed) or self._occurs(whole):
            return [whole]
        clauses: list[Clause] = []
        for before, clause in zip([None, *typed], typed, strict=False):
            if not clause.is_negated:
                clauses.append(clause)
            elif (
                before and clauses[-1:] == [before] and self._occurs(syntax.as_text(before, clause))
            ):
                clauses[-1] = syntax.as_text(before, clause)
            else:
                self._left_out |= self._look_up(clause).presence.holders
        return clauses

    def _occurs(self, text: Clause) -> bool:
        return bool(self._look_up(text).presence.holders)

    def _verbatim_rows(self, query: str) -> Rows:
        first = self._found[0]
        if len(self._found) == 1 and len(first.matches.words) + len(first.matches.pieces) == 1:
            return {}
        return self._matcher.in_sequence(syntax.as_text(*syntax.parse(query)).typed)

    def _widen(self, found: _Found) -> None:
        """Add what is close: code without its punctuation, or failing all, other spellings."""
        is_missing = not found.as_typed
        wider = self._matcher.loosely(found.clause, at_a_pinch=is_missing)
        if is_missing and not (wider and wider.size()):
            spellings, wider = self._matcher.respelled(found.clause)
            if spellings:
                shown = (word if self._may_show(word) else secrets.MASK for word in spellings)
                self.corrections[found.clause.typed] = list(dict.fromkeys(shown))
        if wider and wider.size():
            if len(self._found) == 1:
                self._verbatim = found.matches.rows
            found.matches = union([found.matches, wider])
            found.presence = self._ranker.presence(found.matches.rows)

    def _may_show(self, word: str) -> bool:
        """A word that snippets mask wherever it is found is a secret, or a piece of one."""
        matches = self._matcher.exactly(Clause((Term(word),), word))
        highlighter, columns = Highlighter([matches]), self._scope.tool_columns
        rows = ((table, row_id) for table, ids in matches.rows.items() for row_id in ids)
        hits = (highlighter.hit(self._db, *row, columns) for row in islice(rows, _ROWS_FOR_SECRECY))
        return any(hit.highlights or secrets.MASK not in hit.snippet for hit in hits)

    def _held_by_all(self) -> set[int]:
        return set.intersection(*(found.presence.holders for found in self._found)) - self._left_out

    def _break_up(self) -> None:
        """Nothing holds all of the query, so a phrase that is nowhere counts by its words."""
        pieces: list[_Found] = []
        for found in self._found:
            parts = [] if found.presence.holders else self._matcher.pieces_of(found.clause)
            is_prose = any(t.is_phrase or cjk.has_cjk(t.text) for t in found.clause.terms)
            parts = [part for part in parts if is_prose and part.typed not in STOP_WORDS]
            pieces += [found, *map(self._look_up, parts[: syntax.MAX_TERMS])]
        telling = [found for found in pieces if found.clause.typed.lower() not in STOP_WORDS]
        self._found = telling or pieces

    def _scores(self, roots: set[int]) -> dict[int, float]:
        def score() -> dict[int, float]:
            found = [(one.matches.rows, one.presence) for one in self._found]
            return self._ranker.scores(roots, found, self._verbatim)

        if (scores := score()) or not roots:
            return scores
        # Every owner was left out, so the copies are all there is to show.
        self._ranker.copies.clear()
        for found in self._found:
            found.presence = self._ranker.presence(found.matches.rows)
        return score()
