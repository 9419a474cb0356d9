"""A search from start to finish: parse the query, find candidates, rank them, and make a page."""

import sqlite3
from collections.abc import Iterator, Sequence

from journal.query import sessions
from journal.query.filters import Filters
from journal.search import syntax
from journal.search.candidates import Finder, merge_candidates
from journal.search.filtered_sessions import load_space
from journal.search.hits import HITS_PER_RESULT, HitChooser
from journal.search.meaning_finder import MeaningFinder
from journal.search.ranking import good_matches, rank
from journal.search.results import TIER_ORDER, MatchTier, Order, Result, Results
from journal.search.text_kinds import SearchScope
from journal.search.word_finder import WordFinder
from journal.store import vectors

BY_WORDS: Sequence[Finder] = (WordFinder(),)
FINDERS: Sequence[Finder] = (*BY_WORDS, MeaningFinder())


class Search:
    """The ranked sessions for one query. Their hits are made only when they are asked for."""

    def __init__(
        self,
        db: sqlite3.Connection,
        query: str,
        filters: Filters | None = None,
        within: SearchScope | None = None,
        *,
        order: Order = Order.RELEVANCE,
        semantic: bool = True,
        is_regex: bool = False,
        finders: Sequence[Finder] = FINDERS,
    ) -> None:
        self._filters = filters = filters or Filters()
        scope = within or SearchScope()
        if scope.session_id is not None:
            scope = scope._replace(session_id=sessions.find(db, scope.session_id).id)
        self._space = space = load_space(db, filters, scope)
        if is_regex and query:
            from journal.search.regexes import RegexFinder

            self._query, finders = syntax.unparsed(query), [RegexFinder()]
        else:
            self._query, finders = syntax.parse(query), finders if semantic else BY_WORDS
        self._candidates = merge_candidates([one.find(self._query, space) for one in finders])
        self._ranking = rank(self._query, space, self._candidates)

        self._kept = self._shown = self._without_trivial()
        self._with_trivial = self._ranking.roots
        if order != Order.RELEVANCE:
            # In this order a weak match would no longer sink, so it is left out.
            self._with_trivial = good_matches(self._ranking, self._ranking.roots)
            self._shown = sorted(
                good_matches(self._ranking, self._kept),
                key=lambda root: space.roots[root].started_at,
                reverse=order == Order.DATE,
            )

    def summary(self) -> Results:
        """Return the results without any session."""
        candidates, shown = self._candidates, self._shown
        match = candidates.tiers[shown[0]] if shown else MatchTier.NONE
        return Results(
            match=match,
            total=len(shown),
            hidden_trivial=len(set(self._with_trivial).difference(self._kept)),
            corrections=dict(candidates.corrections),
            results=[],
            hidden_weak=len(self._kept) - len(shown),
            elsewhere=self._count_elsewhere(),
            warning=candidates.warning,
        )

    def results(self, offset: int, limit: int | None, max_hits: int | None) -> Iterator[Result]:
        """With `max_hits` None, a result has all its hits, in the order of the transcript."""
        page, roots = self._shown[offset:][:limit], self._space.roots
        if not page:
            return
        by_id = sessions.by_ids(self._space.db, [roots[root].id for root in page])
        chooser = HitChooser(self._candidates, self._ranking)
        for root in page:
            found = chooser.every(root) if max_hits is None else chooser.best(root, max_hits)
            session = by_id[roots[root].id]
            yield Result(
                session=session,
                match=self._candidates.tiers[root],
                hit_count=found.row_count,
                hits=found.hits,
                by_meaning=not found.has_words,
                branch=sessions.matched_branch(self._space.db, session, self._filters.branch),
            )

    def could_use_meaning(self) -> bool:
        """Did words do poorly with a description, while search by meaning is off?"""
        query = self._query
        is_weak = not self._shown or self._shown[0] not in self._ranking.certain
        is_description = query.is_plain_language and len(query.clauses) > 1
        return is_weak and is_description and not vectors.model(self._space.db)

    def _without_trivial(self) -> list[int]:
        """A trivial session that matches better than any other is what was looked for."""
        ranked, space = self._ranking.roots, self._space
        if self._filters.include_trivial or not ranked:
            return ranked

        def standing(root: int) -> tuple[bool, int]:
            return root not in self._ranking.decisive, TIER_ORDER[self._candidates.tiers[root]]

        shown, best = [root for root in ranked if space.roots[root].is_shown], standing(ranked[0])
        if shown and standing(shown[0]) <= best:
            return shown
        return [root for root in ranked if standing(root) == best or space.roots[root].is_shown]

    def _count_elsewhere(self) -> int:
        """Count the sessions that match better than any here, but that narrowing leaves out."""
        scope, tiers = self._space.scope, self._candidates.tiers
        best = min((TIER_ORDER[tiers[root]] for root in self._shown), default=len(TIER_ORDER))
        is_narrowed = scope != SearchScope() or self._filters.selects_some
        is_answered = best == 0 or (self._shown and self._query.is_sentence)
        if is_answered or not (is_narrowed and self._query.clauses):
            return 0
        filters = Filters(include_trivial=self._filters.include_trivial)
        wide = Search(self._space.db, self._query.text, filters, semantic=False)
        return sum(TIER_ORDER[wide._candidates.tiers[root]] < best for root in wide._shown)


def run(
    db: sqlite3.Connection,
    query: str,
    filters: Filters | None = None,
    within: SearchScope | None = None,
    *,
    order: Order = Order.RELEVANCE,
    semantic: bool = True,
    is_regex: bool = False,
    limit: int = 10,
    offset: int = 0,
    max_hits: int | None = HITS_PER_RESULT,
    finders: Sequence[Finder] = FINDERS,
) -> Results:
    """Return one page of results."""
    search = Search(
        db,
        query,
        filters,
        within,
        order=order,
        semantic=semantic,
        is_regex=is_regex,
        finders=finders,
    )
    return search.summary()._replace(results=list(search.results(offset, limit, max_hits)))
