"""Turning each type of Claude Code record into events."""

import json
from collections.abc import Callable
from hashlib import sha256
from typing import Any

from journal.agents.claude_code import blocks, responses, schema, speaker, usage
from journal.agents.common import lenient_json
from journal.agents.common.times import parse_time
from journal.agents.common.tool_calls import plain_text
from journal.model import events
from journal.model.events import Event, QueueState, Record, Text
from journal.model.keys import key_of
from journal.model.kinds import Detail, MessageKind, Role, TitleSource
from journal.text import clean

# Bookkeeping that says nothing a reader of the session would look for.
NOISE_TYPES = frozenset(
    """progress file-history-snapshot file-history-delta permission-mode mode last-prompt agent-name
    bridge-session frame-link fork-context-ref atis-latch tag content-replacement api-request
    api-request-shape api-request-blob continued-in cost-state result agent-color agent-setting
    tools-used artifact-comment-monitor artifact-autoreact-ledger ended-by-model isolation-latch
    observer-ref history-suppression attribution-snapshot dev-mods memory-mode""".split()
)
# The model named on errors and stubs that the client made up.
_SYNTHETIC_MODEL = "<synthetic>"
_AWAY_SUMMARY_FOOTER = " (disable recaps in /config)"


_QUEUE_STATES = {
    "dequeue": QueueState.STARTED_TURN,
    "remove": QueueState.JOINED_TURN,
    "popAll": QueueState.WITHDRAWN,
}


def to_record(line: schema.RawRecord, source: bytes) -> Record:
    """`source` is the record's JSON, from which one without a uuid gets its identity."""
    reader = _READERS.get(line.type)
    found = reader(line) if reader else _bare_result(line, source)
    identity = line.uuid
    if found and not identity and any(isinstance(event, _CONVERSATION) for event in found):
        identity = _content_hash(source)
    timestamp, epoch_ms = parse_time(line.timestamp)
    # Python passes more than 15 keywords through a dict, which here would slow an ingest by 2%.
    record = Record(
        type=line.type,
        events=found,
        is_known=line.type in KNOWN_TYPES,
        identity=identity or None,
        uuid=line.uuid,
        parent_uuid=line.parent_uuid,
        timestamp=timestamp,
        epoch_ms=epoch_ms,
        # A progress record repeats a subagent's message, so its cwd is not this session's.
        cwd=clean(line.cwd) if line.cwd and line.type != "progress" else None,
        branch=clean(line.git_branch) if line.git_branch else None,
        session_id=line.session_id,
        is_sidechain=bool(line.is_sidechain),
        plan_slug=line.slug,
        team=line.team_name,
        parent_tool_use_id=line.parent_tool_use_id,
    )
    if line.forked_from is not None:
        record.is_forked = True
        if isinstance(line.forked_from, schema.ForkedFrom):
            record.forked_from_uuid = line.forked_from.message_uuid
    return record


def _content_hash(source: bytes) -> str:
    """Hash a record, whatever its spacing and whichever session's file it is in."""
    value = json.loads(source.decode(errors="replace"))
    value.pop("sessionId", None)
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def _message(line: schema.RawRecord) -> schema.RawMessage:
    if isinstance(line.message, schema.RawMessage):
        return line.message
    return schema.RawMessage(content=line.message or line.content)


def _user(line: schema.RawRecord) -> list[Event]:
    content = _message(line).content
    found: list[Event] = []
    extra = line.tool_use_result if isinstance(line.tool_use_result, schema.ToolUseResult) else None
    if isinstance(content, list):
        for index, block in enumerate(content):
            if isinstance(block, schema.Block) and block.type == "tool_result":
                # `toolUseResult` describes one result, so it goes with the first.
                own = None if found else extra
                result = blocks.tool_result(block, index, own)
                result.is_declined = responses.is_declined(result, line.tool_denial_kind)
                result.reply = responses.reply(result, own) if own else None
                found.append(result)
                if reason := responses.rejection_reason(result):
                    found.append(reason)
        if found and len(content) == 1:
            return found
    said = speaker.classify(
        blocks.user_text(content),
        author=speaker.stated_author(line.origin, line.prompt_source),
        is_recap=bool(line.is_compact_summary),
        is_meta=bool(line.is_meta),
        is_sidechain=bool(line.is_sidechain),
        plan=line.plan_content,
    )
    return found + said


def _bare_result(line: schema.RawRecord, source: bytes) -> list[Event]:
    """Read a result that is a record of its own. Its fields are too large to always decode."""
    if line.type != "tool_result":
        return []
    fields = json.loads(source.decode(errors="replace")).get("toolUseResult")
    block = lenient_json.conform(fields, schema.Block) if isinstance(fields, dict) else None
    if block is None:
        return []
    result = blocks.tool_result(block, 0, None)
    result.is_declined = responses.is_declined(result, line.tool_denial_kind)
    return [result]


