"""Claude Code. The modules that parse are imported only when there is something to parse."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from journal.agents.base import Agent
from journal.agents.capabilities import Attachments, PromptHistory, Settings
from journal.agents.claude_code import layout, paste_marks, planning, slash_commands, tools
from journal.agents.claude_code.launch_dirs import LAUNCH_DIRS
from journal.agents.common.planning import quoted_answers
from journal.model.calls import CallView, TodoChange, ToolInput
from journal.model.kinds import SessionKind
from journal.model.sessions import Launch, ResumeCommand, SessionRef, TranscriptCopy
from journal.model.sources import AlreadySeen, Place, Snapshot, Source, Unit, Unreadable

if TYPE_CHECKING:
    from journal.model.events import Bookmark, DamagedLine, Record


class ClaudeCode(Agent):
    name = layout.AGENT_NAME
    title = "Claude Code"
    speaker = "Claude"
    version = 3
    starts_at_any_line = True
    id_prefixes = (layout.SUBAGENT_PREFIX,)
    launch_dirs = LAUNCH_DIRS

    def default_paths(self) -> list[Path]:
        return [layout.config_folder() / layout.PROJECTS_FOLDER]

    def source_at(self, path: Path) -> Source:
        from journal.agents.claude_code import discovery

        return discovery.source_at(path)

    def discover(self, source: Source, seen: AlreadySeen) -> Iterator[Unit | Unreadable]:
        from journal.agents.claude_code import discovery

        return discovery.discover(source, seen)

    def read(
        self, pieces: Iterable[bytes], bookmark: "Bookmark"
    ) -> Iterator[list["Record | DamagedLine"]]:
        from journal.agents.claude_code.reader import TranscriptReader

        return TranscriptReader(bookmark).read(pieces)

    def describe(self, tool: str, tool_input: ToolInput) -> CallView:
        return tools.describe(tool, tool_input)

    def identify(self, unit: Unit, snapshot: Snapshot) -> SessionRef | None:
        """In the old layout, only a subagent's records name its parent."""
        session = unit.session
        if session.kind == SessionKind.MAIN or session.parent_id:
            return session
        from journal.agents.common import run_reader

        records = run_reader.records_in_snapshot(self, snapshot)
        first = next((record for record in records if record.uuid or record.session_id), None)
        if first is None:
            return None
        if first.session_id in (None, session.id):
            return session
        return layout.session_ref(f"{session.id}@{first.session_id}")

    def transcript_name(self, session: SessionRef) -> str:
        return layout.transcript_name(session)

    def original_name(self, name: str) -> str:
        return layout.original_name(name)

    def session_from_id(self, session_id: str) -> SessionRef:
        return layout.session_ref(session_id)

    def subagent_id(self, reported_id: str, family_id: str) -> str:
        return f"{layout.SUBAGENT_PREFIX}{reported_id}@{family_id}"

    def is_housekeeping(self, command: str) -> bool:
        return slash_commands.is_housekeeping(command)

    def replace_attachment_marks(self, prompt: str, replacement: str) -> str:
        return paste_marks.replace_attachment_marks(prompt, replacement)

    def todo_change(self, tool: str, tool_input: ToolInput, output: str) -> TodoChange | None:
        return planning.todo_change(tool, tool_input, output)

    def is_routine_result(self, output: str) -> bool:
        return tools.is_routine_result(output)

    def answers(self, questions: Sequence[str], output: str) -> dict[str, str]:
        return quoted_answers(questions, output)

    def plan_in(self, notice: str) -> str:
        return planning.plan_in(notice)

    def is_own_file(self, path: str, plan_slugs: Collection[str]) -> bool:
        return planning.is_own_file(path, plan_slugs)

    def find_transcripts(self, launch: Launch) -> list[TranscriptCopy]:
        from journal.agents.claude_code import resume

        return resume.find_transcripts(launch)

    def restore_folder(self, launch: Launch, chosen: Path | None) -> Path:
        from journal.agents.claude_code import resume

        return resume.restore_folder(launch, chosen)

    def resume(self, launch: Launch) -> ResumeCommand:
        from journal.agents.claude_code import resume

        return resume.command(launch)

    def places(self) -> Iterator[Place]:
        from journal.agents.claude_code import accounts

        return accounts.places()

    def environment(self) -> dict[str, str]:
        return {layout.CONFIG_VARIABLE: str(layout.config_folder())}

    def prompt_history(self) -> PromptHistory:
        from journal.agents.claude_code import history

        return history

    def attachments(self) -> Attachments:
        from journal.agents.claude_code import attachments

        return attachments

    def settings(self) -> Settings:
        from journal.agents.claude_code import settings

        return settings


AGENT = ClaudeCode()
