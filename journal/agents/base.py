"""The protocol that each coding agent implements."""

from typing import Protocol

from journal.agents.optional import LaunchDirs
from journal.model.calls import CallView, ToolInput
from journal.model.sessions import Launch, ResumeCommand


class Agent(Protocol):
    name: str  # as in `sessions.agent`
    title: str  # the product's name, for messages: "Claude Code"
    speaker: str  # what its replies are headed with: "Claude"

    def describe(self, tool: str, given: ToolInput) -> CallView:
        """Say what a tool call does."""

    # Starts that many session ids share. A short id is counted from after them.
    id_prefixes: tuple[str, ...] = ()
    launch_dirs: LaunchDirs = LaunchDirs()

    def resume(self, launch: Launch) -> ResumeCommand | None:
        """Return the command that continues a session, or None if the agent has none."""
        return None

    def is_housekeeping(self, command: str) -> bool:
        """Does this typed command only set up the client, and say nothing about the work?"""
        return False
