"""OpenAI's Codex: its CLI, its desktop app and `codex exec`, which all write the same files."""

from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from journal import paths
from journal.agents.common.file_patterns import Found
from journal.agents.common.folder_agent import FolderAgent
from journal.agents.common.tool_table import Does
from journal.model.calls import CallView, ToolInput
from journal.model.kinds import FileRole, TitleSource
from journal.model.sessions import Launch, SessionRef, TranscriptCopy
from journal.model.sources import Snapshot, Source, Unit, Unreadable

if TYPE_CHECKING:
    from journal.agents.common.line_reader import LineReader
    from journal.model.events import Bookmark

SESSIONS_FOLDER, ARCHIVE_FOLDER = "sessions", "archived_sessions"
INDEX = "session_index.jsonl"
TITLE_SUFFIX = ".title"


class Codex(FolderAgent):
    name = "codex"
    title = "Codex"
    speaker = "Codex"
    version = 1
    id_prefixes = ("codex-",)
    usual_home = ".codex"
    variable = "CODEX_HOME"
    login_file = "auth.json"
    # The first versions had no folders for days.
    patterns = tuple(
        f"{folder}/{days}rollout-*.jsonl{compressed}"
        for folder in (SESSIONS_FOLDER, ARCHIVE_FOLDER)
        for days in ("[0-9]*/*/*/", "")
        for compressed in ("", ".zst")
    )
    loose_name = "rollout-*.jsonl"
    program = "codex"
    tools: ClassVar = {
        **dict.fromkeys(["exec_command", "shell", "shell_command", "local_shell"], Does.RUN),
        **dict.fromkeys(["container.exec", "exec", "write_stdin", "wait"], Does.RUN),
        "apply_patch": Does.PATCH,
        "read_file": Does.READ,
        "view_image": Does.READ,
        "spawn_agent": Does.DELEGATE,
        "request_user_input": Does.ASK,
        "update_plan": Does.LIST_TODOS,
    }
    routine_result = r"Success\. Updated the following files|Plan updated|\{\}\nScript completed\Z"

    def source_at(self, path: Path) -> Source | None:
        source = super().source_at(path)
        if source and source.watched:
            return source._replace(watched=(*source.watched, path / INDEX))
        return source

    def units(self, found: list[Found], source: Source) -> Iterator[Unit]:
        from journal.agents.codex import rollouts

        for one in found:
            thread, name = rollouts.thread_and_name(one.path)
            yield self.unit(one, self.session(thread), name)

    def title_units(self, found: list[Found], source: Source) -> Iterator[Unit | Unreadable]:
        from journal.agents.codex import titles

        return titles.units(found, source.path)

    def snapshot(self, unit: Unit) -> AbstractContextManager[Snapshot]:
        from journal.agents.codex import titles

        return titles.snapshot(unit) if unit.role == FileRole.META else self.open_file(unit.path)

    def open_file(self, path: str) -> AbstractContextManager[Snapshot]:
        from journal.agents.codex import rollouts

        return rollouts.opened(path)

    def identify(self, unit: Unit, snapshot: Snapshot) -> SessionRef | None:
        from journal.agents.codex import rollouts, titles

        if unit.role == FileRole.META:
            return titles.identify(unit)
        return rollouts.identify(unit.path, snapshot)

    def reader(self, bookmark: "Bookmark") -> "LineReader":
        from journal.agents.codex.reader import RolloutReader

        return RolloutReader(self, bookmark)

    def describe(self, tool: str, tool_input: ToolInput) -> CallView:
        if self.tools.get(tool) != Does.RUN:
            return super().describe(tool, tool_input)
        from journal.agents.codex import commands

        return commands.describe(tool, tool_input)

    def has_succeeded(self, output: str) -> bool | None:
        from journal.agents.codex import results

        return results.has_succeeded(output)

    def titles_in(self, data: bytes) -> dict[TitleSource, str]:
        from journal.agents.codex import titles

        return titles.read(data)

    def is_own_file(self, path: str, plan_slugs: Collection[str]) -> bool:
        return "/.codex/memories/" in paths.slashed(path)

    def is_excerpt(self, name: str) -> bool:
        return name.endswith(TITLE_SUFFIX)

    def find_transcripts(self, launch: Launch) -> list[TranscriptCopy]:
        """Codex does not resume a session that it has archived."""
        return [
            TranscriptCopy(copy.path, False, False) if ARCHIVE_FOLDER in copy.path.parts else copy
            for copy in super().find_transcripts(launch)
        ]

    def restore_folder(self, launch: Launch, chosen: Path | None) -> Path:
        return chosen or self.account(launch) / SESSIONS_FOLDER

    def resume_arguments(self, launch: Launch) -> list[str]:
        return ["resume", self.own_id(launch.session_id)]


AGENT = Codex()
