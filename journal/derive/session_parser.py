"""Turning one session's records into rows.

All that a record's rows depend on is in `ParserState`. Parsing may thus stop after any record and
go on later, in another process, with the same result.
"""

from zlib import crc32

from msgspec import Struct, field
from msgspec.json import encode

from journal.agents import registry
from journal.derive import titles
from journal.derive.call_pairing import CallPairer, PairingState, ReadSideFile
from journal.derive.queued_prompts import PromptQueue, Queued
from journal.derive.row_builder import Cursor, RowBuilder
from journal.derive.session_facts import Facts
from journal.model import events, rows
from journal.model.events import DamagedLine, Event, Record, Text
from journal.model.keys import key_of
from journal.model.kinds import Claim, Detail, MessageKind, Role, SessionKind, TitleSource
from journal.model.rows import Batch
from journal.model.sessions import SessionRef
from journal.outcomes import requests

_TYPED_KINDS = (MessageKind.PROMPT, MessageKind.COMMAND)
_NAMED, _HELD = Claim.NAMED.value, Claim.HELD.value


class LatestValues(Struct):
    """The latest titles and directory in one or more generations of a transcript."""

    titles: dict[TitleSource, str] = {}
    relocated_to: str | None = None
    latest_time: str = ""  # of any record in those generations


class Draft(Struct):
    """The latest reply that may still grow."""

    name: str
    position: int
    chars: int


class ParserState(Struct):
    facts: Facts = field(default_factory=Facts)
    cursor: Cursor = field(default_factory=Cursor)
    pairing: PairingState = field(default_factory=PairingState)
    queue: PromptQueue = field(default_factory=PromptQueue)
    seen: set[int] = set()  # the keys of the records so far
    prompt_after: dict[str, int] = {}  # a record's uuid, and the position of the prompt after it
    prompts: list[int] = []  # the positions of those that no `Rewind` has dropped
    draft: Draft | None = None
    named_session: str | None = None  # by the latest record
    this_generation: LatestValues = field(default_factory=LatestValues)
    earlier_generations: LatestValues = field(default_factory=LatestValues)


