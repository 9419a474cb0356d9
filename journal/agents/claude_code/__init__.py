"""Claude Code."""

from journal.agents.base import Agent
from journal.agents.claude_code import resume, tools
from journal.agents.claude_code.launch_dirs import LAUNCH_DIRS
from journal.model.calls import CallView, ToolInput
from journal.model.sessions import Launch, ResumeCommand


class ClaudeCode(Agent):
    name = "claude-code"
    title = "Claude Code"
    speaker = "Claude"
    id_prefixes = ("agent-",)
    launch_dirs = LAUNCH_DIRS

    def describe(self, tool: str, given: ToolInput) -> CallView:
        return tools.describe(tool, given)

    def resume(self, launch: Launch) -> ResumeCommand:
        return resume.command(launch)

    def is_housekeeping(self, command: str) -> bool:
        return tools.is_housekeeping(command)


AGENT = ClaudeCode()
