"""The pi coding agent."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from journal import files
from journal.agents.common.fields import text_at
from journal.agents.common.file_patterns import Found
from journal.agents.common.folder_agent import FolderAgent
from journal.agents.common.prefixed_agent import checked_id, id_from_name
from journal.agents.common.tool_table import Does
from journal.model.sessions import Launch, SessionRef
from journal.model.sources import Snapshot, Source, Unit
from journal.text import without_surrogates

if TYPE_CHECKING:
    from journal.agents.common.line_reader import LineReader
    from journal.model.events import Bookmark

_SESSIONS_FOLDER = "sessions"
# It names a folder that holds the transcripts of all directories, with no folder for each.
_SESSIONS_VARIABLE = "PI_CODING_AGENT_SESSION_DIR"


class Pi(FolderAgent):
    name = "pi"
    title = "pi"
    speaker = "pi"
    version = 1
    id_prefixes = ("pi-",)
    usual_home = ".pi/agent"
    variable = "PI_CODING_AGENT_DIR"
    login_file = "auth.json"
    patterns = (f"{_SESSIONS_FOLDER}/--*--/*.jsonl",)
    loose_name = "20??-??-??T??-??-??-???Z_*.jsonl"
    program = "pi"
    tools: ClassVar = {
        "bash": Does.RUN,
        "powershell": Does.RUN,
        "read": Does.READ,
        "write": Does.WRITE,
        "edit": Does.REPLACE,
        **dict.fromkeys(["grep", "find", "ls"], Does.LOOK_AROUND),
    }
    routine_result = "Successfully (?:replaced|wrote)"

    def default_paths(self) -> list[Path]:
        chosen = os.environ.get(_SESSIONS_VARIABLE)
        return [self.home(), *([files.absolute(chosen)] if chosen else [])]

    def units(self, found: list[Found], source: Source) -> Iterator[Unit]:
        for one in found:
            name = without_surrogates(os.path.basename(one.path))
            yield self.unit(one, self.session(id_in_name(name)), name)

    def identify(self, unit: Unit, snapshot: Snapshot) -> SessionRef | None:
        from journal.agents.common import first_line

        if (header := first_line.object_of(snapshot)) is None:
            return None
        own_id = checked_id(text_at(header, "id")) if header.get("type") == "session" else ""
        return self.session(own_id) if own_id else unit.session

    def reader(self, bookmark: "Bookmark") -> "LineReader":
        from journal.agents.pi.reader import EntryReader

        return EntryReader(self, bookmark)

    def restore_folder(self, launch: Launch, chosen: Path | None) -> Path:
        directory = launch.directory.lstrip("/\\")
        name = "--" + re.sub(r"[/\\:]", "-", directory) + "--"
        own = self.folder_in_account(launch) or self.account(launch) / _SESSIONS_FOLDER / name
        return chosen or own

    def is_in_account(self, transcript: Path, launch: Launch) -> bool:
        is_chosen = transcript.parent in (*self.default_paths(), *launch.default_sources)
        return is_chosen or super().is_in_account(transcript, launch)

    def resume_arguments(self, launch: Launch) -> list[str]:
        """An id is looked up only in the account's own folder of sessions."""
        if launch.transcript and not super().is_in_account(launch.transcript, launch):
            return ["--session", str(launch.transcript)]
        return ["--session", self.own_id(launch.session_id)]


def id_in_name(name: str) -> str:
    return id_from_name(name.removesuffix(".jsonl").rpartition("Z_")[2])


AGENT = Pi()
