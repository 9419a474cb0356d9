"""Turning one session's records into rows.

All that a record's rows depend on is in `State`. Reading may thus stop after any record and go on
later, in another process, with the same result.
"""

from zlib import crc32

from msgspec import Struct, field

from journal.agents.claude_code import layout
from journal.agents.claude_code.speaker import is_real_user_text
from journal.derive import titles
from journal.derive.call_pairing import Calls, Ledger, ReadSideFile
from journal.derive.queued_prompts import Queue, Waiting
from journal.derive.row_builder import Cursor, Sheet
from journal.derive.session_facts import Facts
from journal.model import events, rows
from journal.model.events import DamagedLine, Event, Record, Text
from journal.model.keys import key_of
from journal.model.rows import Batch

# Claims to a record, strongest first.
NAMED_OWNER, HOLDER, FORKED_COPY = 0, 1, 2


class Names(Struct):
    """The last title of each source, and the last relocation, in one or more generations."""

    given: dict[str, str] = {}
    reached: str = ""  # the latest time in them


class State(Struct):
    facts: Facts = field(default_factory=Facts)
    cursor: Cursor = field(default_factory=Cursor)
    ledger: Ledger = field(default_factory=Ledger)
    queue: Queue = field(default_factory=Queue)
    seen: set[int] = set()
    prompt_under: dict[str, int] = {}  # a parent record's uuid, and the position of its prompt
    named_session: str | None = None
    names: Names = field(default_factory=Names)
    earlier_names: Names = field(default_factory=Names)


