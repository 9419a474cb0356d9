"""Reading Copilot's events: a main session's from its whole file, a subagent's from its excerpt."""

import re
from collections.abc import Iterator
from typing import Any

from journal.agents.common.fields import Object, count_at, counts_in, first_text, object_at, text_at
from journal.agents.common.line_reader import Items
from journal.agents.common.object_reader import (
    INDENTED_JSON,
    ObjectReader,
    notice,
    recap,
    said,
    usage,
)
from journal.agents.copilot.session_files import subagent_of
from journal.model import events
from journal.model.events import Event, Record, ToolResult
from journal.model.kinds import Detail, Gap, MessageKind, RequestKind, TitleSource

# These repeat another event, or are about the client and not the work.
_SILENT = re.compile(
    r"(?:hook|permission|external_tool|user_input|elicitation|mcp|pending_messages|model)\.\w+"
    r"|assistant\.(?:turn_\w+|intent|usage|\w+_delta|message_start)|system\.message|skill\.\w+"
    r"|tool_search\.\w+|assistant\.fusion_\w+|session\.(?:schedule_|fusion_|canvas\.|permission_)\w+"
    r"|subagent\.(?:started|completed|selected|deselected|configured)"
    r"|tool\.execution_(?:partial_result|progress)"
    r"|session\.(?:\w+_(?:changed?|loaded|updated|resolved)|compaction_start|usage_\w+|idle"
    r"|task_complete|truncation|handoff|snapshot_rewind|binary_asset|context_cleared"
    r"|model_deselected|mode_notice_delivered|completion_receipt)"
)
_EXIT_CODE = re.compile(r"with exit code (-?[0-9]+)>\s*\Z")
_DECLINED = ("denied", "rejected")
_COUNTS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")


