"""Finding candidates by a query's words: all of them, else close spellings, else some of them."""

from contextlib import closing
from itertools import islice
from typing import NamedTuple

from journal import cjk, secrets
from journal.search import syntax
from journal.search.candidates import Candidates, Evidence, merge_evidence
from journal.search.clause_matching import ClauseMatcher
from journal.search.filtered_sessions import SearchSpace
from journal.search.results import MatchTier
from journal.search.row_sets import Rows
from journal.search.snippets import Highlighter
from journal.search.syntax import Clause, Query
from journal.search.vocabulary import Vocabulary

# In a sentence these say nothing about which session is meant, and are the slowest to look up.
STOP_WORDS = frozenset(
    """a about an and are as at be by did do for from had has have how i in into is it me my of on
    or our that the this to was we were what when where which why with you""".split()
)
# How many of a word's rows are read to tell whether it is a secret.
_SECRET_SAMPLE_ROWS = 20


class WordFinder:
    def find(self, query: Query, space: SearchSpace) -> Candidates:
        if query.clauses:
            with closing(Vocabulary(space.db)) as vocabulary:
                return _WordSearch(space, ClauseMatcher(space.lookup, vocabulary)).run(query)
        if not space.scope.is_narrowed:
            return Candidates(tiers={}, evidence=[])
        # A scope needs no query: `--errors` alone finds every failed call.
        rows = space.lookup.all_rows()
        return Candidates(dict.fromkeys(space.roots_with(rows), MatchTier.EXACT), [Evidence(rows)])


class _ClauseMatch(NamedTuple):
    clause: Clause
    evidence: Evidence
    roots: set[int]  # the families that have any of the evidence


class _WordSearch:
    def __init__(self, space: SearchSpace, matcher: ClauseMatcher) -> None:
        self._space = space
        self._matcher = matcher
        self._excluded: set[int] = set()
        self._corrections: dict[str, list[str]] = {}

    def run(self, query: Query) -> Candidates:
        clauses = self._apply_negations(query.clauses)
        if query.is_sentence:
            clauses = [clause for clause in clauses if not _is_stop_word(clause)] or clauses
        exact = [self._match(clause) for clause in dict.fromkeys(clauses)]
        widened = [self._add_near_matches(match) for match in exact]

        with_all = _roots_with_all(widened) - self._excluded
        matches = widened if with_all else self._add_single_words(widened)
        tiers: dict[int, MatchTier] = {}
        if query.is_sentence or not with_all:
            with_some = set[int]().union(*(match.roots for match in matches)) - self._excluded
            tiers |= dict.fromkeys(with_some, MatchTier.PARTIAL)
        tiers |= dict.fromkeys(with_all, MatchTier.CLOSE)
        tiers |= dict.fromkeys(with_all & _roots_with_all(exact), MatchTier.EXACT)
        return Candidates(
            tiers=tiers,
            evidence=[match.evidence for match in matches],
            verbatim=self._verbatim_rows(query, exact, widened),
            excluded=frozenset(self._excluded),
            corrections=self._corrections,
        )

    def _match(self, clause: Clause) -> _ClauseMatch:
        evidence = self._matcher.match_exactly(clause)
        return _ClauseMatch(clause, evidence, self._space.roots_with(evidence.rows))

    def _apply_negations(self, typed: list[Clause]) -> list[Clause]:
        """Exclude the families that have a `-word`, and return the other clauses.

        A `-word` that occurs just so beside its neighbour, as in `rm -rf`, is text to look for.
        """
        if not any(clause.is_negated for clause in typed):
            return typed
        whole = syntax.join(*typed)
        if all(clause.is_negated for clause in typed) or self._match(whole).roots:
            return [whole]
        clauses: list[Clause] = []
        for before, clause in zip([None, *typed], typed, strict=False):
            if not clause.is_negated:
                clauses.append(clause)
                continue
            pair = syntax.join(before, clause) if before and clauses[-1:] == [before] else None
            if pair and self._match(pair).roots:
                clauses[-1] = pair
            else:
                self._excluded |= self._match(clause).roots
        return clauses

    def _add_near_matches(self, exact: _ClauseMatch) -> _ClauseMatch:
        """Match code without its punctuation or, failing all, other spellings."""
        clause, is_missing = exact.clause, not exact.roots
        close = self._matcher.match_without_punctuation(clause, allow_single_word=is_missing)
        if is_missing and not close.row_count:
            by_spelling = self._matcher.match_close_spellings(clause)
            close = merge_evidence(by_spelling.values())
            if by_spelling:
                shown = (secrets.MASK if self._is_secret(word) else word for word in by_spelling)
                self._corrections[clause.typed] = list(dict.fromkeys(shown))
        if not close.row_count:
            return exact
        evidence = merge_evidence([exact.evidence, close])
        return _ClauseMatch(clause, evidence, self._space.roots_with(evidence.rows))

    def _is_secret(self, word: str) -> bool:
        """Do snippets mask this word wherever it is found? Then it is all or part of a secret."""
        evidence = self._matcher.match_exactly(syntax.literal(word))
        highlighter = Highlighter([evidence])
        rows = ((table, row_id) for table, ids in evidence.rows.items() for row_id in ids)
        hits = (highlighter.hit(self._space, *row) for row in islice(rows, _SECRET_SAMPLE_ROWS))
        return all(secrets.MASK in hit.snippet and not hit.highlights for hit in hits)

    def _add_single_words(self, matches: list[_ClauseMatch]) -> list[_ClauseMatch]:
        """Add the words of each phrase or run of CJK that is nowhere, and drop the stop words."""
        extended = []
        for match in matches:
            extended.append(match)
            is_prose = any(term.is_phrase or cjk.has_cjk(term.text) for term in match.clause.terms)
            if is_prose and not match.roots:
                words = [w for w in self._matcher.split_words(match.clause) if w not in STOP_WORDS]
                extended += [self._match(syntax.literal(w)) for w in words[: syntax.MAX_TERMS]]
        return [match for match in extended if not _is_stop_word(match.clause)] or extended

    def _verbatim_rows(
        self, query: Query, exact: list[_ClauseMatch], widened: list[_ClauseMatch]
    ) -> Rows:
        """Return the rows that have the query's very text, where that sets them apart."""
        if len(exact) == 1:
            evidence = exact[0].evidence
            if widened[0] is not exact[0]:
                return evidence.rows
            if len(evidence.words) + len(evidence.substrings) == 1:
                return {}  # It has only one form, so every row has the very text.
        if not all(clause.is_plain for clause in query.clauses):
            return {}
        return self._matcher.rows_with_phrase(syntax.join(*query.clauses).typed)


def _is_stop_word(clause: Clause) -> bool:
    return clause.typed.lower() in STOP_WORDS


def _roots_with_all(matches: list[_ClauseMatch]) -> set[int]:
    return set.intersection(*(match.roots for match in matches))
