"""What a person did about a tool call: declined it, said why, or answered its question."""

import re

from journal.agents.claude_code import schema
from journal.agents.common.tool_calls import plain_text
from journal.model.events import Text, ToolResult
from journal.model.kinds import Detail, MessageKind, Role
from journal.text import clean

_REJECTION_OPENING = "The user doesn't want to"
_REJECTION_REASON = r"(?s)[Tt]he user said:(.*)"
_REJECTION_FOOTER = "\n\nNote: The user's next message"
# A rule, a hook or the auto mode can deny a call too. That is no person, and counts as a failure.
_DECLINED_OPENINGS = (
    _REJECTION_OPENING,
    "Permission for this tool use was denied. The tool use was rejected",
    "The agent proposed a plan that was rejected by the user",
    "User rejected tool use",
    "User declined to answer",
    "User chose to stay in plan mode",
    "Interrupted by user",
)
# This follows whatever a command had printed by then.
_INTERRUPT = "[Request interrupted by user"
_DENIALS_BY_PERSON = ("user-rejected", "interrupted")
# It stands for the choice where the person only wrote a note.
_NO_CHOICE = "(notes only)"


def is_declined(result: ToolResult, denial_kind: str | None) -> bool:
    """Did the person refuse the call, or stop it? Newer records say so in `denial_kind`."""
    if not result.is_error:
        return False
    if denial_kind:
        return denial_kind in _DENIALS_BY_PERSON
    output = result.output.removeprefix("<tool_use_error>").removeprefix("Error: ")
    lines = output.strip().split("\n")
    is_interrupted = any(line.startswith(_INTERRUPT) for line in (*lines[:2], lines[-1]))
    return is_interrupted or output.startswith(_DECLINED_OPENINGS)


def rejection_reason(result: ToolResult) -> Text | None:
    if not (result.is_declined or result.output.startswith(_REJECTION_OPENING)):
        return None
    said = re.search(_REJECTION_REASON, result.output)
    reason = said[1].partition(_REJECTION_FOOTER)[0] if said else ""
    return _answer(reason, Detail.REJECTION, result)


def reply(result: ToolResult, extra: schema.ToolUseResult) -> Text | None:
    """Return the choices, the notes on them and the free text that answer a question."""
    if not (extra.answers or extra.response):
        return None
    choices = [choice for choice in (extra.answers or {}).values() if choice != _NO_CHOICE]
    notes = [one.get("notes") for one in (extra.annotations or {}).values() if type(one) is dict]
    words = [text for text in (*notes, extra.response) if isinstance(text, str)]
    return _answer(clean(plain_text([*choices, *words])), Detail.QUESTION, result)


def _answer(text: str, detail: Detail, result: ToolResult) -> Text | None:
    text = text.strip()
    return Text(MessageKind.ANSWER, Role.USER, text, detail, result.block) if text else None
