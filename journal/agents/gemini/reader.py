"""Reading a Gemini session: lines that add and replace messages, or in older versions one document.

A message is written again whenever it grows, so each of its parts is a record of its own.
"""

import re
from collections.abc import Iterator
from typing import Any

from journal.agents.common import image_data, jsonl
from journal.agents.common.fields import (
    Object,
    content_at,
    count_at,
    first_text,
    object_at,
    objects_at,
    text_at,
)
from journal.agents.common.line_reader import Items
from journal.agents.common.object_reader import (
    INDENTED_JSON,
    ObjectReader,
    notice,
    prompt_with,
    recap,
    said,
    shell_escape,
    usage,
)
from journal.agents.common.tool_calls import plain_text
from journal.model import events
from journal.model.calls import CallKind
from journal.model.events import DamagedLine, ImageData, Record, ToolResult
from journal.model.kinds import Detail, MessageKind, TitleSource

_Records = Iterator[Record | None]

# It is much the same in every session of a project, so it is not searched.
_OPENING = "<session_context>"
_INJECTED = (
    _OPENING,
    "<hook_context>",
    "System: Please continue.",
    "System: Potential loop",
    "[System: ",
)
_WORKSPACE = re.compile(r"\*\*Workspace Directories:\*\*\s+- (.+)|working in the directory: (.+)")
_SHELL_ESCAPE = re.compile(
    r"I ran the following shell command:\n```sh\n(.*?)\n```\s+"
    r"This produced the following result:\n```\n(.*)```",
    re.DOTALL,
)
_RECAP = re.compile(r"<state_snapshot>(.*)</state_snapshot>", re.DOTALL)
# These lines close a command's result. The output above them may have any text.
_EXIT_CODE = re.compile(
    r"(?m)^Exit Code: (-?[0-9]+)(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*\s*\Z"
)
_CUT_SHORT = ("Command was automatically cancelled", "Command was cancelled by user")
_WRAPPER = re.compile(r"\A<untrusted_context>\n?|\n?</untrusted_context>\s*\Z")
_FINAL_STATUSES = ("success", "error", "cancelled")


