"""Reading the lines that `stores` writes, with messages of OpenCode 1.x or 2.x.

A fork gives its copies new ids, so a record is known by its message's time and by what it says.
"""

import re
from collections.abc import Iterator
from typing import Any

from journal.agents.common import image_data
from journal.agents.common.fields import (
    Object,
    content_at,
    count_at,
    first_text,
    object_at,
    objects_at,
    text_at,
    value_at,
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
from journal.model import events
from journal.model.calls import CallKind
from journal.model.events import Event, Record, ToolResult
from journal.model.kinds import Detail, MessageKind, TitleSource

_Records = Iterator[Record | None]

_UNTITLED = re.compile(r"(?:New|Child) session - \d{4}-")
_SILENT_PARTS = ("step-start", "step-finish", "patch", "snapshot", "file", "agent", "retry")
_SILENT_MESSAGES = ("agent-switched", "model-switched", "location-switched", "idle")
# OpenCode stores a `!command` as this prompt, and a reply that makes the call.
_SHELL_ESCAPE = "The following tool was executed by the user"
_FILE_WRAPPER = re.compile(
    r"\A(?:<path>.*</path>\n<type>\w+</type>\n<\w+>|<file>)\n?|\n?</(?:content|entries|file)>\Z"
)
_DECLINED = re.compile(r"(?:Error: )?(?:The user (?:rejected|dismissed)|Tool execution aborted)")


class MessageReader(ObjectReader):
    _created: object  # of the message in hand

    def is_record(self, value: dict[str, Any]) -> bool:
        return "time" in value and ("role" in value or "content" in value)

    def records_in(self, value: Object) -> _Records:
        if header := object_at(value, "session"):
            yield self._header(header)
            return
        self.set_time(value_at(value, "time", "created"))
        self._created = self.epoch_ms or value.get("id")
        kind, text = first_text(value, ("role", "type")), text_at(value, "text")
        if cwd := text_at(value, "path", "cwd") or text_at(value, "location", "directory"):
            self.state["cwd"] = cwd
        parts = [object_at(part, "data") for part in objects_at(value, "parts")]
        if kind == "user":
            yield from self._from_user(parts or [{"type": "text", "text": text}])
        elif kind == "assistant":
            yield from self._reply(value, parts or objects_at(value, "content"))
        elif kind in ("synthetic", "system", "skill"):
            yield self._record("context", text, notice(Detail.CONTEXT, text))
        elif kind == "shell":
            output = text_at(value, "output") or text_at(value, "output", "output")
            yield self._record(kind, "", *shell_escape(text_at(value, "command"), output))
        elif kind == "compaction":
            if value.get("status") in (None, "completed"):
                yield self._recap(text_at(value, "summary"))
        elif kind not in _SILENT_MESSAGES:
            yield self.unknown(kind or "undecoded")

    def _record(self, kind: str, content: object, *found: Event | None) -> Record | None:
        return self.record(kind, self.identity(self._created, kind, content), *found)

    def _header(self, header: Object) -> Record | None:
        self.set_time(header.get("time_created"))
        self.state.update(
            session_id=self.agent.session_id(text_at(header, "id")),
            cwd=text_at(header, "directory"),
            started_ms=self.epoch_ms,
        )
        title = text_at(header, "title")
        is_named = title and not _UNTITLED.match(title)
        return Record("session", [events.Title(TitleSource.AI, title)]) if is_named else None

    def _from_user(self, parts: list[Object]) -> _Records:
        texts = [part for part in parts if part.get("type") == "text"]
        typed = content_at([part for part in texts if not _is_added(part)])
        added = content_at([part for part in texts if _is_added(part)])
        self.state["is_shell_escape"] = added == _SHELL_ESCAPE
        images = [image for part in parts for image in image_data.from_url(text_at(part, "url"))]
        if prompt := prompt_with(_unquoted(typed), images):
            # Rewound rows are deleted. A new prompt in the place of a known one shows that.
            yield self._record("user", typed, events.Rewind(self.prompts), prompt)
        if added != _SHELL_ESCAPE:
            yield self._record("context", added, notice(Detail.CONTEXT, added))
        for part in parts:
            if (kind := text_at(part, "type")) == "subtask":
                typed = f"/{text_at(part, 'command')} {text_at(part, 'description')}"
                yield self._record(kind, typed, said(MessageKind.COMMAND, typed))
            elif kind not in ("text", "compaction", *_SILENT_PARTS):
                yield self.unknown(f"part/{kind or 'undecoded'}")

    def _reply(self, message: Object, parts: list[Object]) -> _Records:
        completed = value_at(message, "time", "completed")
        for index, part in enumerate(parts):
            kind, text = text_at(part, "type"), text_at(part, "text")
            if kind == "tool":
                yield from self._call(part)
            elif kind == "text" and message.get("summary") is not True:
                if reply := said(MessageKind.REPLY, text):
                    reply.draft_of = f"{self._created} {index}"
                yield self._record(kind, text, reply)
            elif kind in ("text", "reasoning"):
                if completed or value_at(part, "time", "end"):
                    yield self._thought_or_recap(kind, text)
            elif kind not in _SILENT_PARTS:
                yield self.unknown(f"part/{kind or 'undecoded'}")
        if error := object_at(message, "error"):
            name = first_text(error, ("name", "type"))
            text = text_at(error, "data", "message") or text_at(error, "message") or name
            detail = Detail.INTERRUPT if "abort" in name.lower() else Detail.API_ERROR
            yield self._record("error", text, notice(detail, text))
        yield self._tokens(message, completed)

    def _thought_or_recap(self, kind: str, text: str) -> Record | None:
        if kind == "reasoning":
            return self._record(kind, text, said(MessageKind.THINKING, text))
        return self._recap(text)

    def _recap(self, text: str) -> Record | None:
        return self._record("recap", text, events.ChapterBreak(), recap(text))

    def _call(self, part: Object) -> _Records:
        state, call_id = object_at(part, "state"), first_text(part, ("callID", "id"))
        status, name = text_at(state, "status"), first_text(part, ("tool", "name"))
        is_over = status in ("completed", "error")
        error = text_at(state, "error") or text_at(state, "error", "message")
        printed = text_at(state, "output") or content_at(state, "content")
        if name == "read":
            printed = _FILE_WRAPPER.sub("", printed)
        output = "\n".join(filter(None, [error, printed or text_at(state, "metadata", "output")]))
        if self.state.get("is_shell_escape"):
            ran = shell_escape(text_at(state, "input", "command"), output) if is_over else ()
            yield self._record("shell", call_id, *ran)
            return
        if status in ("pending", "streaming"):
            return
        identity = self.identity(self._created, "call", call_id)
        call = self.call(call_id, name, state.get("input"), identity)
        yield self.record("call", identity, call)
        if is_over:
            is_command = call.kind == CallKind.COMMAND
            if failure := _how_it_failed(object_at(state, "metadata")) if is_command else "":
                output = f"{failure}\n{output}"
            result = ToolResult(call.tool_use_id, output, bool(failure) or status == "error")
            result.is_error |= name == "invalid"
            result.is_declined = bool(_DECLINED.match(error))
            if child := first_text(object_at(state, "metadata"), ("sessionId", "sessionID")):
                result.subagent = events.SubagentReport(child, None, None)
            yield self._record("result", call_id, result)

    def _tokens(self, message: Object, completed: object) -> Record | None:
        tokens = object_at(message, "tokens")
        fresh, output = count_at(tokens, "input"), count_at(tokens, "output")
        read, written = count_at(tokens, "cache", "read"), count_at(tokens, "cache", "write")
        # In some versions the output has the reasoning in it, which the total shows.
        if count_at(tokens, "total") != fresh + output + read + written:
            output += count_at(tokens, "reasoning")
        model = text_at(message, "modelID") or text_at(message, "model", "id")
        used = usage(model, fresh, output, read, written)
        record = self._record("tokens", (fresh, output, read, written), used)
        if record and completed:
            # The reply's work ends here. Whether it is a copy goes by its start.
            self.set_time(completed)
            record.timestamp, record.epoch_ms = self.timestamp, self.epoch_ms
        return record


def _is_added(part: Object) -> bool:
    return bool(part.get("synthetic") or part.get("ignored"))


def _how_it_failed(metadata: Object) -> str:
    """A command that was killed has no exit code."""
    exit_code = metadata.get("exit", 0)
    if exit_code is None or metadata.get("timeout") is True:
        return "Did not exit"
    return f"Exit code {exit_code}" if type(exit_code) is int and exit_code else ""


def _unquoted(prompt: str) -> str:
    """`opencode run` puts quotes around an argument with spaces."""
    is_quoted = len(prompt) > 2 and prompt[0] == prompt.rstrip()[-1] == '"'
    inside = prompt.rstrip()[1:-1]
    return (
        inside.replace('\\"', '"') if is_quoted and not re.search(r'(?<!\\)"', inside) else prompt
    )
