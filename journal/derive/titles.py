"""Choosing a session's title."""

import re
from typing import NamedTuple

from journal import cjk, secrets
from journal.agents.claude_code import tools
from journal.derive.session_facts import Facts
from journal.text import one_line, printable

TITLE_LENGTH = 100
# `ls`, `1` and `ok go` say nothing about a session. A path or an address on its own does.
MIN_WORDS, MIN_CHARS, MIN_LONE_WORD_CHARS, MIN_CJK_CHARS = 2, 8, 16, 4
_FILLER = frozenset(
    """a again ahead and are carry claude continue do done go going good hello hey hi it keep next
    no now ok okay on please proceed resume sounds sure test thank thanks that there try yeah yep
    yes you""".split()
)
# Far enough to see the whole of any secret that starts within a title.
_SCANNED_CHARS = 16_000
_ATTACHMENT_MARK = r"\[(?:Image|Pasted text) #[0-9]+[^\]]{0,40}\]"


class Title(NamedTuple):
    source: str
    text: str


def fit(text: str) -> str:
    """Masked, then cut to one line."""
    return one_line(printable(secrets.mask(text.lstrip()[:_SCANNED_CHARS])), TITLE_LENGTH)


def from_words(text: str) -> str:
    """A title made of a prompt, less the marks that stand for what was attached to it."""
    return fit(re.sub(_ATTACHMENT_MARK, " ", text[:_SCANNED_CHARS]).lstrip("# \n")) or fit(text)


def says_something(kind: str, line: str) -> bool:
    if kind == "command":
        if tools.is_housekeeping(line):
            return False
        name, _, line = line[1:].partition(" ") if line.startswith("/") else ("", "", line[1:])
        if name:
            return len(line) > 1
    line = re.sub(_ATTACHMENT_MARK, "", line).strip()
    if cjk.has_cjk(line):
        return len(line) >= MIN_CJK_CHARS
    words = line.lower().split()
    if all(word.strip(".,!?") in _FILLER for word in words):
        return False
    return len(line) >= (MIN_CHARS if len(words) >= MIN_WORDS else MIN_LONE_WORD_CHARS)


def choose(facts: Facts, summary: str | None, description: str | None, started_at: str) -> Title:
    """`description` is what the parent called the job, where the session is a subagent."""
    candidates = [
        ("custom", facts.titles.get("custom")),
        ("ai", facts.titles.get("ai")),
        ("summary", summary),
        ("description", description),
        ("plan", facts.titles.get("plan")),
        *filter(None, [facts.opening, facts.first_words]),
    ]
    for source, text in candidates:
        if text and (fitted := fit(text)):
            return Title(source, fitted)
    return Title("date", started_at[:10])
