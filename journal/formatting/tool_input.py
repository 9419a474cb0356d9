"""Choosing how to show a tool call's input: as a diff, a command, plain text or JSON."""

import difflib
import json
from enum import StrEnum
from typing import NamedTuple

from journal.model.calls import CallKind, Edit, as_tool_input
from journal.query import describe_call
from journal.query.entries import ToolCall
from journal.text import clean

# Matching lines takes quadratic time at worst. A longer edit is shown as all of its old lines
# removed, and then all of its new lines added.
_MAX_MATCHED_LINES = 1500


class Language(StrEnum):
    """Each value is the label of a Markdown code block."""

    DIFF = "diff"
    BASH = "bash"
    JSON = "json"
    TEXT = "text"


class DisplayedInput(NamedTuple):
    language: Language
    text: str


def for_display(call: ToolCall, agent_name: str) -> DisplayedInput | None:
    """Return the call's input for display, or None if it adds nothing to the call's summary."""
    fields = as_tool_input(json.loads(call.input))
    view = describe_call.describe(agent_name, call.name, fields)
    if view.edits:
        return DisplayedInput(Language.DIFF, clean("\n@@\n".join(map(_diff, view.edits))))
    if view.command:
        return DisplayedInput(Language.BASH, clean(view.command))
    if view.kind == CallKind.SUBAGENT:
        return DisplayedInput(Language.TEXT, clean(view.task))
    values = list(fields.values())
    if not values or values == [call.summary]:
        return None
    if len(values) == 1 and isinstance(values[0], str):
        return DisplayedInput(Language.TEXT, clean(values[0]))
    return DisplayedInput(Language.JSON, json.dumps(fields, indent=2, ensure_ascii=False))


def _diff(edit: Edit) -> str:
    old, new = edit.old.splitlines(), edit.new.splitlines()
    if not old or not new or len(old) + len(new) > _MAX_MATCHED_LINES:
        return "\n".join(_prefixed("-", old) + _prefixed("+", new))
    lines: list[str] = []
    matcher = difflib.SequenceMatcher(None, old, new)
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if change == "equal":
            lines += _prefixed(" ", old[old_start:old_end])
        else:
            lines += _prefixed("-", old[old_start:old_end]) + _prefixed("+", new[new_start:new_end])
    return "\n".join(lines)


def _prefixed(sign: str, lines: list[str]) -> list[str]:
    return [sign + line for line in lines]