class ChatReader(ObjectReader):
    document_start = INDENTED_JSON

    def is_record(self, value: dict[str, Any]) -> bool:
        return {"id", "timestamp", "type"} <= value.keys() or "$set" in value

    def read_document(self, data: bytes) -> Items:
        """One that is cut short gives its whole messages, and is read again once it has grown."""
        if (whole := self.parse_quickly(data)) is not None:
            self.bookmark.offset += len(data)
            return whole
        leading = jsonl.leading_objects(data)
        if leading.objects:
            self.bookmark.offset += len(data)
            return self.parse_object(leading.objects[0])
        found = filter(self.is_record, jsonl.objects_inside(leading.rest))
        header, has_messages, _ = data.partition(b'"messages"')
        items = (has_messages and self.parse_quickly(header + b'"messages": []}')) or []
        items += [item for message in found for item in self.parse_object(message)]
        if data.rstrip().endswith(b"\n}"):
            self.bookmark.offset += len(data)
            items.append(DamagedLine(1, leading.damage or jsonl.NOT_JSON))
        return items

    def records_in(self, value: Object) -> _Records:
        if "$set" in value:
            yield from self._update(object_at(value, "$set"))
        elif "$rewindTo" in value:
            yield self._rewind(text_at(value, "$rewindTo"))
        elif "sessionId" in value:
            self.state["session_id"] = self.agent.session_id(text_at(value, "sessionId"))
            self.set_time(value.get("startTime"))
            self.state.setdefault("started_ms", self.epoch_ms)
            yield self.record("header", self.identity(value["sessionId"]), events.SessionStart())
            for message in objects_at(value, "messages"):
                yield from self._message(message)
            yield _title(value)
        elif "type" in value:
            yield from self._message(value)
        else:
            yield self.unknown(next(iter(value), "empty"))

    def _update(self, changes: Object) -> _Records:
        """A new list of messages repeats old ones, under new ids after a compaction."""
        yield _title(changes)
        for message in objects_at(changes, "messages"):
            text = content_at(message, "content") if message.get("type") == "user" else ""
            if text.startswith(_INJECTED):
                yield from self._message(message)
            elif summary := _RECAP.search(text):
                self.set_time(message.get("timestamp"))
                identity = self.identity(self.state.get("session_id"), summary[1])
                yield self.record("recap", identity, events.ChapterBreak(), recap(summary[1]))

    def _rewind(self, message_id: str) -> Record | None:
        standing: list[str] = self.state.setdefault("prompt_ids", [])
        if message_id not in standing:
            return None
        del standing[standing.index(message_id) :]
        rewind = events.Rewind(len(standing))
        return Record("$rewindTo", [rewind], identity=self.identity("rewind", message_id))

    def _message(self, message: Object) -> _Records:
        self.set_time(message.get("timestamp"))
        kind, text = text_at(message, "type"), content_at(message, "content")
        # The opening message has one id in every session.
        identity = self.identity(message.get("id"), self.timestamp, kind)
        if kind == "user":
            yield self._from_user(message, text, identity)
        elif kind == "gemini":
            yield from self._reply(message, identity)
        elif kind in ("info", "warning", "error"):
            detail = Detail.API_ERROR if kind == "error" else Detail.CLIENT
            is_interrupt = text.startswith("Request cancelled")
            yield self.record(
                kind, identity, notice(Detail.INTERRUPT if is_interrupt else detail, text)
            )
        else:
            yield self.unknown(kind)

    def _from_user(self, message: Object, text: str, identity: str) -> Record | None:
        parts = objects_at(message, "content")
        if any("functionResponse" in part for part in parts):
            return None
        if text.startswith(_OPENING):
            if workspace := _WORKSPACE.search(text):
                self.state["cwd"] = (workspace[1] or workspace[2]).strip()
            return self.record("opening", identity, events.SessionStart())
        if text.startswith(_INJECTED):
            return self.record("context", identity, notice(Detail.CONTEXT, text))
        if ran := _SHELL_ESCAPE.match(text):
            return self.record("shell", identity, *shell_escape(ran[1], ran[2]))
        typed = content_at(message, "displayContent") or text
        if prompt := prompt_with(typed, _images(parts)):
            standing = self.state.setdefault("prompt_ids", [])
            if text_at(message, "id") not in standing:
                standing.append(text_at(message, "id"))
        # What was added to the prompt, such as the files that it mentions.
        added = "\n".join(text_at(part, "text") for part in parts[1:]) if typed != text else ""
        # A document just loses its rewound turns. A new prompt in the place of one shows that.
        rewind = events.Rewind(self.prompts) if prompt and self.state.get("is_document") else None
        return self.record("user", identity, rewind, prompt, notice(Detail.CONTEXT, added))

    def _reply(self, message: Object, identity: str) -> _Records:
        thoughts = (
            f"**{text_at(one, 'subject')}** {text_at(one, 'description').strip()}".removeprefix(
                "**** "
            )
            for one in objects_at(message, "thoughts")
        )
        thinking = said(MessageKind.THINKING, "\n\n".join(thoughts))
        yield self.record("thoughts", f"{identity}t", thinking)
        spoken = [part for part in objects_at(message, "content") if not part.get("thought")]
        text = text_at(message, "content") or content_at(spoken)
        if reply := said(MessageKind.REPLY, text):
            reply.draft_of = identity
            yield self.record("gemini", self.identity(identity, len(reply.text)), reply)
        tokens = object_at(message, "tokens")
        cached = count_at(tokens, "cached")
        fresh = count_at(tokens, "input") - cached + count_at(tokens, "tool")
        output = count_at(tokens, "output") + count_at(tokens, "thoughts")
        if used := usage(text_at(message, "model"), fresh, output, cached):
            used.message_id = identity
            yield self.record("tokens", self.identity(identity, fresh, output, cached), used)
        for index, call in enumerate(objects_at(message, "toolCalls")):
            yield from self._call(call, self.identity(identity, call.get("id") or index))

    def _call(self, given: Object, identity: str) -> _Records:
        call = self.call(text_at(given, "id"), text_at(given, "name"), given.get("args"), identity)
        yield self.record("call", identity, call)
        if (status := given.get("status")) not in _FINAL_STATUSES:
            return
        parts = objects_at(given, "result")
        responses = [object_at(part, "functionResponse", "response") for part in parts]
        texts = (first_text(one, ("output", "error")) or plain_text(one) for one in responses)
        output = "\n".join(filter(None, [*texts, content_at(given, "result")]))
        output = _WRAPPER.sub("", output) if output.startswith("<untrusted") else output
        result = ToolResult(
            call.tool_use_id,
            output or text_at(given, "resultDisplay"),
            is_error=status != "success" or (call.kind == CallKind.COMMAND and _has_failed(output)),
            images=_images(parts),
            is_declined=status == "cancelled",
        )
        if agent_id := text_at(given, "agentId"):
            result.subagent = events.SubagentReport(agent_id, None, None)
        # The call has the time at which it ended.
        started = self.timestamp
        self.set_time(given.get("timestamp") or started)
        yield self.record("result", f"{identity}r", result)
        self.set_time(started)


def _has_failed(output: str) -> bool:
    exit_code = _EXIT_CODE.search(output)
    return output.startswith(_CUT_SHORT) or bool(exit_code and exit_code[1] != "0")


def _title(fields: Object) -> Record | None:
    summary = text_at(fields, "summary")
    return Record("summary", [events.Title(TitleSource.AI, summary)]) if summary else None


def _images(parts: list[Object]) -> list[ImageData]:
    inline = (object_at(part, "inlineData") for part in parts)
    return [
        image
        for one in inline
        if text_at(one, "mimeType").startswith("image/")
        for image in image_data.from_base64(text_at(one, "data"), text_at(one, "mimeType"))
    ]
