"""The records that a search returns."""

from enum import StrEnum
from typing import NamedTuple

from journal.query.failures import Failure
from journal.query.sessions import Session


class MatchTier(StrEnum):
    """How much of the query a session has, best first."""

    EXACT = "exact"
    CLOSE = "close"  # all of it, with another spelling or other punctuation
    PARTIAL = "partial"
    NONE = "none"


# A lower number is a better match.
TIER_ORDER = {tier: place for place, tier in enumerate(MatchTier)}


class Order(StrEnum):
    RELEVANCE = "relevance"
    DATE = "date"  # latest first
    OLDEST = "oldest"


class Hit(NamedTuple):
    kind: str  # a kind of message; tool_input, tool_output, title; a kind of document or topic
    snippet: str  # plain text on one line, with secrets masked
    timestamp: str | None
    highlights: tuple[tuple[int, int], ...]  # the start and end of each match in the snippet
    session_id: str  # a subagent's, where one said it
    anchor: str | None
    tool: str | None
    by_meaning: bool = False  # it has none of the query's words
    failure: Failure | None = None  # where it is a shell command that failed


class Result(NamedTuple):
    session: Session
    match: MatchTier
    hit_count: int
    hits: list[Hit]
    by_meaning: bool = False  # the session has none of the query's words
    branch: str | None = None  # its last, or the one that a filter asked for


class Results(NamedTuple):
    match: MatchTier  # that of the first result
    total: int
    hidden_trivial: int
    corrections: dict[str, list[str]]  # each word that was not found, and the spellings used for it
    results: list[Result]
    hidden_weak: int = 0  # in an order by date, the sessions left out for matching poorly
    elsewhere: int = 0  # the sessions that match better, but that the filters leave out
    warning: str = ""  # why search by meaning did not do its part, if it is on
