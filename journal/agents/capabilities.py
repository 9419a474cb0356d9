"""The parts of the `Agent` protocol that only some agents have. A module can be one of these."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from journal.model.kinds import LabelKind
from journal.model.sessions import SessionRef
from journal.model.sources import Source, Unit

if TYPE_CHECKING:
    from journal.model.events import Record


class LaunchDirs:
    """How an agent names a folder after the directory that its sessions were launched in.

    These defaults are for an agent that does not. Its `launch_dir` is empty, or the directory
    itself, which then stands in for the `cwd` of records that have none. With an empty one,
    the session was launched in its first `cwd`.
    """

    def encode(self, directory: str) -> str:
        return directory

    def is_encoded(self, launch_dir: str) -> bool:
        """Is this such a name, and not just some folder that a transcript was moved to?"""
        return False

    def matches(self, directory: str, launch_dir: str) -> bool:
        return launch_dir in (directory, "")

    def may_match_glob(self, launch_dir: str, pattern: str) -> bool:
        """Could the name stand for a directory at or below one that fits the pattern?"""
        return False

    def is_in_hidden_folder(self, launch_dir: str, outer_launch_dir: str) -> bool:
        """Does the name stand for a place in a hidden folder of the other, such as a worktree?"""
        return False

    def find_directory(self, launch_dir: str) -> str | None:
        """Look on this machine's disk for the directory that the name stands for."""
        return None


class HistoryLine(NamedTuple):
    data: bytes
    session: SessionRef  # see `model.sessions` for the ids of lines that name none
    record: "Record | None"  # None if the line is not understood
    cwds: list[str]


# Takes one of a record's `pastes`, and gives its text, or None if it is not in the archive.
ReadPaste = Callable[[str], str | None]


class PromptHistory(Protocol):
    """A file of JSON lines with the prompts of all sessions, which outlives their transcripts."""

    FILE_NAME: str

    def split(self, line: bytes, is_whole: bool) -> list[HistoryLine]:
        """Split a line into parts, each with its session. One that is not whole may grow."""

    def records(self, data: bytes, read_paste: ReadPaste) -> list["Record"]:
        """Parse archived lines. Each record has an identity, a time and a session id."""


class TeamMember(NamedTuple):
    team: str
    session_id: str
    started_at: int  # in epoch seconds, as is `ended_at`
    ended_at: int


class KnownSessions(Protocol):
    """The sessions that the journal has derived, for `Attachments.discover` to match files with."""

    def ids(self) -> set[str]: ...

    def with_labels(self, kind: LabelKind, values: Iterable[str]) -> list[tuple[str, str]]:
        """Return each of these values with the id of each session whose records name it."""

    def team_members(self) -> list[TeamMember]:
        """List the main sessions that were in a team."""

    def has_hidden(self) -> bool:
        """Is any session forgotten or excluded, so that a file may be one of theirs?"""

    def directories_with_plans(self, family_id: str | None) -> set[str]:
        """Return the launch directory and the project of each session that names a plan."""


class SubagentInfo(NamedTuple):
    agent_type: str | None = None
    description: str | None = None
    tool_use_id: str | None = None  # of the call that started it


class TaskItem(NamedTuple):
    subject: str
    description: str
    is_done: bool
    status: str | None  # None for one that is simply waiting or done


class Attachments(Protocol):
    """Files that go with a session but are not its transcript, such as plans, tasks and pastes."""

    def discover(self, source: Source, known: KnownSessions) -> Iterator[Unit]:
        """List a source's plans, tasks and pastes. A plan or a paste is read as text."""

    def read_task(self, data: bytes) -> TaskItem | None:
        """Parse a file of the role `task`. Return None for a shape that is not known."""

    def read_subagent_info(self, data: bytes) -> SubagentInfo | None:
        """Parse a file of the role `meta`. Return None for a shape that is not known."""


class Retention(NamedTuple):
    days: float  # after which the agent deletes a transcript
    setting: str  # the name of the setting that says so


class InstalledHook(NamedTuple):
    command_line: list[str]
    is_current: bool  # False if an earlier release wrote it


class HookEvent(Protocol):
    """What the agent has told the hook. Its methods look at the disk anew each time."""

    ends_session: bool

    def transcripts(self) -> list[Path]: ...

    def is_flushed(self) -> bool:
        """Return False while a record that belongs to the event is still to be written."""


class Settings(Protocol):
    """The agent's settings files. Each function raises JournalError if the file cannot be used."""

    def path(self) -> Path:
        """Return the file of the account in use."""

    def path_for(self, source: Source) -> Path | None:
        """Return the file of the account that writes a source, if it runs on this machine."""

    def retention(self, file: Path) -> Retention:
        """Return the default where the file cannot be used."""

    def installed_hook(self, file: Path) -> InstalledHook | None: ...

    def install_hook(self, file: Path, command_line: Sequence[str]) -> bool:
        """Have the agent run a command after each turn. Return whether the file changed."""

    def remove_hook(self, file: Path) -> bool:
        """Return whether the file changed."""

    def hook_event(self, hook_input: bytes, sources: Sequence[Path]) -> HookEvent:
        """`sources` are where to look for a transcript that is not where the input says."""
