"""The blocks that a message's content is made of."""

import base64
import re
from typing import Any

import msgspec

from journal.agents.claude_code import schema, tools
from journal.model import events
from journal.model.events import Event, Image, Text, ToolCall, ToolResult
from journal.text import clean

# Deeper input is no real tool's, and whatever walks it later would run out of stack.
MAX_DEPTH = 100
_LONG_VALUE_CHARS = 300

_REMINDER_START, _REMINDER_END = "<system-reminder>", "</system-reminder>"
_PERSISTED = re.compile(r"<persisted-output>\s*[^\n]{0,200}?saved to: ?([^\n]+)")
_AGENT_ID = re.compile(r"agentId: ([\w-]+)")


def said(content: schema.Content) -> Text:
    """All the text and images in a message that are not tool results, as one unclassified piece."""
    if not isinstance(content, list):
        return Text("", "user", clean(content or ""))
    texts: list[str] = []
    images: list[Image] = []
    places: list[int] = []
    for index, block in enumerate(content):
        if isinstance(block, str):
            texts.append(block)
        elif block.type == "tool_result":
            continue
        elif block.type == "image":
            images += _image(block.source)
        elif block.type == "document":
            texts.append(_document(block.source))
        else:
            texts.append(block.text or "")
        places.append(index)
    text = clean("\n".join(filter(None, texts)))
    return Text("", "user", text, block=places[0] if places else 0, images=images)


def from_assistant(block: schema.Block | str, index: int, record_id: str) -> Event | None:
    if isinstance(block, str):
        block = schema.Block("text", block)
    if block.type.endswith("tool_use"):
        return _tool_call(block, block.id or f"{record_id}-{index}")
    if block.tool_use_id:
        return tool_result(block, index, None)
    kind, text = ("thinking", block.thinking) if block.type == "thinking" else ("reply", block.text)
    text = clean(text or "").strip()
    return Text(kind, "assistant", text, None, index) if text else None


def _tool_call(block: schema.Block, tool_use_id: str) -> ToolCall:
    name = clean(block.name or "unknown")
    input_text = _input_text(name, block.input)
    fields = block.input if isinstance(block.input, dict) else {}
    call = ToolCall(
        tool_use_id,
        name,
        msgspec.json.encode({} if block.input is None else block.input).decode(),
        input_text,
        clean(tools.subject(fields)) or input_text.whole.removeprefix(name),
    )
    if name in tools.FILE_TOOLS and (path := tools.path(fields)):
        counts = tools.changed_lines(tools.edits(name, fields))
        call.touch = events.FileAccess(tools.FILE_TOOLS[name], clean(path), *counts)
    elif name in tools.AGENT_TOOLS:
        task, description, agent_type = (
            clean(tools.text(fields, key)).strip()
            for key in ("prompt", "description", "subagent_type")
        )
        call.delegation = events.Delegation(task, description or None, agent_type or None)
    elif name in tools.SHELL_TOOLS:
        call.commit_subject = tools.commit_subject(call.subject)
        call.opens_pull_request = "gh pr create" in call.subject
    return call


def _input_text(name: str, given: Any) -> events.InputText:
    fields = given if isinstance(given, dict) else {"": given}
    is_everyday = name in tools.EVERYDAY_TOOLS
    keys = [
        key
        for key, value in fields.items()
        if type(value) is str
        and (is_everyday or len(value) > _LONG_VALUE_CHARS)
        and key.isidentifier()
        and key.isascii()
        and clean(value) is value
    ]
    while len(keys) > 2:
        keys.remove(min(keys, key=lambda key: len(fields[key])))
    others = {key: value for key, value in fields.items() if key not in keys}
    if is_everyday:
        rest = clean(plain_text(others)) if others else ""
    else:
        rest = clean("\n".join([name, *_named_values("", others), *keys]))
    whole = "\n".join([rest, *(fields[key] for key in keys)])
    return events.InputText(whole, rest, [f"$.{key}" for key in keys])


def _named_values(key: str, value: Any, depth: int = 0) -> list[str]:
    """`key="value"` for each, since a key may be searched for, and may give a secret away."""
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(value, dict):
        inside = (line for k, item in value.items() for line in _named_values(k, item, depth + 1))
        return [key] * bool(key) + list(inside)
    if isinstance(value, list):
        return [line for item in value for line in _named_values(key, item, depth + 1)]
    written = f'"{value}"' if isinstance(value, str) else msgspec.json.encode(value).decode()
    return [f"{key}={written}"] if key else [plain_text(value)]


def tool_result(block: schema.Block, index: int, extra: schema.ToolUseResult | None) -> ToolResult:
    images: list[Image] = []
    content = block.content
    if isinstance(content, list):
        content = "\n".join(filter(None, (_result_part(part, images) for part in content)))
    output = _without_reminders(clean(content if isinstance(content, str) else plain_text(content)))
    result = ToolResult(block.tool_use_id or "", output, bool(block.is_error), index, images)
    if stub := _PERSISTED.match(output):
        result.side_file = re.split(r"[/\\]", stub[1].strip())[-1]
    if extra and extra.agent_id:
        result.agent = events.SubagentReport(
            extra.agent_id, extra.total_tokens, extra.total_duration_ms
        )
    elif "agentId: " in output and (named := _AGENT_ID.findall(output)):
        result.agent = events.SubagentReport(
            named[-1], _figure("total_tokens", output), _figure("duration_ms", output)
        )
    return result


def _result_part(part: Any, images: list[Image]) -> str:
    kind = part.get("type") if isinstance(part, dict) else None
    if kind == "image":
        images += _image(part.get("source"))
        return ""
    if kind == "document":
        return _document(part.get("source"))
    if kind == "text":
        return plain_text(part.get("text"))
    if kind == "tool_reference":
        return plain_text(part.get("tool_name"))
    return plain_text(part)


def _figure(name: str, output: str) -> int | None:
    match = re.search(rf"{name}(?:: |>)([0-9]{{1,12}})", output.rpartition("<usage>")[2])
    return int(match[1]) if match else None


def _without_reminders(output: str) -> str:
    """Drop the reminders appended to a result. One in the middle is part of what the tool read."""
    if not output[-200:].rstrip().endswith(_REMINDER_END):
        return output
    end = len(output.rstrip())
    while output.endswith(_REMINDER_END, 0, end):
        start = output.rfind(_REMINDER_START, 0, end)
        if start <= 0 or output[start - 1] != "\n":
            break
        end = start
        while end and output[end - 1] == "\n":
            end -= 1
    return output[:end]


def _image(source: Any) -> list[Image]:
    if not (isinstance(source, dict) and isinstance(source.get("data"), str)):
        return []
    try:
        data = base64.b64decode(source["data"])
    except ValueError:
        return []
    return [Image(clean(tools.text(source, "media_type")), data)] if data else []


def _document(source: Any) -> str:
    fields = source if isinstance(source, dict) else {}
    if fields.get("type") == "text":
        return tools.text(fields, "data")
    return f"[{tools.text(fields, 'media_type') or 'attached'} document]"


def plain_text(value: Any, depth: int = 0) -> str:
    """The strings and numbers in a JSON value, one to a line."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        value = value.values()
    elif not isinstance(value, list):
        return "" if value is None or isinstance(value, bool) else str(value)
    if depth > MAX_DEPTH:
        raise RecursionError
    return "\n".join([text for item in value if (text := plain_text(item, depth + 1))])
