"""Choosing a session's title."""

from typing import NamedTuple

from journal import secrets
from journal.agents.base import Agent
from journal.derive.session_facts import Facts
from journal.model.events import Text
from journal.model.kinds import TitleSource
from journal.outcomes import requests
from journal.text import one_line, printable

TITLE_LENGTH = 100


class ChosenTitle(NamedTuple):
    source: TitleSource
    text: str


def choose(
    facts: Facts, summary: str | None, description: str | None, started_at: str
) -> ChosenTitle:
    """`description` is what the parent called the job, where the session is a subagent."""
    candidates = [
        (TitleSource.CUSTOM, facts.titles.get(TitleSource.CUSTOM)),
        (TitleSource.AI, facts.titles.get(TitleSource.AI)),
        (TitleSource.SUMMARY, summary),
        (TitleSource.DESCRIPTION, description),
        (TitleSource.PLAN, facts.titles.get(TitleSource.PLAN)),
        *filter(None, [facts.opening, facts.first_words]),
    ]
    for source, text in candidates:
        if text and (title := shorten(text)):
            return ChosenTitle(source, title)
    return ChosenTitle(TitleSource.DATE, started_at[:10])


def shorten(text: str) -> str:
    """Mask secrets, and then cut the text to one line."""
    return one_line(printable(secrets.mask(text.lstrip()[: secrets.SCANNED_CHARS])), TITLE_LENGTH)


def from_request(agent: Agent, request: Text) -> str:
    """Make a title of a prompt: of the words around what was pasted, if they say something."""
    typed = _without_marks(agent, request.own_words or "")
    if typed and requests.is_informative(agent, request.kind, typed):
        return typed
    return _without_marks(agent, request.text)


def _without_marks(agent: Agent, text: str) -> str:
    words = agent.replace_attachment_marks(text[: secrets.SCANNED_CHARS], " ")
    return shorten(words.lstrip("# \n")) or shorten(text)
