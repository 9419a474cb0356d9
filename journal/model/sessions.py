"""How a session is identified, and how it is resumed."""

from collections.abc import Sequence
from typing import NamedTuple

from journal.model.kinds import SessionKind

# Prompts in a prompt history that name no session are grouped under made-up ids: this prefix, the
# day, and a hash of the directory.
UNNAMED_HISTORY_PREFIX = "history-"
# Lines of a prompt history that are not understood are grouped under ids with this prefix.
UNKNOWN_HISTORY_PREFIX = "history-unknown-"


class SessionRef(NamedTuple):
    """What is stored about a session with each of its files."""

    id: str
    agent: str
    kind: SessionKind = SessionKind.MAIN
    parent_id: str | None = None  # for a subagent at any depth, its family's main session

    @property
    def family_id(self) -> str:
        return self.parent_id or self.id


class Launch(NamedTuple):
    """Where a stored session was started."""

    session_id: str
    project_path: str
    launch_dir: str  # the agent's own name for that directory, or empty
    launch_path: str | None  # the directory itself, where it is known


class ResumeCommand(NamedTuple):
    program: str
    arguments: Sequence[str]
    directory: str | None  # where it must be run; None if that is not known
