"""Reading a rollout.

Its `response_item` lines are what the model saw, and its `event_msg` lines what the screen showed.
Both have the prompts and the replies. Prompts are taken from events, and all else from items.
"""

from collections.abc import Iterator
from typing import Any

from journal.agents.codex import calls, replies, results, rollouts, user_text
from journal.agents.codex.turns import Turns
from journal.agents.common.fields import (
    Object,
    content_at,
    count_at,
    counts_in,
    object_at,
    objects_at,
    text_at,
)
from journal.agents.common.object_reader import (
    ObjectReader,
    notice,
    recap,
    said,
    shell_escape,
    usage,
)
from journal.agents.common.prefixed_agent import PrefixedAgent
from journal.model import events
from journal.model.events import Bookmark, Event, Record
from journal.model.kinds import Detail, Gap, MessageKind, TitleSource

_Records = Iterator[Record | None]

# These repeat an item, or say nothing about the work. So does any event that ends so.
_SILENT_ENDINGS = ("_begin", "_end", "_delta")
_SILENT_TYPES = frozenset(
    """agent_message agent_reasoning agent_reasoning_raw_content compaction compaction_summary
    compaction_trigger context_compacted context_compaction dynamic_tool_call_request
    dynamic_tool_call_response ghost_snapshot guardian_assessment
    inter_agent_communication_metadata item_started realtime_item retained_context
    security_risk_score thread_goal_updated thread_settings_applied
    token_usage_record undo_completed view_image_tool_call world_state
    AgentMessage CollabAgentToolCall CommandExecution ContextCompaction DynamicToolCall Extension
    FileChange HookPrompt ImageGeneration ImageView McpToolCall Plan Reasoning Sleep
    WebSearch""".split()
)

_COUNTS = ("input_tokens", "cached_input_tokens", "output_tokens", "cache_write_input_tokens")