class SessionParser:
    def __init__(
        self, session: SessionRef, state: ParserState, batch: Batch, read_side_file: ReadSideFile
    ) -> None:
        self._agent = registry.get(session.agent)
        self._is_subagent = session.kind != SessionKind.MAIN
        self._state = state
        self._facts = state.facts
        self._batch = batch
        self._builder = RowBuilder(batch, state.cursor, state.facts)
        self._pairer = CallPairer(self._builder, state.pairing, read_side_file)

    def add(self, record: Record | DamagedLine) -> None:
        batch, state = self._batch, self._state
        if isinstance(record, DamagedLine):
            batch.damaged_lines.setdefault(record.line, record.reason)
            return
        key = key_of(record.identity) if record.identity else None
        if key and record.timestamp and record.timestamp > state.this_generation.latest_time:
            state.this_generation.latest_time = record.timestamp
        if key in state.seen:
            return
        batch.record_types[record.type] = batch.record_types.get(record.type, 0) + 1
        if not record.is_known:
            batch.unknown_types.add(record.type)
        self._update_facts(record)
        position_before = state.cursor.position
        usages = []
        for event in record.events:
            if type(event) is events.Usage:
                usages.append(event)
            else:
                self._add_event(record, event)
        # A reply's usage has the position of its last entry.
        for usage in usages:
            self._add_usage(record, usage)
        if key is not None:
            state.seen.add(key)
            self._add_keys(record, key, position_before)

    def start_generation(self) -> None:
        # Two generations that go on from one record are two continuations, not a rewind.
        self._state.prompt_after.clear()
        self._state.earlier_generations, self._state.this_generation = (
            self._latest_values(),
            LatestValues(),
        )

    def complete_facts(self) -> None:
        """Call this before the facts are read."""
        last = self._latest_values()
        self._facts.titles, self._facts.relocated_to = last.titles, last.relocated_to

    def _latest_values(self) -> LatestValues:
        old, new = self._state.earlier_generations, self._state.this_generation
        # A generation that stops short of those before it is an older copy.
        if "" < new.latest_time < old.latest_time:
            old, new = new, old
        return LatestValues(
            titles=old.titles | new.titles,
            relocated_to=new.relocated_to or old.relocated_to,
            latest_time=max(old.latest_time, new.latest_time),
        )

    def _update_facts(self, record: Record) -> None:
        facts = self._facts
        if timestamp := record.timestamp:
            facts.started_at = facts.started_at or timestamp
            # Bookkeeping is written again, with a new time, whenever a session is reopened.
            if record.identity:
                facts.ended_at = max(facts.ended_at or timestamp, timestamp)
                self._builder.advance_clock(record.epoch_ms)
        if record.cwd:
            facts.cwds[record.cwd] = facts.cwds.get(record.cwd, 0) + 1
        if record.branch and record.branch != facts.last_branch:
            facts.last_branch = record.branch
            if record.branch not in facts.branches:
                facts.branches.append(record.branch)
        if record.plan_slug and record.plan_slug not in facts.plan_slugs:
            facts.plan_slugs.append(record.plan_slug)
        if record.identity:
            facts.unrecorded = record.unrecorded
        facts.team = record.team or facts.team
        facts.parent_tool_use_id = facts.parent_tool_use_id or record.parent_tool_use_id
        named = record.session_id
        if named != self._state.named_session and named and record.uuid and record.events:
            if self._state.named_session and not record.is_sidechain:
                self._builder.start_chapter()
            self._state.named_session = named
            if named != self._batch.session_id and not self._is_subagent:
                facts.origins.add(named)

    def _add_event(self, record: Record, event: Event) -> None:
        batch, state = self._batch, self._state
        match event:
            case events.ToolUse():
                self._agent_responded()
                self._pairer.add_call(record, event)
            case events.ToolResult():
                self._add_result(record, event)
            case Text():
                self._add_text(record, event)
            case events.Enqueued(text):
                self._enqueue(record, text)
            case events.Dequeued(queue_state):
                state.queue.dequeue(queue_state)
            case events.SessionStart():
                self._facts.has_rows = True
            case events.ChapterBreak():
                if self._is_subagent or not record.is_sidechain:
                    self._builder.start_chapter()
            case events.Rewind(kept) if kept < len(state.prompts):
                batch.rewound.append((state.prompts[kept], state.cursor.position))
                del state.prompts[kept:]
            case events.TurnEnd(duration_ms):
                batch.turns.append(
                    rows.TurnRow(state.cursor.position, record.timestamp, duration_ms)
                )
            case events.Title(source, text):
                given = state.this_generation.titles
                # Only a plan that the session opens with describes it.
                if source != TitleSource.PLAN or not (self._facts.opening or source in given):
                    given[source] = titles.shorten(text)
            case events.Summary(leaf_key, text):
                batch.summaries[leaf_key] = text
            case events.PullRequestLink(url, repository, number):
                link = rows.PullRequestRow(
                    position=state.cursor.position,
                    timestamp=record.timestamp,
                    url=url,
                    repository=repository,
                    number=number,
                    title=None,
                    branch=self._facts.last_branch,
                )
                batch.pull_requests.append(link)
            case events.Relocation(cwd):
                state.this_generation.relocated_to = cwd
            case events.WorktreeEntered(path, original_cwd):
                self._facts.worktrees[path] = original_cwd

    def _agent_responded(self) -> None:
        self._facts.has_conversation = self._state.cursor.chapter_has_conversation = True
        if self._state.queue.entries:
            self._state.queue.mark_answered()

    def _add_result(self, record: Record, result: events.ToolResult) -> None:
        # Another tool's result may have fields of the same names as an answer's.
        reply = result.reply if self._pairer.may_be_question(result.tool_use_id) else None
        self._pairer.add_result(record, result)
        if reply:
            self._add_text(record, reply)

    def _add_text(self, record: Record, text: Text) -> None:
        facts, state = self._facts, self._state
        is_own = self._is_subagent or not record.is_sidechain
        if self._is_subagent and text.kind == MessageKind.PROMPT:
            text.kind = MessageKind.TASK
        is_typed = text.kind in _TYPED_KINDS
        if is_typed and state.queue.entries:
            is_mid_turn = text.detail == Detail.MID_TURN
            arrived = state.queue.take_arrivals(text.text, is_mid_turn=is_mid_turn)
            # The record may say which part was pasted, and so give a better title.
            if text.own_words:
                self._drop_with_titles(arrived)
            else:
                self._drop_queued(arrived)
        elif state.queue.entries and text.role == Role.USER and text.kind != MessageKind.ANSWER:
            self._drop_with_titles(state.queue.take_untyped(text))
        if (draft := state.draft) and draft.name == text.draft_of:
            if len(text.text) <= draft.chars:
                return
            self._builder.drop_message(draft.position)
            facts.assistant_text_chars -= draft.chars
        position = self._builder.add_message(record, text)
        if text.draft_of:
            state.draft = Draft(text.draft_of, position, len(text.text))
        facts.has_conversation = True
        if text.kind == MessageKind.PROMPT:
            state.prompts.append(position)
        if text.role == Role.ASSISTANT:
            self._agent_responded()
            if text.kind == MessageKind.REPLY and is_own:
                facts.assistant_text_chars += len(text.text)
        elif is_typed or (text.kind == MessageKind.TASK and is_own):
            self._count_request(text)
            if text.kind != MessageKind.COMMAND:
                state.cursor.chapter_has_conversation = True
            if is_typed and text.can_rewind and text.detail is None and record.parent_uuid:
                if abandoned := state.prompt_after.get(record.parent_uuid):
                    self._batch.rewound.append((abandoned, position - 1))
                state.prompt_after[record.parent_uuid] = position

    def _count_request(self, text: Text) -> None:
        """Note a prompt, a command or a subagent's task in the facts."""
        facts = self._facts
        if text.kind == MessageKind.PROMPT:
            facts.user_messages += 1
        elif text.kind == MessageKind.TASK and facts.task_key is None:
            facts.task_key = key_of(text.text)
        if facts.opening is None and (line := titles.from_request(self._agent, text)):
            candidate = TitleSource(text.kind), line
            facts.first_words = facts.first_words or candidate
            if requests.is_informative(self._agent, text.kind, line):
                facts.opening = candidate

    def _enqueue(self, record: Record, text: Text | None) -> None:
        queue, facts = self._state.queue, self._facts
        if text is None or self._is_subagent:
            queue.add(Queued(position=None, text="", kind=MessageKind.NOTICE))
            return
        is_typed, before = text.kind in _TYPED_KINDS, (facts.opening, facts.first_words)
        if is_typed:
            text.detail = Detail.MID_TURN
        position = self._builder.add_message(record, text, is_provisional=True)
        entry = Queued(position, text.text, text.kind)
        if is_typed:
            self._count_request(text)
            entry.titles = [t for t in (facts.opening, facts.first_words) if t and t not in before]
        self._drop_queued(queue.add(entry))

    def _drop_queued(self, superseded: list[Queued]) -> None:
        for entry in superseded:
            self._builder.drop_message(entry.position or 0)
            if entry.kind == MessageKind.PROMPT:
                self._facts.user_messages -= 1

    def _drop_with_titles(self, entries: list[Queued]) -> None:
        self._drop_queued(entries)
        facts, made = self._facts, [title for entry in entries for title in entry.titles]
        if facts.opening in made:
            facts.opening = None
        if facts.first_words in made:
            facts.first_words = facts.opening

    def _claim(self, record: Record) -> int:
        is_named = record.session_id == self._batch.session_id and not record.is_forked
        return _NAMED if is_named else _HELD

    def _add_usage(self, record: Record, usage: events.Usage) -> None:
        first = self._batch.usage.get(usage.message_id)
        if first and first.output_tokens > usage.output_tokens:
            return
        self._facts.has_rows = True
        self._batch.usage[usage.message_id] = rows.UsageRow(
            message_id=usage.message_id,
            position=first.position if first else self._state.cursor.position,
            timestamp=first.timestamp if first else record.timestamp,
            claim=first.claim if first else self._claim(record),
            model=usage.model,
            stop_reason=usage.stop_reason,
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cache_read_tokens=usage.cache_read_tokens,
            cache_write_tokens=usage.cache_write_tokens,
            cache_write_1h_tokens=usage.cache_write_1h_tokens,
            speed=usage.speed,
            inference_geo=usage.inference_geo,
            web_searches=usage.web_searches,
            extra_requests=encode(usage.extra_requests).decode() if usage.extra_requests else None,
        )

    def _add_keys(self, record: Record, key: int, position_before: int) -> None:
        batch, sequence, first = self._batch, len(self._state.seen), position_before + 1
        row_count = self._state.cursor.position - position_before
        # Two records with one identity are copies only if they also say the same.
        fingerprint = 0
        if row_count:
            call, message = batch.calls.get(first), batch.messages.get(first)
            start = call.summary if call else message.text if message else ""
            scope = batch.session_id if record.is_never_copied else ""
            fingerprint = crc32((scope + start[:200]).encode()) % 32_000 + 1
        if record.forked_from_uuid and row_count:
            original = key_of(record.forked_from_uuid)
            batch.keys.append(
                rows.RecordKeyRow(original, sequence, Claim.FORKED, first, row_count, fingerprint)
            )
            if original == key:
                return
            row_count = 0
        batch.keys.append(
            rows.RecordKeyRow(key, sequence, self._claim(record), first, row_count, fingerprint)
        )
