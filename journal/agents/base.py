"""The protocol that each coding agent implements. docs/architecture.md says how to add one.

Every command imports the agents that it meets, so an agent's module imports its reader lazily.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from journal.agents.capabilities import Attachments, LaunchDirs, PromptHistory, Settings
from journal.agents.common import disk
from journal.model.calls import CallView, TodoChange, ToolInput
from journal.model.kinds import TitleSource
from journal.model.sessions import Launch, ResumeCommand, SessionRef, TranscriptCopy
from journal.model.sources import AlreadySeen, Place, Snapshot, Source, Unit, Unreadable

if TYPE_CHECKING:
    from journal.model.events import Bookmark, DamagedLine, Record


class Agent(Protocol):
    """Subclass this. The first part is required, and the rest has defaults."""

    name: str  # as in `sessions.agent`: its module's name, with dashes
    title: str  # the product's name, for messages: "Claude Code"
    speaker: str  # what its replies are headed with: "Claude"
    # Of its reader, from 1. Raising it derives this agent's sessions again, and no others.
    version: int

    def default_paths(self) -> list[Path]:
        """Return where it keeps its sessions on this machine, going by the environment."""

    def source_at(self, path: Path) -> Source | None:
        """Describe a folder or file that the user named. Return None if it is not this agent's."""

    def discover(self, source: Source, seen: AlreadySeen) -> Iterator[Unit | Unreadable]:
        """List what a source holds. Every ingest calls this, so it should open no transcript.

        List only session data: an agent's folder may also hold credentials. To save time, a file
        for which `seen.is_unchanged` has returned True may be left out.
        """

    def read(
        self, pieces: Iterable[bytes], bookmark: "Bookmark"
    ) -> Iterator[list["Record | DamagedLine"]]:
        """Parse a transcript, whose UTF-8 bytes from `bookmark.offset` on are `pieces`.

        Move the bookmark past each list before yielding it. The caller may stop there, and go on
        later with that bookmark. A reader of lines yields a list for each line, and a reader of a
        whole document yields one list. Leave unread whatever is still being written: of two
        records with one identity, the first is kept.
        """

    def describe(self, tool: str, tool_input: ToolInput) -> CallView:
        """Say what a tool call does."""

    def owns(self, folder: Path) -> bool:
        """Is everything below this folder its own, so that no other agent may read there?"""
        return self.source_at(folder) is not None

    # Archiving ------------------------------------------------------------------------------------

    def snapshot(self, unit: Unit) -> AbstractContextManager[Snapshot]:
        """Give a unit's bytes. For a database, write its session's rows as JSON lines.

        The archive keeps every version and stores only what is new, so keep their order stable.
        Raise FileNotFoundError if the unit has gone.
        """
        return self.open_file(unit.path)

    def open_file(self, path: str) -> AbstractContextManager[Snapshot]:
        """Give a file's bytes, unpacked if the agent has compressed it."""
        return disk.snapshot_of_file(path)

    def identify(self, unit: Unit, snapshot: Snapshot) -> SessionRef | None:
        """Complete a unit's session from its content. Return None to wait until it says more."""
        return unit.session

    def transcript_name(self, session: SessionRef) -> str:
        """Return the name that `discover` would give a transcript, for one that damage has lost."""
        return session.id

    def original_name(self, name: str) -> str:
        """Return a stored session's id or file's name without what marks it as a set-aside copy.

        This is for copies that an earlier release took for sessions. They then join their original.
        """
        return name

    def session_from_id(self, session_id: str) -> SessionRef | None:
        """Describe a session of which damage has left only the id. Return None for another's."""
        return None

    # Reading --------------------------------------------------------------------------------------

    # True if `read` can start at any line with an empty `bookmark.state`. What a rewritten file
    # shares with its earlier generation is then not parsed twice.
    starts_at_any_line: bool = False

    def subagent_id(self, reported_id: str, family_id: str) -> str:
        """Return the session id of the subagent that a call's result names."""
        return reported_id

    def is_housekeeping(self, command: str) -> bool:
        """Does this typed command only set up the client, and say nothing about the work?"""
        return False

    def replace_attachment_marks(self, prompt: str, replacement: str) -> str:
        """Replace what stands in a prompt for a pasted image or text, which is no title."""
        return prompt

    def todo_change(self, tool: str, tool_input: ToolInput, output: str) -> TodoChange | None:
        """Say what a call of the kind TODOS did to the list, given that it did not fail."""
        return None

    def is_routine_result(self, output: str) -> bool:
        """Does this only confirm that an edit, or a change to the to-do list, was made as asked?"""
        return False

    def has_succeeded(self, output: str) -> bool | None:
        """Read how a command ended, where its call `may_outlast_result`. None if it is not said."""
        return None

    def titles_in(self, data: bytes) -> dict[TitleSource, str]:
        """Read a session's titles from a file of the role `meta`."""
        return {}

    def answers(self, questions: Sequence[str], output: str) -> dict[str, str]:
        """Read the answer to each question from the result of a call of the kind QUESTION."""
        return {}

    def plan_in(self, notice: str) -> str:
        """Return the plan in a notice that hands one to a session, without the words around it."""
        return notice

    def is_own_file(self, path: str, plan_slugs: Collection[str]) -> bool:
        """Is this a plan or a note that the agent keeps for itself, and no work on the project?"""
        return False

    # Common prefixes of session ids, which do not count towards a short id's length.
    id_prefixes: tuple[str, ...] = ()
    launch_dirs: LaunchDirs = LaunchDirs()

    # Restore and resume ---------------------------------------------------------------------------

    def find_transcripts(self, launch: Launch) -> list[TranscriptCopy]:
        """List the copies of a session's transcript that are on disk now, the likeliest first."""
        return []

    def restore_folder(self, launch: Launch, chosen: Path | None) -> Path | None:
        """Return where to write a session's files: by default only where the user has `chosen`."""
        return chosen

    def is_excerpt(self, name: str) -> bool:
        """Was this archived file cut from a larger one, so that the agent has no use for it?"""
        return False

    def resume(self, launch: Launch) -> ResumeCommand | None:
        """Return the command that continues a session, or None if the agent has none."""
        return None

    # What only some agents have -------------------------------------------------------------------

    def places(self) -> Iterable[Place]:
        """List the folders on this machine that seem to hold its sessions, read or not."""
        return ()

    def environment(self) -> dict[str, str]:
        """Return the variables that a cron job needs to find the `default_paths`, each a folder."""
        return {}

    def prompt_history(self) -> PromptHistory | None:
        return None

    def attachments(self) -> Attachments | None:
        return None

    def settings(self) -> Settings | None:
        return None
