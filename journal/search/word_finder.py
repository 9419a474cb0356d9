"""Finding candidates by a query's words: all of them, else close spellings, else some of them."""

from contextlib import closing
from itertools import islice
from typing import NamedTuple

from journal import cjk, secrets
from journal.search import commit_listings, row_sets, syntax
from journal.search.candidates import NO_EVIDENCE, Candidates, Evidence, merge_evidence
from journal.search.clause_matching import ClauseMatcher
from journal.search.filtered_sessions import SearchSpace
from journal.search.results import MatchTier
from journal.search.row_lookup import RowLookup
from journal.search.snippets import Highlighter, Sought
from journal.search.spelling import close_spellings
from journal.search.syntax import STOP_WORDS, Clause, Query
from journal.search.text_kinds import SearchScope
from journal.search.vocabulary import Vocabulary

_MAX_SPELLINGS = 3
# How many of a word's rows are read to tell whether it is a secret.
_SECRET_SAMPLE_ROWS = 20


class WordFinder:
    def find(self, query: Query, space: SearchSpace) -> Candidates:
        if query.clauses:
            with closing(Vocabulary(space.db)) as vocabulary:
                return _WordSearch(query, space, vocabulary).run()
        if not space.scope.is_narrowed:
            return Candidates(tiers={})
        # A scope needs no query: `--errors` alone finds every failed call.
        rows = space.lookup.all_rows()
        return Candidates(dict.fromkeys(space.roots_with(rows), MatchTier.EXACT), [Evidence(rows)])


class _ClauseMatch(NamedTuple):
    clause: Clause
    evidence: Evidence
    roots: set[int]  # the families that have any of the evidence


class _WordSearch:
    def __init__(self, query: Query, space: SearchSpace, vocabulary: Vocabulary) -> None:
        self._query = query
        self._space = space
        self._vocabulary = vocabulary
        self._matcher = ClauseMatcher(space.lookup, vocabulary)
        self._excluded: set[int] = set()
        self._corrections: dict[str, list[str]] = {}

    def run(self) -> Candidates:
        query = self._query
        clauses = self._apply_negations(query.clauses)
        if query.is_sentence:
            clauses = [clause for clause in clauses if not _is_stop_word(clause)] or clauses
        exact = [self._match(clause) for clause in dict.fromkeys(clauses)]
        widened = [self._add_near_matches(match) for match in exact]
        # What is in quotes is never optional.
        for match in exact:
            if match.clause.is_quoted:
                self._excluded |= self._space.roots.keys() - match.roots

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
            verbatim=self._verbatim(query, exact, widened),
            commits=row_sets.union(self._matcher.commits_named(clause) for clause in clauses),
            excluded=frozenset(self._excluded),
            corrections=self._corrections if tiers else {},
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
        """Match code without its punctuation or, if the journal lacks it, other spellings."""
        clause = exact.clause
        is_missing = not exact.roots and not self._is_in_journal(exact)
        close = self._matcher.match_without_punctuation(clause, allow_single_word=is_missing)
        if is_missing and not close.row_count:
            close = self._match_other_spellings(clause)
        evidence, roots = exact.evidence, exact.roots
        if close.row_count:
            evidence = merge_evidence([evidence, close])
            roots = self._space.roots_with(evidence.rows)
        literal = None if clause.is_prose else exact.evidence
        return _ClauseMatch(clause, evidence._replace(literal=literal), roots)

    def _is_in_journal(self, match: _ClauseMatch) -> bool:
        """A word that only the filters keep out is no misspelling."""
        if match.evidence.row_count or not self._space.scope.is_narrowed:
            return bool(match.evidence.row_count)
        everywhere = ClauseMatcher(RowLookup(self._space.db, SearchScope()), self._vocabulary)
        return bool(everywhere.match_exactly(match.clause).row_count)

    def _match_other_spellings(self, clause: Clause) -> Evidence:
        """Match the closest spellings that the searched sessions have, commonest first."""
        others = close_spellings(clause, self._vocabulary, is_in_sentence=self._query.is_sentence)
        found = {
            text: evidence
            for text in others
            if self._space.roots_with((evidence := self._matcher.match_spelling(text)).rows)
        }
        chosen = sorted(found, key=lambda text: -found[text].row_count)[:_MAX_SPELLINGS]
        if chosen:
            shown = (secrets.MASK if self._is_secret(text) else text for text in chosen)
            self._corrections[clause.typed] = list(dict.fromkeys(shown))
        return merge_evidence(found[text] for text in chosen)

    def _is_secret(self, text: str) -> bool:
        """Do snippets mask some of this text wherever it is found? Then it gives away a secret."""
        evidence = self._matcher.match_exactly(syntax.literal(text))
        highlighter = Highlighter([Sought(evidence.targets)])
        rows = ((table, row_id) for table, ids in evidence.rows.items() for row_id in ids)
        hits = (highlighter.hit(self._space, *row) for row in islice(rows, _SECRET_SAMPLE_ROWS))
        return all(
            secrets.MASK in hit.snippet and all(b - a < len(text) for a, b in hit.highlights)
            for hit in hits
        )

    def _add_single_words(self, matches: list[_ClauseMatch]) -> list[_ClauseMatch]:
        """Add the words of each run of CJK that is nowhere, and drop the stop words."""
        extended = []
        for match in matches:
            extended.append(match)
            is_run = any(cjk.has_cjk(t.text) and not t.is_phrase for t in match.clause.terms)
            if is_run and not match.roots:
                words = [w for w in self._matcher.split_words(match.clause) if w not in STOP_WORDS]
                extended += [self._match(syntax.literal(w)) for w in words[: syntax.MAX_TERMS]]
        return [match for match in extended if not _is_stop_word(match.clause)] or extended

    def _verbatim(
        self, query: Query, exact: list[_ClauseMatch], widened: list[_ClauseMatch]
    ) -> Evidence:
        """Return the rows that have the query's very text, where that sets them apart."""
        if len(exact) == 1 and not query.is_sentence:
            evidence = exact[0].evidence
            if widened[0].evidence.rows is not evidence.rows:
                return evidence
            if len(evidence.targets) == 1:
                return NO_EVIDENCE  # It has only one form, so every row has the very text.
        if not all(clause.is_plain for clause in query.clauses):
            return NO_EVIDENCE
        has_code = not all(clause.is_prose for clause in query.clauses)
        found = self._matcher.match_verbatim(syntax.join(*query.clauses).typed, has_code=has_code)
        return commit_listings.leave_out(self._space.db, found) if query.is_sentence else found


def _is_stop_word(clause: Clause) -> bool:
    return clause.typed.lower() in STOP_WORDS


def _roots_with_all(matches: list[_ClauseMatch]) -> set[int]:
    return set.intersection(*(match.roots for match in matches))
