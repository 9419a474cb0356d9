"""A search from start to finish: parse the query, find candidates, rank them, and make a page."""

import sqlite3
from collections.abc import Callable, Iterable, Sequence

from journal.query import sessions
from journal.query.filters import Filters
from journal.search import hits, syntax
from journal.search.candidates import Candidates, Finder, merge_candidates
from journal.search.filtered_sessions import SearchSpace, load_space
from journal.search.ranking import Ranking, rank
from journal.search.results import TIER_ORDER, MatchTier, Order, Result, Results
from journal.search.snippets import Highlighter
from journal.search.text_kinds import SearchScope
from journal.search.word_finder import WordFinder

FINDERS: Sequence[Finder] = (WordFinder(),)


def run(
    db: sqlite3.Connection,
    query: str,
    filters: Filters | None = None,
    within: SearchScope | None = None,
    *,
    order: Order = Order.RELEVANCE,
    limit: int = 10,
    offset: int = 0,
    max_hits: int | None = hits.HITS_PER_RESULT,
    finders: Sequence[Finder] = FINDERS,
) -> Results:
    filters = filters or Filters()
    space = load_space(db, filters, within or SearchScope())

    parsed = syntax.parse(query)

    candidates = merge_candidates([finder.find(parsed, space) for finder in finders])

    # A long session may have every word of a sentence by chance, so there the score alone decides.
    ranking = rank(space, candidates, by_tier=not parsed.is_sentence)

    shown = _choose_shown(space, candidates, ranking, filters.include_trivial, order)
    return Results(
        match=candidates.tiers[shown[0]] if shown else MatchTier.NONE,
        total=len(shown),
        hidden_trivial=len(ranking.roots) - len(shown),
        corrections=dict(candidates.corrections),
        results=_make_page(space, candidates, ranking, shown[offset : offset + limit], max_hits),
    )


def highlighter(db: sqlite3.Connection, query: str) -> Callable[[str], Iterable[tuple[int, int]]]:
    """Return a function that finds in any text what a search for `query` would highlight."""
    space = load_space(db, Filters(), SearchScope())
    return Highlighter(WordFinder().find(syntax.parse(query), space).evidence).spans


def _choose_shown(
    space: SearchSpace,
    candidates: Candidates,
    ranking: Ranking,
    include_trivial: bool,
    order: Order,
) -> list[int]:
    """Return the ranked roots without the trivial ones, in the order that was asked for."""
    ranked, tiers = ranking.roots, candidates.tiers
    shown = [root for root in ranked if include_trivial or space.roots[root].is_shown]
    if ranked:
        # A trivial session that matches better than any other is what was looked for.
        best = tiers[ranked[0]]
        if not shown or TIER_ORDER[tiers[shown[0]]] > TIER_ORDER[best]:
            shown = [root for root in ranked if tiers[root] == best or space.roots[root].is_shown]
    if order != Order.RELEVANCE:
        shown.sort(key=lambda root: space.roots[root].started_at, reverse=order == Order.DATE)
    return shown


def _make_page(
    space: SearchSpace,
    candidates: Candidates,
    ranking: Ranking,
    page: list[int],
    max_hits: int | None,
) -> list[Result]:
    by_id = sessions.by_ids(space.db, [space.roots[root].id for root in page])
    return [
        Result(
            session=by_id[space.roots[root].id],
            match=candidates.tiers[root],
            hit_count=found.row_count,
            hits=found.best,
        )
        for root, found in hits.for_page(space, candidates, ranking, page, max_hits).items()
    ]
