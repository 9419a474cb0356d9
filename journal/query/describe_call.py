"""Asking a session's agent what a stored tool call does."""

from journal.agents import registry
from journal.model.calls import CallView, as_tool_input


def describe(agent_name: str, tool: str, value: object) -> CallView:
    """Describe a call from its tool's name and its decoded input."""
    return registry.get(agent_name).describe(tool, as_tool_input(value))
