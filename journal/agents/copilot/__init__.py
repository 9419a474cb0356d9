"""GitHub's Copilot CLI."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from journal import paths
from journal.agents.common.file_patterns import Found
from journal.agents.common.folder_agent import FolderAgent
from journal.agents.common.tool_table import Does
from journal.model.calls import CallKind, CallView, ToolInput
from journal.model.kinds import TitleSource
from journal.model.sessions import Launch
from journal.model.sources import Snapshot, Source, Unit, Unreadable

if TYPE_CHECKING:
    from journal.agents.common.line_reader import LineReader
    from journal.model.events import Bookmark

SESSIONS_FOLDER, EVENTS_FILE = "session-state", "events.jsonl"
# In the archive, a subagent's lines are a file of their own, whose name ends so.
EXCERPT_SUFFIX = ".subagent.jsonl"


class Copilot(FolderAgent):
    name = "copilot"
    title = "Copilot CLI"
    speaker = "Copilot"
    version = 1
    id_prefixes = ("copilot-call_", "copilot-toolu_", "copilot-")
    usual_home = ".copilot"
    variable = "COPILOT_HOME"
    login_file = "config.json"
    patterns = (
        f"{SESSIONS_FOLDER}/*/{EVENTS_FILE}",
        f"{SESSIONS_FOLDER}/*.jsonl",
        "history-session-state/session_*.json",
    )
    program = "copilot"
    tools: ClassVar = {
        **dict.fromkeys(["bash", "powershell"], Does.RUN),
        "view": Does.READ,
        "create": Does.WRITE,
        **dict.fromkeys(["edit", "str_replace"], Does.REPLACE),
        "apply_patch": Does.PATCH,
        "task": Does.DELEGATE,
        "exit_plan_mode": Does.PLAN,
        "ask_user": Does.ASK,
        **dict.fromkeys(["glob", "grep", "rg", "report_intent"], Does.LOOK_AROUND),
    }
    routine_result = (
        r"(?:Added|Modified|Updated) \d+ file|Created file |File .* updated with changes"
    )

    def units(self, found: list[Found], source: Source) -> Iterator[Unit]:
        from journal.agents.copilot import session_files

        return (unit for one in found for unit in session_files.transcript_units(one))

    def title_units(self, found: list[Found], source: Source) -> Iterator[Unit | Unreadable]:
        from journal.agents.copilot import session_files

        return (unit for one in found for unit in session_files.workspace_units(one))

    def snapshot(self, unit: Unit) -> AbstractContextManager[Snapshot]:
        from journal.agents.copilot import session_files

        is_excerpt = self.is_excerpt(unit.name)
        return session_files.excerpt(unit) if is_excerpt else self.open_file(unit.path)

    def reader(self, bookmark: "Bookmark") -> "LineReader":
        from journal.agents.copilot.reader import EventReader

        return EventReader(self, bookmark)

    def describe(self, tool: str, tool_input: ToolInput) -> CallView:
        # Early versions have one tool for files, and its `command` says what it does.
        if tool == "str_replace_editor":
            tool = str(tool_input.get("command"))
        view = super().describe(tool, tool_input)
        return view._replace(may_outlast_result=view.kind == CallKind.COMMAND)

    def has_succeeded(self, output: str) -> bool | None:
        return output.rstrip().endswith("with exit code 0>") or None

    def subagent_id(self, reported_id: str, family_id: str) -> str:
        return self.session_id(f"{reported_id}@{self.own_id(family_id)}")

    def titles_in(self, data: bytes) -> dict[TitleSource, str]:
        from journal.agents.copilot import session_files

        return session_files.titles_in(data)

    def answers(self, questions: Sequence[str], output: str) -> dict[str, str]:
        who, _, answer = output.partition(": ")
        return {questions[0]: answer} if who in ("User selected", "User responded") else {}

    def is_own_file(self, path: str, plan_slugs: Collection[str]) -> bool:
        return f"/{self.usual_home}/{SESSIONS_FOLDER}/" in paths.slashed(path)

    def is_excerpt(self, name: str) -> bool:
        return name.endswith(EXCERPT_SUFFIX)

    def holds(self, transcript: Path, launch: Launch) -> bool:
        return self.own_id(launch.session_id) in (transcript.parent.name, transcript.stem)

    def restore_folder(self, launch: Launch, chosen: Path | None) -> Path:
        return chosen or self.account(launch) / SESSIONS_FOLDER

    def resume_arguments(self, launch: Launch) -> list[str]:
        return [f"--resume={self.own_id(launch.session_id)}"]


AGENT = Copilot()
