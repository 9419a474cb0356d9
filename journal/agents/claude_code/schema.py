"""The fields of a record that we use, and decoding them from JSON that may be imperfect.

Fields that are not named here are skipped unread, which is most of a transcript's bytes.
"""

import types
from functools import cache
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

import msgspec
from msgspec import Struct

from journal.text import without_surrogates

# Far above any real count or duration, and safe to sum in SQLite's integers.
Count = Annotated[int, msgspec.Meta(ge=0, le=2**40)]
_T = TypeVar("_T")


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


class RawUsage(Struct):
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    cache_creation: CacheCreation | None = None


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


decode_record = msgspec.json.Decoder(RawRecord).decode


def conform(value: dict[str, Any], shape: type[_T]) -> _T | None:
    """Fit a decoded object to `shape`, leaving out each field that is of the wrong type."""
    fitted: _T | None = _fit(_scrub(value), shape)
    return fitted


def _scrub(value: Any) -> Any:
    if isinstance(value, str):
        return without_surrogates(value)
    if isinstance(value, list):
        return [_scrub(item) for item in value]
    if isinstance(value, dict):
        return {_scrub(key): _scrub(item) for key, item in value.items()}
    return value


_fields = cache(msgspec.structs.fields)


def _fit(value: Any, shape: Any) -> Any:
    try:
        return msgspec.convert(value, shape, strict=False)
    except (msgspec.ValidationError, OverflowError):
        pass
    is_union = get_origin(shape) in (Union, types.UnionType)
    for option in get_args(shape) if is_union else (shape,):
        if get_origin(option) is list and isinstance(value, list | dict):
            items = value if isinstance(value, list) else [value]
            fitted = (_fit(item, get_args(option)[0]) for item in items)
            return [item for item in fitted if item is not None]
        if isinstance(value, dict) and isinstance(option, type) and issubclass(option, Struct):
            known = {
                field.name: item
                for field in _fields(option)
                if field.encode_name in value
                and (item := _fit(value[field.encode_name], field.type)) is not None
            }
            if all(field.name in known for field in _fields(option) if field.required):
                return option(**known)
    return None