def _assistant(line: schema.RawRecord) -> list[Event]:
    message = _message(line)
    is_synthetic = message.model == _SYNTHETIC_MODEL
    found: list[Event] = []
    reply_id = message.id or line.request_id or line.uuid
    if message.usage and reply_id and not is_synthetic:
        found.append(usage.of_reply(reply_id, message, message.usage))
    content = message.content or []
    for index, block in enumerate([content] if isinstance(content, str) else content):
        event = blocks.assistant_event(block, index, line.uuid or reply_id or "")
        if is_synthetic and isinstance(event, Text):
            event.kind, event.detail = MessageKind.NOTICE, Detail.CLIENT
        if event:
            found.append(event)
    return found


def _attachment(line: schema.RawRecord) -> list[Event]:
    attachment = line.attachment
    if not attachment or attachment.type != "queued_command":
        return []
    found = speaker.classify(
        blocks.user_text(attachment.prompt),
        is_meta=bool(attachment.is_meta or line.is_meta)
        or attachment.command_mode not in (None, "prompt"),
        is_sidechain=bool(line.is_sidechain),
        author=speaker.stated_author(attachment.origin or line.origin, line.prompt_source),
    )
    for event in found:
        if isinstance(event, Text) and event.kind == MessageKind.PROMPT:
            event.detail = Detail.MID_TURN
    return found


def _queue_operation(line: schema.RawRecord) -> list[Event]:
    if line.operation != "enqueue":
        return [events.Dequeued(_QUEUE_STATES.get(line.operation or "dequeue", QueueState.UNKNOWN))]
    return [events.Enqueued(speaker.from_queue(blocks.user_text(line.content)))]


def _system(line: schema.RawRecord) -> list[Event]:
    if line.subtype == "turn_duration":
        return [] if line.duration_ms is None else [events.TurnEnd(line.duration_ms)]
    if line.subtype == "compact_boundary":
        return [events.ChapterBreak()]
    if line.subtype == "local_command":
        return speaker.local_command(blocks.user_text(line.content))
    kind, detail, text = MessageKind.NOTICE, None, ""
    if line.subtype == "away_summary":
        kind, detail = MessageKind.RECAP, Detail.AWAY
        text = blocks.user_text(line.content).text.removesuffix(_AWAY_SUMMARY_FOOTER)
    elif line.subtype == "api_error":
        detail = Detail.API_ERROR
        text = f"API error: {_error_message(line.error) or blocks.user_text(line.content).text}"
    elif line.subtype == "stop_hook_summary":
        if line.hook_errors or line.prevented_continuation:
            reasons = plain_text([line.hook_errors, line.stop_reason])
            detail, text = Detail.HOOK, f"Stop hook: {reasons or 'prevented continuation'}"
    elif line.message:
        detail, text = Detail.SYSTEM_PROMPT, blocks.user_text(_message(line).content).text
    text = clean(text).strip().removesuffix(":")
    return [Text(kind, Role.SYSTEM, text, detail)] if text else []


def _error_message(error: Any) -> str:
    status = error.get("status") if isinstance(error, dict) else None
    while isinstance(error, dict):
        error = (
            error.get("message") or error.get("error") or error.get("cause") or error.get("code")
        )
    return " ".join(str(part) for part in (status, error) if isinstance(part, str | int))


def _title(source: TitleSource, text: str | None) -> list[Event]:
    return [] if text is None else [events.Title(source, clean(text))]


def _summary(line: schema.RawRecord) -> list[Event]:
    if not (line.summary and line.leaf_uuid):
        return []
    return [events.Summary(key_of(line.leaf_uuid), clean(line.summary))]


def _pull_request(line: schema.RawRecord) -> list[Event]:
    if not line.pr_url:
        return []
    repository = clean(line.pr_repository) if line.pr_repository else None
    return [events.PullRequestLink(clean(line.pr_url), repository, line.pr_number)]


def _worktree(line: schema.RawRecord) -> list[Event]:
    state = line.worktree_session
    if not (state and state.worktree_path and state.original_cwd):
        return []
    return [events.WorktreeEntered(clean(state.worktree_path), clean(state.original_cwd))]


def _relocated(line: schema.RawRecord) -> list[Event]:
    return [events.Relocation(clean(line.relocated_cwd))] if line.relocated_cwd else []


_CONVERSATION = (Text, events.ToolUse, events.ToolResult, events.Enqueued, events.TurnEnd)
_READERS: dict[str, Callable[[schema.RawRecord], list[Event]]] = {
    "user": _user,
    "assistant": _assistant,
    "attachment": _attachment,
    "queue-operation": _queue_operation,
    "system": _system,
    "custom-title": lambda line: _title(TitleSource.CUSTOM, line.custom_title),
    "ai-title": lambda line: _title(TitleSource.AI, line.ai_title),
    "summary": _summary,
    "pr-link": _pull_request,
    "worktree-state": _worktree,
    "relocated": _relocated,
}
KNOWN_TYPES = NOISE_TYPES | _READERS.keys() | {"tool_result"}
