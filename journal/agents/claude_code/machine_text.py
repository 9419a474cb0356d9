"""Telling by its shape that a program wrote a message, where its record does not say so.

Claude Code keeps adding kinds of these, so a list of the ones seen so far would always be behind.
"""

import json
import re
from typing import Any

# These mark the message even when more text follows them, or they are never closed.
_KNOWN_OPENING = re.compile(
    r"""<(?:[a-z-]+-(?:notification|hook)|teammate-message|agent-message|cross-session-message|scheduled-task
        |tick|goal|channel(?=\ source=))[\s>]
    | Another\ Claude\ session\ sent\ a\ message[^\n]{0,80}:\s
    | \[(?:SYSTEM\ NOTIFICATION|Cross-session\ )
    | Your\ claude\.ai\ usage\ limit\ has\ reset
    | Your\ response\ above\ was\ stopped\ by
    | Base\ directory\ for\ this\ skill:
    | Caveat:\ The\ messages\ below\ were\ generated\ by
    | (?:Stop|SubagentStop|TeammateIdle|TaskCompleted)\ hook\ feedback:\n""",
    re.VERBOSE,
)
# Claude Code's tags have a hyphen. HTML's own have none, and in prompts people use underscores.
_TAG = re.compile(r"\s*<([a-z][a-z0-9]*(?:-[a-z0-9]+)+)(?:\s[^<>]{0,2000}?)?(/?)>")
# A web component has a hyphen too. These show that it is a part of a page.
_PAGE_ATTRIBUTE = re.compile(r"""\s(?:class|className|style|slot|[:@*#\[(]\S+|v-\S+|on[A-Z]\w+)=""")
_PAGE_CONTENT = re.compile(r"\s*<(?:div|span|p|a|button|img|input|template|svg|ul|li|h[1-6])[\s>]")
# A line that announces such a tag, as in "A background agent completed a task:".
_ANNOUNCEMENT = re.compile(
    r"(?:An?|Another|The|Your) [^\n?]{0,60}?"
    r"\b(?:(?:sent|posted|completed|finished) (?:you )?an? |(?:arrived|fired)\b)[^\n?]{0,60}:\n"
)
# What stands for the prompt of a loop, such as <<autonomous-loop>>.
_PLACEHOLDER = re.compile(r"<<[a-z][a-z.-]*>>")

_MAX_HANDLE_CHARS = 20_000
_HANDLE_KEY = re.compile(r"type|.+(?:_id|Id|_type|Type)")


def is_injected(text: str) -> bool:
    """Is this a notification, a message of another agent, or the like?"""
    if _KNOWN_OPENING.match(text) or _PLACEHOLDER.fullmatch(text):
        return True
    if announcement := _ANNOUNCEMENT.match(text):
        return _end_of_element(text, announcement.end()) is not None
    fields = _one_line_object(text)
    if "task_id" in fields and ("task_type" in fields or "tool_use_id" in fields):
        return True
    end: int | None = 0
    while end is not None and end < len(text):
        end = _end_of_element(text, end)
    return bool(end)


def may_be_handle(text: str) -> bool:
    """Could this be the JSON by which a program names a piece of work?

    That is too little to go by for a message that was sent, but enough for one only queued.
    """
    fields = _one_line_object(text)
    return any(_HANDLE_KEY.fullmatch(key) and isinstance(fields[key], str) for key in fields)


def _end_of_element(text: str, start: int) -> int | None:
    """Return the end of the element at `start`, if it has the shape of one of Claude Code's."""
    tag = _TAG.match(text, start)
    if not tag or _PAGE_ATTRIBUTE.search(tag[0]) or _PAGE_CONTENT.match(text, tag.end()):
        return None
    if tag[2]:
        return tag.end()
    closing = f"</{tag[1]}>"
    found = text.find(closing, tag.end())
    return found + len(closing) if found >= 0 else None


def _one_line_object(text: str) -> dict[str, Any]:
    if not text.startswith("{") or "\n" in text or len(text) > _MAX_HANDLE_CHARS:
        return {}
    try:
        fields: dict[str, Any] = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return fields
