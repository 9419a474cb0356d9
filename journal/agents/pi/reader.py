"""Reading a pi session, whose entries form a tree.

An entry is known by its time and its content. The first format has no ids, and those of the later
ones are too short to be unique. A fork keeps both time and content, and so does an upgrade.
"""

from collections.abc import Iterator
from typing import Any

from journal import paths
from journal.agents.common import image_data
from journal.agents.common.fields import (
    Object,
    content_at,
    counts_in,
    first_text,
    object_at,
    objects_at,
    text_at,
)
from journal.agents.common.object_reader import (
    ObjectReader,
    notice,
    prompt_with,
    recap,
    said,
    shell_escape,
    usage,
)
from journal.agents.pi import id_in_name
from journal.model import events
from journal.model.events import Event, ImageData, Record, ToolResult, Usage
from journal.model.kinds import Detail, MessageKind, TitleSource

_SILENT_TYPES = ("model_change", "thinking_level_change", "custom", "label", "context_edit")
_ABORTED = ("Command aborted", "Operation aborted")


class EntryReader(ObjectReader):
    def is_record(self, value: dict[str, Any]) -> bool:
        return "type" in value and isinstance(value.get("timestamp"), str)

    def records_in(self, value: Object) -> Iterator[Record | None]:
        self.set_time(value.get("timestamp"))
        kind, message = text_at(value, "type"), object_at(value, "message")
        if kind == "session":
            self._header(value)
            # A fork's header is later than the entries that follow it, so it sets no time.
            if "origin" not in self.state:
                yield self.record(kind, self.identity(value.get("id")), events.SessionStart())
            return
        if writer := self.state.get("origin" if self.is_copy() else "own_id"):
            self.state["session_id"] = self.agent.session_id(writer)
        yield self._branch(value)
        if kind == "message":
            yield self._message(message)
        elif kind in ("compaction", "branch_summary"):
            yield self._summary(kind, value)
        elif kind == "usage":
            yield self.record(
                kind, self.identity(self.timestamp, value.get("usage")), self._usage(value)
            )
        elif kind == "custom_message":
            yield self._message({**value, "role": "custom", "timestamp": None})
        elif kind == "session_info":
            yield Record(kind, [events.Title(TitleSource.CUSTOM, text_at(value, "name"))])
        elif kind not in _SILENT_TYPES:
            yield self.unknown(kind)
        if entry_id := text_at(value, "id"):
            self.state.setdefault("depths", {})[entry_id] = self.prompts
            self.state["leaf"] = entry_id

    def _header(self, header: Object) -> None:
        own_id, origin = (
            text_at(header, "id"),
            first_text(header, ("parentSession", "branchedFrom")),
        )
        self.state.update(cwd=text_at(header, "cwd"), own_id=own_id)
        if origin:
            self.state.update(origin=id_in_name(paths.name(origin)), started_ms=self.epoch_ms)

    def _branch(self, entry: Object) -> Record | None:
        """An entry that does not go on from the last one leaves what lay between behind."""
        parent, depths = text_at(entry, "parentId"), self.state.get("depths", {})
        is_new = "parentId" in entry and text_at(entry, "id") not in depths
        if not is_new or parent == self.state.get("leaf", "") or (parent and parent not in depths):
            return None
        self.state["prompts"] = depths.get(parent, 0)
        identity = self.identity(self.timestamp, "branch", parent)
        return self.record("branch", identity, events.Rewind(self.prompts))

    def _summary(self, kind: str, entry: Object) -> Record | None:
        text = text_at(entry, "summary")
        identity, used = self.identity(self.timestamp, kind, text), self._usage(entry)
        if kind == "compaction":
            return self.record(kind, identity, events.ChapterBreak(), recap(text), used)
        return self.record(kind, identity, notice(Detail.CONTEXT, text), used)

    def _message(self, message: Object) -> Record | None:
        role, text = text_at(message, "role"), content_at(message, "content")
        parts, call_id = objects_at(message, "content"), _call_id(message, "toolCallId")
        known_by = call_id or text or [_call_id(part, "id") for part in parts]
        identity = self.identity(self.timestamp, message.get("timestamp"), known_by)
        if role == "user":
            prompt = prompt_with(text, _images(parts))
            # `/skill:name words` is stored as the skill's text, with the words after it.
            if prompt and text.startswith("<skill "):
                prompt.own_words = text.rpartition("</skill>")[2].strip()
            return self.record(role, identity, prompt)
        if role == "assistant":
            return self.record(role, identity, *self._reply(message, identity))
        if role == "toolResult":
            is_error = message.get("isError") is True
            result = ToolResult(self.latest_call(call_id), text, is_error, images=_images(parts))
            result.is_declined = is_error and text.rstrip().endswith(_ABORTED)
            return self.record(role, identity, result, self._usage(message))
        if role == "bashExecution":
            ran = shell_escape(text_at(message, "command"), text_at(message, "output"))
            return self.record(role, identity, *ran)
        if role in ("custom", "hookMessage"):
            return self.record("custom", identity, notice(Detail.CONTEXT, text))
        return None if role == "system" else self.unknown(f"message/{role}")

    def _reply(self, message: Object, identity: str) -> Iterator[Event | None]:
        self.state["model"] = text_at(message, "model")
        for index, part in enumerate(objects_at(message, "content")):
            if part.get("type") == "toolCall":
                name, given = text_at(part, "name"), part.get("arguments")
                yield self.call(_call_id(part, "id"), name, given, f"{identity}{index}")
            elif part.get("type") == "thinking":
                yield said(MessageKind.THINKING, text_at(part, "thinking"))
            else:
                yield said(MessageKind.REPLY, text_at(part, "text"))
        if message.get("stopReason") == "aborted":
            yield notice(Detail.INTERRUPT, text_at(message, "errorMessage") or "Aborted")
        elif message.get("stopReason") == "error":
            yield notice(Detail.API_ERROR, text_at(message, "errorMessage") or "Error")
        yield self._usage(message)

    def _usage(self, holder: Object) -> Usage | None:
        names = ("input", "output", "cacheRead", "cacheWrite")
        fresh, output, read, written = counts_in(object_at(holder, "usage"), names)
        return usage(
            text_at(holder, "model") or text_at(self.state, "model"), fresh, output, read, written
        )


def _call_id(holder: Object, key: str) -> str:
    """With OpenAI, the id of the call's item follows the call's own."""
    return text_at(holder, key).partition("|")[0]


def _images(parts: list[Object]) -> list[ImageData]:
    return [
        image
        for part in parts
        if part.get("type") == "image"
        for image in image_data.from_base64(text_at(part, "data"), text_at(part, "mimeType"))
    ]
