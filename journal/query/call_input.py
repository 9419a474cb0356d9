"""Asking a session's agent what a stored tool call does."""

from journal.agents import registry
from journal.model.calls import CallView, ToolInput


def as_fields(value: object) -> ToolInput:
    """Return a decoded `tool_calls.input` as an object, wrapping any other JSON value in one."""
    return value if isinstance(value, dict) else {"input": value}


def describe(agent_name: str, tool: str, value: object) -> CallView:
    """Describe a call from its tool's name and its decoded input."""
    return registry.get(agent_name).describe(tool, as_fields(value))