class EventReader(ObjectReader):
    document_start = INDENTED_JSON

    def read_document(self, data: bytes) -> Items:
        self.bookmark.offset += len(data)
        return [self.unknown("history-session-state")]

    def is_record(self, value: dict[str, Any]) -> bool:
        return {"type", "data", "id"} <= value.keys()

    def gaps(self) -> list[Gap]:
        """Input is counted only when the session is closed, and then with its subagents'."""
        return super().gaps() or ([Gap.INPUT_TOKENS] if self.state.get("owes_input") else [])

    def records_in(self, value: Object) -> Iterator[Record | None]:
        kind, data, subagent = text_at(value, "type"), object_at(value, "data"), subagent_of(value)
        if kind == "assistant.message":
            so_far = self.state.get("output_since_shutdown", 0)
            self.state["output_since_shutdown"] = so_far + count_at(data, "outputTokens")
        if subagent != self.state.setdefault("subagent", subagent):
            return
        if kind == "subagent.started":
            self.state["started_by"] = text_at(data, "toolCallId")
        self.set_time(value.get("timestamp"))
        identity = self.identity(value.get("id") or data, self.timestamp)
        if model := first_text(data, ("model", "chosenModel", "newModel", "selectedModel")):
            self.state["model"] = model
        if kind in ("session.start", "session.resume", "session.context_changed"):
            yield self._context(kind, data, identity)
        elif kind == "session.shutdown":
            yield self._shutdown(object_at(data, "modelMetrics"), identity)
        elif kind == "session.title_changed":
            yield Record(kind, [events.Title(TitleSource.AI, text_at(data, "title"))])
        elif (found := self._events(kind, data, identity)) is not None:
            if record := self.record(kind, identity, *found):
                record.parent_tool_use_id = self.state.get("started_by") or subagent or None
            yield record
        elif not _SILENT.fullmatch(kind):
            yield self.unknown(kind or "untyped")

    def _context(self, kind: str, data: Object, identity: str) -> Record | None:
        context = object_at(data, "context") or data
        if cwd := text_at(context, "cwd"):
            self.state.update(cwd=cwd, branch=text_at(context, "branch"))
        if kind != "session.start" or "session_id" in self.state:
            return None
        own_id = self.agent.session_id(text_at(data, "sessionId"))
        self.state.update(session_id=own_id, started_ms=self.epoch_ms)
        return self.record(kind, identity, events.SessionStart())

    def _events(self, kind: str, data: Object, identity: str) -> list[Event | None] | None:
        """Return None for a kind that is not read."""
        content, call_id = text_at(data, "content"), text_at(data, "toolCallId")
        match kind:
            case "user.message":
                return [self._from_user(data, content)]
            case "assistant.message":
                return self._reply(data, content)
            case "assistant.reasoning":
                return [said(MessageKind.THINKING, content)]
            case "tool.execution_start" if call_id == self.state.get("typed_call"):
                return []
            case "tool.execution_start":
                return [
                    self.call(call_id, text_at(data, "toolName"), data.get("arguments"), identity)
                ]
            case "tool.user_requested":
                self.state["typed_call"] = call_id
                return [said(MessageKind.COMMAND, f"!{text_at(data, 'arguments', 'command')}")]
            case "tool.execution_complete":
                return [self._result(call_id, data)]
            case "session.compaction_complete":
                summary = recap(text_at(data, "summaryContent"))
                return [events.ChapterBreak(), summary] if data.get("success") else []
            case "session.info" if data.get("infoType") == "rewind":
                return [
                    events.Rewind(self.prompts),
                    notice(Detail.CLIENT, text_at(data, "message")),
                ]
            case "session.info" | "session.warning":
                return [notice(Detail.CLIENT, text_at(data, "message"))]
            case "session.error" | "subagent.failed":
                return [
                    notice(Detail.API_ERROR, first_text(data, ("message", "error")) or "Failed")
                ]
            case "system.notification":
                return [notice(Detail.NOTIFICATION, content)]
            case "abort":
                return [notice(Detail.INTERRUPT, "Interrupted by the user")]
        return None

    def _from_user(self, data: Object, content: str) -> Event | None:
        """Copilot keeps adding sources of its own, and gives none for what was typed."""
        source = text_at(data, "source")
        is_typed = source in ("", "user") and not data.get("isAutopilotContinuation")
        if not (is_typed or (self.state["subagent"] and source.startswith("agent-"))):
            return notice(Detail.CONTEXT, content)
        detail = Detail.MID_TURN if data.get("delivery") == "steering" else None
        stand_in = "[attachment]" if data.get("attachments") else ""
        return said(MessageKind.PROMPT, content.strip() or stand_in, detail)

    def _reply(self, data: Object, content: str) -> list[Event | None]:
        used = usage(text_at(self.state, "model"), 0, count_at(data, "outputTokens"), 0)
        self.state.update(owes_input=True, replied_at=self.timestamp)
        if used:
            self.state["has_output_counts"] = True
        thinking = said(MessageKind.THINKING, text_at(data, "reasoningText"))
        return [thinking, said(MessageKind.REPLY, content), used]

    def _result(self, call_id: str, data: Object) -> Event | None:
        output = text_at(data, "result", "content") or text_at(data, "error", "message")
        if data.get("isUserRequested") or call_id == self.state.get("typed_call"):
            return said(MessageKind.COMMAND_OUTPUT, output)
        exit_code = _EXIT_CODE.search(output[-100:])
        has_failed = data.get("success") is False
        result = ToolResult(
            self.latest_call(call_id),
            output,
            is_error=has_failed or bool(exit_code and exit_code[1] != "0"),
            is_declined=has_failed and text_at(data, "error", "code") in _DECLINED,
        )
        result.subagent = events.SubagentReport(call_id, None, None)
        return result

    def _shutdown(self, metrics: Object, identity: str) -> Record | None:
        """Its counts run on from the last shutdown's, unless they have started again.

        They have if they are lower, or if their output is just that of the replies since.
        """
        state, found = self.state, []
        all_output = sum(count_at(metrics, model, "usage", "outputTokens") for model in metrics)
        if all_output and all_output == state.pop("output_since_shutdown", 0):
            state["totals"] = {}
        for model in metrics:
            now = counts_in(object_at(metrics, model, "usage"), _COUNTS)
            before = state.setdefault("totals", {}).get(model, [0] * len(now))
            added = [new - old for new, old in zip(now, before, strict=True)]
            given, output, read, written = now if min(added) < 0 else added
            state["totals"][model] = now
            output = 0 if state.get("has_output_counts") else output
            if used := usage(model, given - read - written, output, read, written):
                used.message_id, used.stop_reason = f"{identity}-{model}", RequestKind.SUM.value
                state["owes_input"] = False
                found.append(used)
        # The session may have stood open for days, and the tokens were spent before that.
        self.set_time(state.get("replied_at") or self.timestamp)
        return self.record("session.shutdown", identity, *found)
