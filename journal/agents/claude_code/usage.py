"""What a reply's `usage` says was billed."""

from journal.agents.claude_code import schema
from journal.model.events import ExtraRequest, Usage
from journal.model.kinds import RequestKind
from journal.text import clean

# The iterations that a reply's own counts leave out. They include the other types.
_EXTRA_KINDS = {"advisor_message": RequestKind.ADVISOR, "compaction": RequestKind.COMPACTION}
_USUAL_REGIONS = ("global", "not_available")
_NO_SPLIT = schema.CacheCreation()


def of_reply(reply_id: str, message: schema.RawMessage, usage: schema.RawUsage) -> Usage:
    written, long_lived = _cache_writes(usage)
    reply = Usage(
        message_id=reply_id,
        model=clean(message.model or "unknown"),
        stop_reason=message.stop_reason,
        input_tokens=usage.input_tokens or 0,
        output_tokens=usage.output_tokens or 0,
        cache_read_tokens=usage.cache_read_input_tokens or 0,
        cache_write_tokens=written,
        cache_write_1h_tokens=long_lived,
    )
    if usage.speed and usage.speed != "standard":
        reply.speed = clean(usage.speed)
    if usage.inference_geo and usage.inference_geo not in _USUAL_REGIONS:
        reply.inference_geo = clean(usage.inference_geo)
    if usage.server_tool_use:
        reply.web_searches = usage.server_tool_use.web_search_requests or 0
    for iteration in usage.iterations or ():
        if kind := _EXTRA_KINDS.get(iteration.type or ""):
            reply.extra_requests.append(_extra_request(kind, iteration, reply))
    return reply


def _extra_request(kind: RequestKind, iteration: schema.Iteration, reply: Usage) -> ExtraRequest:
    written, long_lived = _cache_writes(iteration)
    return ExtraRequest(
        kind=kind,
        model=clean(iteration.model or reply.model),
        # Fast mode is a setting of the model that replies.
        speed=None if kind == RequestKind.ADVISOR else reply.speed,
        input_tokens=iteration.input_tokens or 0,
        output_tokens=iteration.output_tokens or 0,
        cache_read_tokens=iteration.cache_read_input_tokens or 0,
        cache_write_tokens=written,
        cache_write_1h_tokens=long_lived,
    )


def _cache_writes(tokens: schema.Tokens) -> tuple[int, int]:
    """Return all that was written to the cache, and the part of it that is kept for an hour."""
    split = tokens.cache_creation or _NO_SPLIT
    long_lived = split.ephemeral_1h_input_tokens or 0
    written = (
        tokens.cache_creation_input_tokens or (split.ephemeral_5m_input_tokens or 0) + long_lived
    )
    return written, min(long_lived, written)
