"""Cursor's agent. Its transcripts are a copy of its chats, with no results, tokens or models."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, ClassVar

from journal import paths
from journal.agents.common.file_patterns import Found
from journal.agents.common.folder_agent import FolderAgent
from journal.agents.common.tool_table import Does
from journal.agents.cursor.launch_dirs import CursorLaunchDirs
from journal.model.sessions import Launch
from journal.model.sources import Source, Unit

if TYPE_CHECKING:
    from journal.agents.common.line_reader import LineReader
    from journal.model.events import Bookmark

TRANSCRIPTS_FOLDER = "agent-transcripts"


class Cursor(FolderAgent):
    """It resumes from a database of its own, so it has no folder to restore a transcript to."""

    name = "cursor"
    title = "Cursor"
    speaker = "Cursor"
    version = 1
    id_prefixes = ("cursor-",)
    launch_dirs = CursorLaunchDirs()
    usual_home = ".cursor"
    variable = "CURSOR_CONFIG_DIR"
    login_file = "cli-config.json"
    patterns = tuple(
        f"projects/*/{TRANSCRIPTS_FOLDER}/{name}"
        for name in ("*/*.jsonl", "*/subagents/*.jsonl", "*.jsonl", "*.txt")
    )
    program = "cursor-agent"
    tools: ClassVar = {
        **dict.fromkeys(["Shell", "run_terminal_cmd"], Does.RUN),
        **dict.fromkeys(["Read", "ReadFile"], Does.READ),
        **dict.fromkeys(["StrReplace", "Edit"], Does.REPLACE),
        "Write": Does.WRITE,
        "ApplyPatch": Does.PATCH,
        **dict.fromkeys(["Task", "Subagent"], Does.DELEGATE),
        "CreatePlan": Does.PLAN,
        "TodoWrite": Does.LIST_TODOS,
        **dict.fromkeys(["Glob", "Grep", "rg", "LS"], Does.LOOK_AROUND),
    }
    routine_result = r"\Z"

    def units(self, found: list[Found], source: Source) -> Iterator[Unit]:
        from journal.agents.cursor import transcripts

        return transcripts.units(found)

    def reader(self, bookmark: "Bookmark") -> "LineReader":
        from journal.agents.cursor.reader import TranscriptReader

        return TranscriptReader(self, bookmark)

    def is_own_file(self, path: str, plan_slugs: Collection[str]) -> bool:
        return any(f"/.cursor/{own}/" in paths.slashed(path) for own in ("plans", "projects"))

    def resume_arguments(self, launch: Launch) -> list[str]:
        return ["--resume", self.own_id(launch.session_id)]


AGENT = Cursor()
