"""Masking the secrets in a session's details, entries and requests."""

import json
from typing import Any

from journal import secrets
from journal.agents import registry
from journal.model.calls import SUMMARY_LENGTH, as_tool_input
from journal.query.entries import Entry, Message, ToolCall
from journal.query.session_details import OPENING_CHARS, Details, Request
from journal.text import one_line


def redact_details(details: Details) -> Details:
    redacted: Details = _mask_strings(details)
    return redacted


def redact_entry(entry: Entry, agent_name: str) -> Entry:
    if isinstance(entry, Message):
        return entry._replace(text=secrets.mask(entry.text))
    return redact_call(entry, agent_name)


def redact_request(request: Request) -> Request:
    opening = secrets.mask(request.opening)
    if len(request.opening) >= OPENING_CHARS:
        # The opening was cut. Its last word could be the start of a key, too short to detect.
        opening = opening.rpartition(" ")[0]
    return request._replace(opening=opening)


def redact_call(call: ToolCall, agent_name: str) -> ToolCall:
    original = json.loads(call.input)
    masked = _mask_strings(original)
    masked_json = json.dumps(masked, ensure_ascii=False)
    if masked != original:
        # A summary that an older release stored has the secret on one line, where it may no longer
        # be detected. So the summary is made again from the masked input.
        subject = registry.get(agent_name).describe(call.name, as_tool_input(masked)).subject
        if subject or isinstance(masked, dict):
            call = call._replace(summary=one_line(subject or masked_json, SUMMARY_LENGTH))
    # Masking the input as text could break its JSON.
    redacted: ToolCall = _mask_strings(call._replace(input=""))
    return redacted._replace(input=masked_json)


def _mask_strings(value: Any, key: str = "") -> Any:
    """Mask every string in nested dictionaries, lists and tuples, keeping their types."""
    if isinstance(value, str):
        # The key, such as `password`, may be the only sign that the value is a secret.
        before, after = (f'{key}="', '"') if key else ("", "")
        return secrets.mask(before + value + after, len(before), len(before) + len(value))
    if isinstance(value, dict):
        return {secrets.mask(name): _mask_strings(item, name) for name, item in value.items()}
    if isinstance(value, list | tuple):
        rebuild = getattr(value, "_make", type(value))
        return rebuild(_mask_strings(item, key) for item in value)
    return value
