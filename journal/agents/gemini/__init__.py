"""Google's Gemini CLI."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from journal import files, paths
from journal.agents.capabilities import LaunchDirs
from journal.agents.common.file_patterns import Found
from journal.agents.common.folder_agent import FolderAgent
from journal.agents.common.tool_table import Does
from journal.model.sessions import Launch, SessionRef
from journal.model.sources import Snapshot, Source, Unit

if TYPE_CHECKING:
    from journal.agents.common.line_reader import LineReader
    from journal.model.events import Bookmark

PROJECTS_FOLDER, CHATS_FOLDER = "tmp", "chats"


class HashedLaunchDirs(LaunchDirs):
    """A session has a hash for its `launch_dir` only where the directory has not been found."""

    def encode(self, directory: str) -> str:
        from hashlib import sha256

        return sha256(directory.encode(errors="replace")).hexdigest()

    def may_match_glob(self, launch_dir: str, pattern: str) -> bool:
        return launch_dir == self.encode(pattern)


class Gemini(FolderAgent):
    name = "gemini"
    title = "Gemini CLI"
    speaker = "Gemini"
    version = 1
    id_prefixes = ("gemini-",)
    launch_dirs = HashedLaunchDirs()
    usual_home = ".gemini"
    variable = "GEMINI_CLI_HOME"
    login_file = "oauth_creds.json"
    # Subagents have a folder named after their parent.
    patterns = tuple(
        f"{PROJECTS_FOLDER}/*/{CHATS_FOLDER}/{name}"
        for name in ("session-*.json", "session-*.jsonl", "session-*.unreadable-*", "*/*.jsonl")
    )
    loose_name = "session-20??-??-??T??-??-*.json*"
    program = "gemini"
    tools: ClassVar = {
        "run_shell_command": Does.RUN,
        "read_file": Does.READ,
        "write_file": Does.WRITE,
        "replace": Does.REPLACE,
        "invoke_agent": Does.DELEGATE,
        "ask_user": Does.ASK,
        "write_todos": Does.LIST_TODOS,
        **dict.fromkeys(["glob", "grep_search", "search_file_content"], Does.LOOK_AROUND),
        **dict.fromkeys(["list_directory", "update_topic"], Does.LOOK_AROUND),
    }
    routine_result = "Successfully (?:modified|created|overwrote|updated the todo)"

    def home(self) -> Path:
        """The variable stands for the user's folder, and not for Gemini's."""
        return files.absolute(os.environ.get(self.variable) or Path.home()) / self.usual_home

    def variable_for(self, home: Path) -> str:
        return str(home.parent)

    def units(self, found: list[Found], source: Source) -> Iterator[Unit]:
        from journal.agents.gemini import chats

        return chats.units(found)

    def identify(self, unit: Unit, snapshot: Snapshot) -> SessionRef | None:
        from journal.agents.gemini import chats

        return chats.identify(unit, snapshot)

    def reader(self, bookmark: "Bookmark") -> "LineReader":
        from journal.agents.gemini.reader import ChatReader

        return ChatReader(self, bookmark)

    def is_own_file(self, path: str, plan_slugs: Collection[str]) -> bool:
        return f"/{self.usual_home}/{PROJECTS_FOLDER}/" in paths.slashed(path)

    def holds(self, transcript: Path, launch: Launch) -> bool:
        return transcript.stem.endswith(f"-{self.own_id(launch.session_id)[:8]}")

    def restore_folder(self, launch: Launch, chosen: Path | None) -> Path:
        from journal.agents.gemini import chats

        return (
            chosen
            or self.folder_in_account(launch)
            or chats.folder_for(self.account(launch), launch.directory)
        )

    def resume_arguments(self, launch: Launch) -> list[str]:
        return ["--resume", self.own_id(launch.session_id)]


AGENT = Gemini()
