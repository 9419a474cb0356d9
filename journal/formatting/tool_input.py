"""The parts of a tool call that are worth showing."""

import difflib
import json
from typing import NamedTuple

from journal.agents.claude_code import tools
from journal.model.calls import Edit
from journal.query.entries import ToolCall
from journal.text import clean

# Matching takes quadratic time at worst. Longer edits are shown as all out, then all in.
_MAX_MATCHED_LINES = 1500


class DisplayedInput(NamedTuple):
    language: str  # diff, bash, json or text
    text: str


def for_display(call: ToolCall, agent_name: str) -> DisplayedInput | None:
    """None where the call's one line says it all."""
    fields = tools.parse_input(call.input)
    if changes := tools.edits(call.name, fields):
        return DisplayedInput("diff", clean("\n@@\n".join(map(_diff, changes))))
    if command := tools.command(call.name, fields):
        return DisplayedInput("bash", clean(command))
    if call.delegation:
        return DisplayedInput("text", clean(tools.text(fields, "prompt")))
    if not fields or list(fields.values()) == [call.summary]:
        return None
    if len(fields) == 1 and isinstance(only := next(iter(fields.values())), str):
        return DisplayedInput("text", clean(only))
    return DisplayedInput("json", json.dumps(fields, indent=2, ensure_ascii=False))


def _diff(edit: Edit) -> str:
    old, new = edit.old.splitlines(), edit.new.splitlines()
    lines: list[str] = []
    is_matched = old and new and len(old) + len(new) <= _MAX_MATCHED_LINES
    whole = [("replace", 0, len(old), 0, len(new))]
    for change, a, b, c, d in (
        difflib.SequenceMatcher(None, old, new).get_opcodes() if is_matched else whole
    ):
        if change == "equal":
            lines += [f" {line}" for line in old[a:b]]
        else:
            lines += [*(f"-{line}" for line in old[a:b]), *(f"+{line}" for line in new[c:d])]
    return "\n".join(lines)
