"""The blocks that a message's content is made of."""

import re
from typing import Any

from journal.agents.claude_code import layout, schema, tools
from journal.agents.common import image_data
from journal.agents.common.fields import text_at
from journal.agents.common.tool_calls import plain_text, tool_use
from journal.model import events
from journal.model.events import Event, ImageData, Text, ToolResult
from journal.model.kinds import MessageKind, Role
from journal.text import clean

_REMINDER_START, _REMINDER_END = "<system-reminder>", "</system-reminder>"
_PERSISTED = re.compile(r"<persisted-output>\s*[^\n]{0,200}?saved to: ?([^\n]+)")
_BACKGROUND = re.compile(
    r"Command (?:running in background|was manually backgrounded|.{0,100}moved to the background)"
)
_AGENT_ID = re.compile(r"agentId: ([\w-]+)")


def user_text(content: schema.Content) -> Text:
    """Join all the text and images of a message that are not tool results.

    It counts as a prompt until `speaker.classify` has looked at it.
    """
    if not isinstance(content, list):
        return Text(MessageKind.PROMPT, Role.USER, clean(content or ""))
    texts: list[str] = []
    images: list[ImageData] = []
    indexes: list[int] = []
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
        indexes.append(index)
    text = clean("\n".join(filter(None, texts)))
    return Text(MessageKind.PROMPT, Role.USER, text, block=min(indexes, default=0), images=images)


def assistant_event(block: schema.Block | str, index: int, record_id: str) -> Event | None:
    if isinstance(block, str):
        block = schema.Block("text", block)
    if block.type.endswith("tool_use"):
        name = clean(block.name or "unknown")
        return tool_use(block.id or f"{record_id}-{index}", name, block.input, tools.describe)
    if block.tool_use_id:
        return tool_result(block, index, None)
    if block.type == "thinking":
        kind, text = MessageKind.THINKING, block.thinking
    else:
        kind, text = MessageKind.REPLY, block.text
    text = clean(text or "").strip()
    return Text(kind, Role.ASSISTANT, text, block=index) if text else None


def tool_result(block: schema.Block, index: int, extra: schema.ToolUseResult | None) -> ToolResult:
    images: list[ImageData] = []
    content = block.content
    if isinstance(content, list):
        content = "\n".join(filter(None, (_result_part(part, images) for part in content)))
    output = _without_reminders(clean(content if isinstance(content, str) else plain_text(content)))
    result = ToolResult(block.tool_use_id or "", output, bool(block.is_error), index, images)
    result.is_background = bool(_BACKGROUND.match(output))
    if stub := _PERSISTED.match(output):
        base_name = re.split(r"[/\\]", stub[1].strip())[-1]
        result.side_file = f"{layout.TOOL_RESULTS_FOLDER}/{base_name}" if base_name else None
    if extra and extra.agent_id:
        result.subagent = events.SubagentReport(
            extra.agent_id, extra.total_tokens, extra.total_duration_ms
        )
    elif "agentId: " in output and (named := _AGENT_ID.findall(output)):
        result.subagent = events.SubagentReport(
            named[-1], _usage_figure("total_tokens", output), _usage_figure("duration_ms", output)
        )
    return result


def _result_part(part: Any, images: list[ImageData]) -> str:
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


def _usage_figure(name: str, output: str) -> int | None:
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


def _image(source: Any) -> list[ImageData]:
    return image_data.from_base64(text_at(source, "data"), text_at(source, "media_type"))


def _document(source: Any) -> str:
    fields = source if isinstance(source, dict) else {}
    if fields.get("type") == "text":
        return text_at(fields, "data")
    return f"[{text_at(fields, 'media_type') or 'attached'} document]"
