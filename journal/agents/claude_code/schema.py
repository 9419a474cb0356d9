"""The fields of a Claude Code record that are used.

Fields that are not named here are skipped unread, which is most of a transcript's bytes.
"""

from typing import Any

import msgspec
from msgspec import Struct

from journal.agents.common.lenient_json import Count


class Block(Struct):
    type: str = ""
    text: str | None = None
    thinking: str | None = None
    id: str | None = None
    name: str | None = None
    input: Any = None
    tool_use_id: str | None = None
    content: Any = None
    is_error: bool | None = None
    source: Any = None


class CacheCreation(Struct):
    ephemeral_5m_input_tokens: Count | None = None
    ephemeral_1h_input_tokens: Count | None = None


class Tokens(Struct):
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    cache_creation: CacheCreation | None = None


class Iteration(Tokens):
    type: str | None = None
    model: str | None = None


class ServerToolUse(Struct):
    web_search_requests: Count | None = None


class RawUsage(Tokens):
    iterations: list[Iteration] | None = None
    server_tool_use: ServerToolUse | None = None
    speed: str | None = None
    inference_geo: str | None = None


Content = str | list[Block | str] | None


class RawMessage(Struct):
    id: str | None = None
    model: str | None = None
    content: Content = None
    stop_reason: str | None = None
    usage: RawUsage | None = None


class Origin(Struct):
    kind: str | None = None


class Attachment(Struct, rename="camel"):
    type: str | None = None
    prompt: Content = None
    command_mode: str | None = None
    is_meta: bool | None = None
    origin: Origin | None = None


class ToolUseResult(Struct, rename="camel"):
    agent_id: str | None = None
    total_tokens: Count | None = None
    total_duration_ms: Count | None = None
    answers: dict[str, Any] | None = None
    annotations: dict[str, Any] | None = None
    response: Any = None


class WorktreeSession(Struct, rename="camel"):
    original_cwd: str | None = None
    worktree_path: str | None = None


class ForkedFrom(Struct, rename="camel"):
    message_uuid: str | None = None


class RawRecord(Struct, rename="camel"):
    type: str
    subtype: str | None = None
    uuid: str | None = None
    parent_uuid: str | None = None
    timestamp: str | float | None = None
    cwd: str | None = None
    git_branch: str | None = None
    session_id: str | None = None
    request_id: str | None = None
    slug: str | None = None
    team_name: str | None = None
    parent_tool_use_id: str | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    origin: Origin | None = None
    prompt_source: str | None = None
    tool_denial_kind: str | None = None
    forked_from: ForkedFrom | str | None = None
    message: RawMessage | str | None = None
    content: Content = None
    attachment: Attachment | None = None
    tool_use_result: ToolUseResult | str | list[Any] | None = None
    plan_content: str | None = None
    operation: str | None = None
    duration_ms: Count | None = None
    error: Any = None
    hook_errors: list[Any] | None = None
    prevented_continuation: bool | None = None
    stop_reason: str | None = None
    custom_title: str | None = None
    ai_title: str | None = None
    summary: str | None = None
    leaf_uuid: str | None = None
    pr_number: Count | None = None
    pr_url: str | None = None
    pr_repository: str | None = None
    worktree_session: WorktreeSession | None = None
    relocated_cwd: str | None = None


class HistoryEntry(Struct, rename="camel"):
    """A line of history.jsonl."""

    display: str | None = None
    prompt: str | None = None
    pasted_contents: dict[str, Any] | None = None
    timestamp: str | float | None = None
    project: str | None = None
    project_path: str | None = None
    session_id: str | None = None


class SubagentMeta(Struct, rename="camel"):
    agent_type: str | None = None
    description: str | None = None
    tool_use_id: str | None = None


class RawTask(Struct):
    subject: str
    description: str = ""
    status: str = "pending"


decode_record = msgspec.json.Decoder(RawRecord).decode
