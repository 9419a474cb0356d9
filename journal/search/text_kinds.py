"""The kinds of text that a search can be narrowed to."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from journal.errors import JournalError
from journal.model.kinds import DocumentKind, MessageKind, TopicKind


class TextKind(StrEnum):
    """The kinds of searchable text that are not a message, a document or a topic."""

    TOOL = "tool"  # both the input and the output
    TOOL_INPUT = "tool_input"
    TOOL_OUTPUT = "tool_output"
    TITLE = "title"


KINDS: tuple[str, ...] = tuple(
    map(str, [*MessageKind, *TextKind, *sorted(DocumentKind), *TopicKind])
)
_SYNONYMS: dict[str, str] = {
    "input": TextKind.TOOL_INPUT,
    "output": TextKind.TOOL_OUTPUT,
    "tool_call": TextKind.TOOL,
    "replies": MessageKind.REPLY,
    "branches": TopicKind.BRANCH,
}


class SearchScope(NamedTuple):
    """Which text to search. `Filters` says which sessions."""

    kinds: Sequence[str] = ()
    tool: str | None = None
    errors: bool = False
    session_id: str | None = None  # search only this session, with its subagents

    @property
    def is_narrowed(self) -> bool:
        return bool(self.kinds or self.tool or self.errors)


def parse_kind(typed: str) -> str:
    """Return the one of `KINDS` that a person means, who may use a plural or a synonym."""
    name = typed.lower().replace("-", "_")
    for candidate in (name, name.removesuffix("s")):
        if (kind := _SYNONYMS.get(candidate, candidate)) in KINDS:
            return kind
    raise JournalError(f"{typed!r} is not a kind of text. Use one of: {', '.join(KINDS)}.")