class RolloutReader(ObjectReader):
    def __init__(self, agent: PrefixedAgent, bookmark: Bookmark) -> None:
        super().__init__(agent, bookmark)
        self._turns = Turns(self.state)
        self._calls = calls.Calls(self)

    def is_record(self, value: dict[str, Any]) -> bool:
        return "payload" in value and "timestamp" in value

    def is_copy(self) -> bool:
        return bool(self._turns.copied_from)

    def gaps(self) -> list[Gap]:
        return super().gaps() + ([Gap.TIMES] if self.state.get("is_bare") else [])

    def records_in(self, value: Object) -> _Records:
        kind, payload = text_at(value, "type"), object_at(value, "payload")
        # A third of all lines only repeat others.
        if kind == "event_msg" and _is_silent(text_at(payload, "type")):
            return
        self.set_time(value.get("timestamp"))
        if self._turns.copied_from:
            self._turns.add_copied_line(count_at(value, "ordinal"), self.epoch_ms)
        if kind == "response_item":
            yield from self._item(payload, is_bare=False)
        elif kind == "event_msg":
            yield from self._event(text_at(payload, "type"), payload)
        elif header := rollouts.header_in(value):
            yield self._header(header, is_bare=not kind)
        elif kind == "turn_context":
            self._remember(cwd=text_at(payload, "cwd"), model=text_at(payload, "model"))
            if turn_id := text_at(payload, "turn_id"):
                self._turns.start(turn_id, self.epoch_ms)
        elif kind == "compacted":
            summary = text_at(payload, "message")
            yield self._turn_record(kind, summary, events.ChapterBreak(), recap(summary))
        elif kind == "inter_agent_communication":
            yield self._mail(content_at(payload, "content"))
        elif "payload" in value:
            yield None if kind in _SILENT_TYPES else self.unknown(kind)
        elif "record_type" not in value:
            yield from self._item(value, is_bare=True)

    def _remember(self, **values: str) -> None:
        self.state.update({name: value for name, value in values.items() if value})

    def _turn_record(self, kind: str, content: object, *found: Event | None) -> Record | None:
        return self._record(kind, self._next_identity(kind, content), *found)

    def _next_identity(self, kind: str, content: object, stream: str = "") -> str:
        return self._turns.numbered(self.identity(self._turns.turn, kind, content), stream)

    def _record(self, kind: str, identity: str, *found: Event | None) -> Record | None:
        if writer := self._turns.copied_from or self._turns.thread:
            self.state["session_id"] = self.agent.session_id(writer)
        return self.record(kind, identity, *found)

    def _header(self, header: Object, *, is_bare: bool) -> Record | None:
        is_first = not self._turns.thread
        self._turns.add_header(header, self.epoch_ms)
        if text_at(header, "id") == self._turns.thread:
            self._remember(cwd=text_at(header, "cwd"), branch=text_at(header, "git", "branch"))
        if not is_first:
            return None
        self.state.update(is_bare=is_bare, is_subagent=rollouts.is_subagent(header))
        return self._record(
            "session_meta", self.identity(self._turns.thread), events.SessionStart()
        )

    # Events ---------------------------------------------------------------------------------------

    def _event(self, kind: str, event: Object) -> _Records:
        item = object_at(event, "item")
        # The paginated format has items in the place of some events.
        match name := text_at(item, "type") if kind == "item_completed" else kind:
            case "token_count":
                yield self._tokens(info) if (info := object_at(event, "info")) else None
            case "user_message":
                yield self._prompt(text_at(event, "message"), kind)
            case "UserMessage":
                yield self._prompt(content_at(item, "content"), kind)
            case "task_started" | "turn_started":
                self._turns.start(text_at(event, "turn_id"), self.epoch_ms)
            case "task_complete" | "turn_complete":
                self._end_turn()
                if duration := count_at(event, "duration_ms"):
                    yield self._turn_record("task_complete", "", events.TurnEnd(duration))
            case "turn_aborted":
                self._end_turn()
                yield self._turn_record(
                    kind, "", notice(Detail.INTERRUPT, "Interrupted by the user")
                )
            case "error":
                message = text_at(event, "message")
                yield self._turn_record(kind, message, notice(Detail.API_ERROR, message))
            case "entered_review_mode" | "EnteredReviewMode":
                self.state["is_reviewing"] = True
                typed = f"/review {text_at(item or event, 'user_facing_hint')}"
                yield self._turn_record("review", typed, said(MessageKind.COMMAND, typed))
            case "exited_review_mode" | "ExitedReviewMode":
                self.state["is_reviewing"] = False
            case "thread_name_updated":
                yield Record(
                    kind, [events.Title(TitleSource.CUSTOM, text_at(event, "thread_name"))]
                )
            case "thread_rolled_back":
                self.state["prompts"] = max(self.prompts - count_at(event, "num_turns"), 0)
                yield self._turn_record(kind, "", events.Rewind(self.prompts))
                self._turns.roll_back(self.prompts)
            case "sub_agent_activity" | "SubAgentActivity":
                if (item or event).get("kind") == "started":
                    self._calls.expect_subagent(text_at(item or event, "agent_thread_id"))
            case _ if not _is_silent(name):
                yield self.unknown(f"event_msg/{name}")

    def _end_turn(self) -> None:
        self._turns.end()
        self.state["is_reviewing"] = False

    def _prompt(self, text: str, stream: str) -> Record | None:
        if self.state.get("is_reviewing") or user_text.is_never_typed(text):
            return None
        text, detail = text.strip() or "[image]", None
        if self._turns.has_prompt:
            detail = Detail.MID_TURN
        self._turns.add_prompt(text, self.epoch_ms)
        identity = self._next_identity("prompt", text, stream)
        # What a subagent has inherited is no task of its own.
        if self.state.get("is_subagent") and self.is_copy():
            return self._record("prompt", identity, notice(Detail.CONTEXT, text))
        prompt = said(MessageKind.PROMPT, text, detail)
        assert prompt
        prompt.own_words = user_text.own_words(text)
        return self._record("prompt", identity, prompt)

    def _tokens(self, info: Object) -> Record | None:
        """The running total only shows whether the last reply's count is a new one."""
        total, last = object_at(info, "total_token_usage"), object_at(info, "last_token_usage")
        totals = counts_in(total, _COUNTS[:3])
        before, self.state["total"] = self.state.get("total"), totals
        # A thread that goes on from another file may open by repeating that one's last count.
        if totals == before or not (before or self.state.get("has_answered")):
            return None
        given, cached, output, written = counts_in(last, _COUNTS)
        used = usage(
            text_at(self.state, "model"), given - cached - written, output, cached, written
        )
        return self._turn_record("token_count", totals, used)

    # Items ----------------------------------------------------------------------------------------

    def _item(self, item: Object, *, is_bare: bool) -> _Records:
        kind, role = text_at(item, "type"), item.get("role")
        if role in (None, "assistant"):
            self.state["has_answered"] = True
        if kind == "message" and role == "assistant":
            text = replies.readable(content_at(item, "content"))
            yield self._turn_record("reply", text, said(MessageKind.REPLY, text))
        elif kind == "message":
            yield from self._user_item(item, is_bare) if role == "user" else ()
        elif kind == "reasoning":
            if text := content_at(item, "content") or content_at(item, "summary"):
                yield self._turn_record(kind, text, said(MessageKind.THINKING, text))
        elif kind == "agent_message":
            yield self._mail(content_at(item, "content"))
        elif kind.endswith("_call"):
            given, call_id = calls.input_of(item), text_at(item, "call_id")
            identity = self._next_identity("call", call_id or given)
            yield self._record(kind, identity, *self._calls.start(item, given, identity))
        elif kind.endswith("_output"):
            result = self._calls.end(item)
            if result.output.startswith(results.FORK_NOTICE):
                self._turns.end_copy()
            yield self._turn_record("result", text_at(item, "call_id"), result)
        elif kind not in _SILENT_TYPES:
            yield self.unknown(kind or "untyped")

    def _user_item(self, item: Object, is_bare: bool) -> _Records:
        parts = objects_at(item, "content")
        texts = list(filter(None, (text_at(part, "text") for part in parts)))
        for text in filter(user_text.is_injected, texts):
            self._remember(cwd=user_text.directory(text))
            if ran := user_text.shell_command(text):
                yield self._turn_record("shell", text, *shell_escape(*ran))
            elif user_text.is_worth_showing(text):
                is_news = text.startswith("<subagent_notification>")
                detail = Detail.NOTIFICATION if is_news else Detail.CONTEXT
                yield self._turn_record("context", text, notice(detail, text))
        if is_bare and (typed := [text for text in texts if not user_text.is_injected(text)]):
            yield self._prompt("\n".join(typed), "item")
        if (images := calls.images_in(parts)) and (
            attached := notice(Detail.CONTEXT, "Attached image")
        ):
            attached.images = images
            yield self._turn_record("image", "", attached)

    def _mail(self, text: str) -> Record | None:
        """Agents of one tree write to each other, and that is how a subagent may get its task."""
        if text.startswith("Message Type: NEW_TASK") and self.state.get("is_subagent"):
            return self._prompt(text, "mail")
        return self._turn_record("mail", text, notice(Detail.NOTIFICATION, text))


def _is_silent(event_type: str) -> bool:
    return event_type in _SILENT_TYPES or event_type.endswith(_SILENT_ENDINGS)
