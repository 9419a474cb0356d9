"""What a search gives back."""

from typing import NamedTuple

from journal.query.sessions import Session


class Hit(NamedTuple):
    kind: str  # a kind of message; tool_input, tool_output, title, note, plan or tasks
    snippet: str  # plain text on one line, with secrets masked
    timestamp: str | None
    highlights: tuple[tuple[int, int], ...]  # the start and end of each match in the snippet
    session_id: str  # a subagent's, where one said it
    anchor: str | None
    tool: str | None


class Result(NamedTuple):
    session: Session
    match: str  # exact, close or partial
    hit_count: int
    hits: list[Hit]


class Results(NamedTuple):
    match: str  # that of the first result, or none
    total: int
    hidden_trivial: int
    corrections: dict[str, list[str]]  # each word that was not found, and what was taken for it
    results: list[Result]
