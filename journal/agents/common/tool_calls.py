"""Making the event for a tool call, from its input and from what its agent says that it does."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import msgspec

from journal.model.calls import CallKind, CallView, Edit, ToolInput, as_tool_input
from journal.model.events import FileAccess, InputText, SubagentTask, ToolUse
from journal.text import clean

# Deeper input is no real tool's, and whatever walks it later would run out of stack.
_MAX_DEPTH = 100
# `tool_calls.input_text` reads this many of an input's values from its JSON, to store them once.
_REFERENCED_VALUES = 2
_LONG_VALUE_CHARS = 300


def tool_use(
    tool_use_id: str, name: str, tool_input: Any, describe: Callable[[str, ToolInput], CallView]
) -> ToolUse:
    """`tool_input` is any JSON value. Raise RecursionError if it is nested too deep."""
    view = describe(name, as_tool_input(tool_input))
    input_text = _input_text(name, tool_input, view.is_everyday)
    call = ToolUse(
        tool_use_id=tool_use_id,
        name=name,
        input=msgspec.json.encode({} if tool_input is None else tool_input).decode(),
        input_text=input_text,
        subject=clean(view.subject) or input_text.whole.removeprefix(name),
        directory=clean(view.directory),
        kind=view.kind,
    )
    if files := view.files:
        call.files = [
            FileAccess(file.action, clean(file.path), *_changed_lines(file.edits))
            for file in files
            if file.path
        ]
    if view.kind == CallKind.COMMAND:
        call.command = clean(view.command) or call.subject
    elif view.kind == CallKind.SUBAGENT:
        call.subagent = SubagentTask(
            task=clean(view.task).strip(),
            description=clean(view.description).strip() or None,
            agent_type=clean(view.agent_type).strip() or None,
        )
    return call


def plain_text(value: Any, depth: int = 0) -> str:
    """Return the strings and numbers in a JSON value, one to a line."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        value = value.values()
    elif not isinstance(value, list):
        return "" if value is None or isinstance(value, bool) else str(value)
    if depth > _MAX_DEPTH:
        raise RecursionError
    return "\n".join([text for item in value if (text := plain_text(item, depth + 1))])


def _input_text(name: str, tool_input: Any, is_everyday: bool) -> InputText:
    fields = tool_input if isinstance(tool_input, dict) else {"": tool_input}
    referenced = [
        key
        for key, value in fields.items()
        if type(value) is str
        and (is_everyday or len(value) > _LONG_VALUE_CHARS)
        and key.isidentifier()
        and key.isascii()
        and clean(value) is value
    ]
    while len(referenced) > _REFERENCED_VALUES:
        referenced.remove(min(referenced, key=lambda key: len(fields[key])))
    others = {key: value for key, value in fields.items() if key not in referenced}
    if is_everyday:
        rest = clean(plain_text(others)) if others else ""
    else:
        rest = clean("\n".join([name, *_named_values("", others), *referenced]))
    whole = "\n".join([rest, *(fields[key] for key in referenced)])
    return InputText(whole, rest, [f"$.{key}" for key in referenced])


def _named_values(key: str, value: Any, depth: int = 0) -> list[str]:
    """Write each value as `key="value"`. A key may be searched for, or may give a secret away."""
    if depth > _MAX_DEPTH:
        raise RecursionError
    if isinstance(value, dict):
        lines = [line for k, item in value.items() for line in _named_values(k, item, depth + 1)]
        return [key, *lines] if key else lines
    if isinstance(value, list):
        return [line for item in value for line in _named_values(key, item, depth + 1)]
    written = f'"{value}"' if isinstance(value, str) else msgspec.json.encode(value).decode()
    return [f"{key}={written}"] if key else [plain_text(value)]


def _changed_lines(edits: Iterable[Edit]) -> tuple[int, int]:
    """Count the lines added and removed. A line that is on both sides of an edit is neither."""
    added = removed = 0
    for edit in edits:
        old, new = edit.old.splitlines(), edit.new.splitlines()
        kept = 0
        if old and new:
            unmatched = Counter(old)
            for line in new:
                if unmatched.get(line):
                    unmatched[line] -= 1
                    kept += 1
        added += len(new) - kept
        removed += len(old) - kept
    return added, removed