class Fold:
    def __init__(self, state: State, batch: Batch, read_side_file: ReadSideFile) -> None:
        self._state = state
        self._facts = state.facts
        self._batch = batch
        self._sheet = Sheet(batch, state.cursor, state.facts)
        self._calls = Calls(self._sheet, state.ledger, read_side_file)
        self._is_subagent = layout.kind_of(batch.session_id) != "main"

    def start_generation(self) -> None:
        """Two generations that go on from one record are two continuations, not a rewind."""
        self._state.prompt_under.clear()
        self._state.earlier_names, self._state.names = self._latest_names(), Names()

    def settle_names(self) -> None:
        """Call this before the facts are read."""
        self._facts.titles = self._latest_names().given
        self._facts.relocated_to = self._facts.titles.pop("relocated", None)

    def _latest_names(self) -> Names:
        """A generation that stops short of those read before it is an older copy."""
        old, new = self._state.earlier_names, self._state.names
        if "" < new.reached < old.reached:
            old, new = new, old
        return Names(old.given | new.given, max(old.reached, new.reached))

    def add(self, record: Record | DamagedLine) -> None:
        batch, state = self._batch, self._state
        if isinstance(record, DamagedLine):
            batch.damaged_lines.setdefault(record.line, record.reason)
            return
        key = key_of(record.identity) if record.identity else None
        if key and record.timestamp and record.timestamp > state.names.reached:
            state.names.reached = record.timestamp
        if key in state.seen:
            return
        batch.record_types[record.type] = batch.record_types.get(record.type, 0) + 1
        if not record.is_known:
            batch.unknown_types.add(record.type)
        self._note(record)
        before = state.cursor.position
        for event in record.events:
            self._add_event(record, event)
        for event in record.events[:1]:
            if type(event) is events.Usage:
                self._add_usage(record, event)
        if key is not None:
            state.seen.add(key)
            self._add_keys(record, key, before)

    def _note(self, record: Record) -> None:
        facts = self._facts
        if timestamp := record.timestamp:
            facts.started_at = facts.started_at or timestamp
            # Bookkeeping is written again, with a new time, whenever a session is reopened.
            if record.identity:
                facts.ended_at = max(facts.ended_at or timestamp, timestamp)
                self._sheet.tick(record.epoch_ms)
        if record.cwd:
            facts.cwds[record.cwd] = facts.cwds.get(record.cwd, 0) + 1
        if record.branch and record.branch != facts.last_branch:
            facts.last_branch = record.branch
            if record.branch not in facts.branches:
                facts.branches.append(record.branch)
        if record.plan_slug and record.plan_slug not in facts.plan_slugs:
            facts.plan_slugs.append(record.plan_slug)
        facts.team = record.team or facts.team
        facts.parent_tool_use_id = facts.parent_tool_use_id or record.parent_tool_use_id
        named = record.session_id
        if named != self._state.named_session and named and record.uuid and record.events:
            if self._state.named_session and not record.is_sidechain:
                self._sheet.break_chapter()
            self._state.named_session = named
            if named != self._batch.session_id and not self._is_subagent:
                facts.origins.add(named)

    def _add_event(self, record: Record, event: Event) -> None:
        batch, facts, cursor = self._batch, self._facts, self._state.cursor
        match event:
            case events.Usage():
                pass
            case events.ToolCall():
                self._conversed()
                self._calls.call(record, event)
            case events.ToolResult():
                self._calls.result(record, event)
            case Text():
                self._add_text(record, event)
            case events.Enqueued(typed):
                self._enqueue(record, typed)
            case events.Dequeued(operation):
                self._state.queue.advance(operation)
            case events.ChapterBreak():
                if self._is_subagent or not record.is_sidechain:
                    self._sheet.break_chapter()
            case events.TurnEnd(duration_ms):
                batch.turns.append(rows.TurnRow(cursor.position, record.timestamp, duration_ms))
            case events.Title(source, text):
                # Only a plan that the session opens with describes it.
                if source != "plan" or not (facts.opening or "plan" in self._state.names.given):
                    self._state.names.given[source] = titles.fit(text)
            case events.Summary(leaf_key, text):
                batch.summaries[leaf_key] = text
            case events.PullRequest(url, repository, number):
                batch.pull_requests.append(
                    rows.PullRequestRow(record.timestamp, url, repository, number)
                )
            case events.Relocation(cwd):
                self._state.names.given["relocated"] = cwd
            case events.Worktree(path, original_cwd):
                facts.worktrees[path] = original_cwd

    def _conversed(self) -> None:
        self._facts.has_conversation = self._state.cursor.chapter_has_conversation = True
        if self._state.queue.waiting:
            self._state.queue.replied()

    def _add_text(self, record: Record, text: Text) -> None:
        facts, state = self._facts, self._state
        is_own = self._is_subagent or not record.is_sidechain
        if self._is_subagent and is_real_user_text(text):
            text.kind = "task"
        is_typed = text.kind in ("prompt", "command")
        if is_typed and state.queue.waiting:
            self._drop(state.queue.deliver(text.text, is_mid_turn=text.detail == "mid_turn"))
        position = self._sheet.add_message(record, text)
        facts.has_conversation = True
        if text.role == "assistant":
            self._conversed()
            if text.kind == "reply" and is_own:
                facts.assistant_text_chars += len(text.text)
        elif is_typed or (text.kind == "task" and is_own):
            self._heard(text)
            if text.kind != "command":
                state.cursor.chapter_has_conversation = True
            elif text.detail is None and text.text.startswith("/compact"):
                return
            if is_typed and text.detail is None and record.parent_uuid:
                if abandoned := state.prompt_under.get(record.parent_uuid):
                    self._batch.rewound.append((abandoned, position - 1))
                state.prompt_under[record.parent_uuid] = position

    def _heard(self, text: Text) -> None:
        facts = self._facts
        facts.user_messages += is_real_user_text(text)
        if text.kind == "task" and facts.task_key is None:
            facts.task_key = key_of(text.text)
        if facts.opening is None and (line := titles.from_words(text.text)):
            facts.first_words = facts.first_words or (text.kind, line)
            if titles.says_something(text.kind, line):
                facts.opening = text.kind, line

    def _enqueue(self, record: Record, typed: Text | None) -> None:
        if typed is None or self._is_subagent:
            self._state.queue.add(None, "", False)
            return
        typed.detail = "mid_turn"
        position = self._sheet.add_message(record, typed, is_provisional=True)
        self._heard(typed)
        self._drop(self._state.queue.add(position, typed.text, is_real_user_text(typed)))

    def _drop(self, superseded: list[Waiting]) -> None:
        for entry in superseded:
            self._sheet.drop_message(entry.position or 0)
            self._facts.user_messages -= entry.is_prompt

    def _claim(self, record: Record) -> int:
        is_named = record.session_id == self._batch.session_id and not record.is_forked
        return NAMED_OWNER if is_named else HOLDER

    def _add_usage(self, record: Record, usage: events.Usage) -> None:
        first = self._batch.usage.get(usage.message_id)
        if first and first.output_tokens > usage.output_tokens:
            return
        self._facts.has_rows = True
        self._batch.usage[usage.message_id] = rows.UsageRow(
            usage.message_id,
            first.position if first else self._state.cursor.position,
            first.timestamp if first else record.timestamp,
            first.claim if first else self._claim(record),
            usage.model,
            usage.stop_reason,
            usage.input_tokens,
            usage.output_tokens,
            usage.cache_read_tokens,
            usage.cache_write_tokens,
            usage.cache_write_1h_tokens,
        )

    def _add_keys(self, record: Record, key: int, before: int) -> None:
        batch, sequence = self._batch, len(self._state.seen)
        added = self._state.cursor.position - before
        # Two records with one uuid are copies only if they also say the same.
        fingerprint = 0
        if added:
            call, message = batch.calls.get(before + 1), batch.messages.get(before + 1)
            start = call.summary if call else message.text if message else ""
            fingerprint = crc32(start[:200].encode()) % 32_000 + 1
        if record.forked_from_uuid and added:
            original = key_of(record.forked_from_uuid)
            batch.keys.append(
                rows.RecordKeyRow(original, sequence, FORKED_COPY, before + 1, added, fingerprint)
            )
            if original == key:
                return
            added = 0
        batch.keys.append(
            rows.RecordKeyRow(key, sequence, self._claim(record), before + 1, added, fingerprint)
        )
