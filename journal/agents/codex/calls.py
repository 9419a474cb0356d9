"""Codex's calls and their results. A slow command ends in a later call, which polls it."""

import re
from collections.abc import Iterator
from typing import Any

from journal.agents.codex import results
from journal.agents.codex.commands import POLLED_COMMAND
from journal.agents.common import bounded, image_data, lenient_json
from journal.agents.common.fields import Object, object_at, objects_at, text_at
from journal.agents.common.object_reader import ObjectReader
from journal.agents.common.tool_calls import plain_text
from journal.model.events import Event, ImageData, SubagentReport, ToolResult

# The provider runs these, so they have no result of their own.
_HOSTED_CALLS = ("web_search_call", "image_generation_call")
_POLLING_TOOLS = {"write_stdin": "session_id", "wait": "cell_id"}
_POLL_IN_SCRIPT = re.compile(r"""write_stdin\(\{\s*["']?session_id["']?:\s*([0-9]+)""")
_REMEMBERED = 100


class Calls:
    def __init__(self, reader: ObjectReader) -> None:
        self._reader = reader
        # By call id: its tool, its command, and the call that started that command.
        self._open: dict[str, list[str]] = reader.state.setdefault("open_calls", {})
        # By the key that polls name it with: a command, and the call that started it.
        self._running: dict[str, list[str]] = reader.state.setdefault("running", {})

    def start(self, item: Object, given: Any, identity: str) -> Iterator[Event]:
        kind, call_id = text_at(item, "type"), text_at(item, "call_id")
        name = text_at(item, "name") or kind.removesuffix("_call")
        if (namespace := text_at(item, "namespace")).startswith("mcp__"):
            name = f"{namespace.rstrip('_')}__{name.lstrip('_')}"
        command, started_by = self._running.get(_polled(name, given), ["", ""])
        if command:
            given = {**given, POLLED_COMMAND: command}
        call = self._reader.call(call_id or f"{name}-{identity}", name, given, identity)
        yield call
        if kind in _HOSTED_CALLS:
            yield ToolResult(call.tool_use_id, "", is_error=item.get("status") == "failed")
        else:
            bounded.put(self._open, call_id, [name, call.command, started_by], _REMEMBERED)

    def expect_subagent(self, thread: str) -> None:
        """Newer versions name it in an event, just before the result of the call."""
        self._reader.state["spawned"] = thread

    def end(self, item: Object) -> ToolResult:
        call_id, parts = text_at(item, "call_id"), objects_at(item, "output")
        tool, command, started_by = self._open.pop(call_id, ["", "", ""])
        whole = item.get("output", item.get("tools"))
        outcome = results.read(
            [text_at(part, "text") for part in parts] or [plain_text(whole)], tool
        )
        result = ToolResult(
            self._reader.latest_call(call_id),
            outcome.output,
            outcome.is_error,
            images=images_in(parts),
            is_declined=outcome.is_declined,
            is_background=outcome.running_as is not None,
            continues=started_by or None,
        )
        if outcome.running_as:
            running = [command, started_by or result.tool_use_id]
            bounded.put(self._running, outcome.running_as, running, _REMEMBERED)
        if tool == "spawn_agent" and not outcome.is_error:
            named = text_at(lenient_json.object_in(outcome.output), "agent_id")
            if thread := named or self._reader.state.pop("spawned", ""):
                result.subagent = SubagentReport(thread, None, None)
        return result


def _polled(tool: str, given: Any) -> str:
    """Name the command that a call asks after, as an `Outcome` does."""
    if tool == "exec" and "exec_command" not in (script := text_at(given, "input")):
        named = _POLL_IN_SCRIPT.search(script)
        return f"session_id {named[1]}" if named else ""
    key = _POLLING_TOOLS.get(tool, "")
    return f"{key} {object_at(given).get(key)}"


def input_of(call: Object) -> Any:
    if prompt := text_at(call, "revised_prompt"):
        return {"description": prompt}
    if text := text_at(call, "input"):
        return {"input": text}
    if text := text_at(call, "arguments"):
        return lenient_json.object_in(text) or ({} if text == "{}" else text)
    return call.get("action", call.get("arguments"))


def images_in(parts: list[Object]) -> list[ImageData]:
    return [image for part in parts for image in image_data.from_url(text_at(part, "image_url"))]
