"""Telling a question that holds the work up from the offer with which most replies close.

The patterns are English, and a question that fits none of them is taken for an offer.
"""

import re

from journal.outcomes import replies

_SMALL_TALK = re.compile(
    r"(?i)\b(?:anything else|can i (?:help|do|assist)|what(?:'s| is) next|what (?:else|next)"
    r"|makes? sense|sounds? (?:good|right)|does (?:that|this)|any (?:other|questions)|what are we"
    r"|what do you think|what would you like (?:me )?to (?:do|work))\b"
)
_ASKS_FOR_FACT = re.compile(r"(?i)\bwhich\b|(?:^|[,:—?] )(?:what|where|who|when|how (?!about))")
_OFFER = re.compile(
    r"(?i)\b(?:(?:want|like|need) me to|(?:shall|should) i also|commit|push|PR|pull request)\b"
)
_ASKS_FOR_DECISION = re.compile(r"(?i)\bor\b|\b(?:should|shall|(?:can|could|do|did) you|is it)\b")
_WHETHER = re.compile(
    r"(?i)(?:(?:do you )?want me to|would you like me to|(?:should|shall) (?:i|we)) "
)


def holds_up(question: str) -> bool:
    if is_small_talk(question):
        return False
    if _ASKS_FOR_FACT.search(question):
        return True
    return bool(_ASKS_FOR_DECISION.search(question)) and not _OFFER.search(question)


def is_small_talk(question: str) -> bool:
    return bool(_SMALL_TALK.search(question))


def closing(reply: str) -> str:
    """Return the question that a reply closes with, before any list of choices, or else ""."""
    lines = replies.last_lines(reply)
    while lines[1:] and replies.is_list_item(lines[-1]) and "?" not in lines[-1]:
        lines.pop()
    last = replies.sentences(lines[-1])[-2:] if lines else []
    if not last or not last[-1].endswith("?"):
        return ""
    asked = " ".join(one for one in last if one.endswith("?"))
    return asked if holds_up(asked) else ""


def as_step(question: str) -> str:
    """Word an agent's question as a step for the person who was asked."""
    if not (offer := _WHETHER.match(question)):
        return f"Open question: “{question}”"
    return f"Decide whether to {question[offer.end() :].partition('?')[0]}"
