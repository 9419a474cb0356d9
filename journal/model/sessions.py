"""How a session is identified, and how it is resumed."""

from collections.abc import Mapping, Sequence
from pathlib import Path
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
    """Where a stored session was started, and where its transcript has been."""

    session_id: str
    project_path: str
    launch_dir: str  # the agent's own name for that directory, or empty
    launch_path: str | None  # the directory itself, where it is known
    seen_here: Sequence[Path] = ()  # the one with the latest turns first
    seen_elsewhere: Sequence[str] = ()  # on other machines
    default_sources: Sequence[Path] = ()  # all that have been an agent's default on this machine
    sources: Sequence[Path] = ()  # all that have been read on this machine
    transcript: Path | None = None  # the copy to continue, once one is chosen

    @property
    def directory(self) -> str:
        """Where it was started, or else its project."""
        return self.launch_path or self.project_path


class TranscriptCopy(NamedTuple):
    path: Path
    is_in_account: bool  # where the agent looks for sessions, unlike in a backup
    is_own: bool = True  # False if the session has an account, and this is not in it


class ResumeCommand(NamedTuple):
    program: str
    arguments: Sequence[str]
    directory: str | None  # where it should be run; None if that is not known
    environment: Mapping[str, str | None] = {}  # None stands for a variable that must not be set
