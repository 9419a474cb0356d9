"""Telling by its shape that a program wrote a message, where its record does not say so.

Claude Code keeps adding kinds of these, so a list of the ones seen so far would always be behind.
"""

import json
import re
from typing import Any

# These mark the message even when more text follows them, or they are never closed.
_KNOWN_OPENING = re.compile(
    r"""<(?:(?:task|bash|agent)-notification|(?:session-start|user-prompt-submit)-hook
        |(?:teammate|agent|cross-session)-message|scheduled-task|tick|goal
        |channel(?=\ source=))[\s>]
    | (?:Another\ Claude\ session|The\ coordinator)\ sent\ a\ message[^\n]{0,80}:\s
    | \[(?:SYSTEM\ NOTIFICATION\ -|Cross-session)[ ]
    | Your\ claude\.ai\ usage\ limit\ has\ reset
    | Your\ response\ above\ was\ stopped\ by\ (?:a|the)[ ]
    | Base\ directory\ for\ this\ skill:
    | Caveat:\ The\ messages\ below\ were\ generated\ by
    | [A-Z][a-z]+(?:[A-Z][a-z]+)*(?::\S+)?\ hook\ feedback:\r?\n
    | Unknown\ (?:skill|slash\ command):\ \S+$
    | (?:[0-9]+\ background\ agents\ were|Background\ agent\ ".*"\ was)\ stopped\ by\ the\ user
    | <<[a-z][a-z.-]*>>$  # what stands for the prompt of a loop""",
    re.VERBOSE,
)
# Claude Code's tags have a hyphen. HTML's own have none, and in prompts people use underscores.
_TAG = re.compile(r"\s*<([a-z][a-z0-9]*(?:-[a-z0-9]+)+)(?:\s[^<>]{0,2000}?)?(/?)>")
# Web components and some XML have a hyphen too. A library's prefix or an attribute shows that.
_MARKUP_TAG = re.compile(
    r"""<(?:amp|app|b|el|ion|mat|md|mwc|ng|nuxt|q|router|sl|turbo|v|vaadin)-
    | \s(?:class|className|style|slot|href|src|color|label|placeholder|variant|xmlns|on[A-Z]\w+
        |\w+:\w+|(?:[:@*\#\[(]|v-|aria-|data-)[^\s=]+)=""",
    re.VERBOSE,
)
_MARKUP_CONTENT = re.compile(
    r"\s*<(?:div|span|p|a|button|img|input|template|svg|ul|li|h[1-6])[\s>]"
)
# The name of an element that reports something, and may have advice for the model after it.
_REPORT_NAME = re.compile(r"-(?:notification|hook|event|result|reminder)$")
# A line that introduces an element, as in "A background agent completed a task:".
_ANNOUNCEMENT = re.compile(
    r"(?i)[^\n<]{0,60}\b(?:agent|coordinator|job|monitor|session|task|teammate)\b[^\n<]{0,80}:\r?\n"
)
# What a person says before and after an element that they have pasted.
_OWN_WORDS = r"(?i)\?|\b(?:I|me|my|we|our|why|please|fix|explain)\b"
_OWN_WORDS_BEFORE = re.compile(rf"{_OWN_WORDS}|\b(?:here|this|what|how)\b")
_OWN_WORDS_AFTER = re.compile(_OWN_WORDS)

_MAX_HANDLE_CHARS = 20_000
_HANDLE_KEY = re.compile(r"type|.+(?:_id|Id|_type|Type)")
_TEAM_MESSAGE_TYPE = re.compile(r"[a-z_]+_(?:notification|request|response|approved|rejected)")


def is_injected(text: str, *, has_paste: bool) -> bool:
    """Is this a notification, a message of another agent, or the like? `text` lacks any paste."""
    if _KNOWN_OPENING.match(text):
        return True
    return not has_paste and (_is_elements(text) or _is_handle(_json_object(text)))


def may_be_handle(text: str) -> bool:
    """Could this be the JSON by which a program names a piece of work?

    That is too little to go by for a message that was sent, but enough for one only queued.
    """
    fields = {} if "\n" in text else _json_object(text)
    # What people paste most is a service's error, which has an id or a type too.
    if any("error" in key.lower() or value == "error" for key, value in fields.items()):
        return False
    return any(_HANDLE_KEY.fullmatch(key) and isinstance(fields[key], str) for key in fields)


def _is_handle(fields: dict[str, Any]) -> bool:
    keys = {key.lower().replace("_", "") for key in fields}
    if "from" in keys and _TEAM_MESSAGE_TYPE.fullmatch(str(fields.get("type"))):
        return True
    is_local = str(fields.get("task_type")).startswith(("local_", "remote_", "in_process_"))
    return "taskid" in keys and (
        is_local or "tooluseid" in keys or {"tasktype", "description"} <= keys
    )


def _is_elements(text: str) -> bool:
    """Is it elements like Claude Code's, with at most a program's words before and after them?"""
    announcement = _ANNOUNCEMENT.match(text)
    start = end = announcement.end() if announcement else 0
    if _OWN_WORDS_BEFORE.search(text, 0, start):
        return False
    names = []
    while found := _element(text, end):
        name, end = found
        names.append(name)
    if not names:
        return False
    is_report = bool(announcement) or any(map(_REPORT_NAME.search, names))
    if end < len(text):
        return is_report and text[end] in "\r\n" and not _OWN_WORDS_AFTER.search(text, end)
    # People build prompts of several unrelated elements. Claude Code's have a word in common.
    return is_report or len({name.partition("-")[0] for name in names}) == 1


def _element(text: str, start: int) -> tuple[str, int] | None:
    """Return the name and the end of the element at `start`, unless it is a page's or a file's."""
    tag = _TAG.match(text, start)
    if not tag:
        return None
    is_markup = _MARKUP_TAG.search(tag[0]) or _MARKUP_CONTENT.match(text, tag.end())
    if is_markup and not _KNOWN_OPENING.match(tag[0].lstrip()):
        return None
    if tag[2]:
        return tag[1], tag.end()
    closing = f"</{tag[1]}>"
    found = text.find(closing, tag.end())
    return (tag[1], found + len(closing)) if found >= 0 else None


def _json_object(text: str) -> dict[str, Any]:
    if not text.startswith("{") or len(text) > _MAX_HANDLE_CHARS:
        return {}
    try:
        fields: dict[str, Any] = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return fields
