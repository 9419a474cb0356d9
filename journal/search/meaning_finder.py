"""Finding candidates by what a query means, where `journal semantic enable` has been run."""

import heapq
from collections.abc import Iterator
from contextlib import closing

from journal.errors import ModelError
from journal.search.candidates import Candidates, Closeness
from journal.search.filtered_sessions import SearchSpace
from journal.search.hits import MIN_CLOSENESS
from journal.search.results import MatchTier
from journal.search.row_sets import IndexedTable
from journal.search.syntax import STOP_WORDS, Query
from journal.search.vocabulary import Vocabulary
from journal.store import vectors
from journal.store.vectors import EmbeddedPassage, Model

# Something is always closest, so only this many sessions are offered for their meaning alone.
MAX_OFFERED = 20
# A few passages always wait for the next ingest. More than this share is worth a warning.
_MAX_WAITING_SHARE = 0.1

_NOTHING = Candidates(tiers={})


class MeaningFinder:
    def find(self, query: Query, space: SearchSpace) -> Candidates:
        has_passages = not (space.scope.tool or space.scope.errors)
        if not (query.is_plain_language and has_passages and (model := vectors.model(space.db))):
            return _NOTHING
        try:
            return _find(query, space, model)
        except ModelError as error:
            return _NOTHING._replace(warning=f"Searched by words alone. {error}")


def _find(query: Query, space: SearchSpace, model: Model) -> Candidates:
    text = " ".join(clause.typed for clause in query.clauses if not clause.is_negated)
    with closing(Vocabulary(space.db)) as vocabulary:
        words = [word for word in vocabulary.tokenize(text) if word not in STOP_WORDS]
        unknown = [word for word in words if not vocabulary.forms(word)]
        # One word is best answered by the sessions that have it.
        if len(text.split()) == 1 and (not unknown or vocabulary.containing(unknown[0])):
            return _NOTHING

    from journal.semantic import encoder, similarity

    loaded = encoder.load(model)
    # Nonsense has a vector too, and is as close to some passage as a vague memory is.
    if 2 * sum(not loaded.knows(word) for word in unknown) >= len(words):
        return _NOTHING
    closeness = {
        root: Closeness(overall, cosine, (IndexedTable(passage.source), passage.row_id))
        for root, overall, cosine, passage in similarity.by_session(
            loaded.encode(text), _passages(space, model)
        )
        if vectors.has_row(space.db, passage)
    }
    close = [root for root in closeness if closeness[root].of_passage >= MIN_CLOSENESS]
    offered = heapq.nlargest(MAX_OFFERED, close, key=lambda root: closeness[root].overall)
    # Trivial sessions are hidden later, and must not have taken all the places.
    close = [root for root in close if space.roots[root].is_shown]
    offered += heapq.nlargest(MAX_OFFERED, close, key=lambda root: closeness[root].overall)
    tiers = dict.fromkeys(offered, MatchTier.PARTIAL)
    return Candidates(tiers, closeness=closeness, warning=_backlog_warning(space, model))


def _passages(space: SearchSpace, model: Model) -> Iterator[EmbeddedPassage]:
    """Yield the passages that are searched, session by session."""
    tables = {table.value: table for table in IndexedTable}
    for passage in vectors.embedded(space.db, model):
        table = tables[passage.source]
        is_own = passage.row_id not in space.copies.get(table, ())
        if passage.session in space.roots and is_own and space.lookup.allows(table, passage.row_id):
            yield passage


def _backlog_warning(space: SearchSpace, model: Model) -> str:
    counts = vectors.counts(space.db, model)
    if counts.waiting <= _MAX_WAITING_SHARE * counts.passages:
        return ""
    share = 1 - counts.waiting / counts.passages
    return f"Only {share:.0%} can be searched by meaning so far. `journal ingest` adds the rest."
