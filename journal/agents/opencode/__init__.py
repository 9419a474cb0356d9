"""OpenCode, which keeps all its sessions in one database, beside its login tokens."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from journal import files, paths
from journal.agents.common import planning
from journal.agents.common.prefixed_agent import PrefixedAgent
from journal.agents.common.tool_table import Does
from journal.model.sessions import Launch, ResumeCommand
from journal.model.sources import AlreadySeen, Snapshot, Source, Unit, Unreadable

if TYPE_CHECKING:
    from journal.agents.common.line_reader import LineReader
    from journal.model.events import Bookmark

DATABASES = "opencode*.db"
# Before 1.2, each session, message and part was a JSON file below this.
STORAGE_FOLDER = "storage"
_DATABASE_VARIABLE = "OPENCODE_DB"
_USUAL_DATABASE = "opencode.db"


class OpenCode(PrefixedAgent):
    name = "opencode"
    title = "OpenCode"
    speaker = "OpenCode"
    version = 1
    id_prefixes = ("opencode-ses_", "opencode-")
    tools: ClassVar = {
        **dict.fromkeys(["bash", "shell"], Does.RUN),
        "read": Does.READ,
        "write": Does.WRITE,
        **dict.fromkeys(["edit", "multiedit"], Does.REPLACE),
        **dict.fromkeys(["apply_patch", "patch"], Does.PATCH),
        **dict.fromkeys(["task", "subagent"], Does.DELEGATE),
        "question": Does.ASK,
        "todowrite": Does.LIST_TODOS,
        **dict.fromkeys(["glob", "grep", "list"], Does.LOOK_AROUND),
    }
    routine_result = (
        r"(?:Edit applied|Wrote file) successfully\.\s*\Z|\[\s*\{"
        r"|Success\. Updated the following files:(?:\n[AMD] .*)*\s*\Z"
    )

    def default_paths(self) -> list[Path]:
        folder, database = _data_folder(), _database_in_use()
        is_inside = database.parent == folder and database.match(DATABASES)
        return [folder] if is_inside else [folder, database]

    def owns(self, folder: Path) -> bool:
        return folder == _data_folder() or folder.match(".local/share/opencode")

    def source_at(self, path: Path) -> Source | None:
        """Take its folder, or a database of any name."""
        is_named_so = path.match(DATABASES) or path == _database_in_use()
        if is_named_so or os.path.isfile(path):
            from journal.agents.opencode import database

            is_own = is_named_so or database.is_own(path)
            return Source(self.name, path, is_file=True, watched=(path,)) if is_own else None
        databases = sorted(path.glob(DATABASES))
        has_sessions = databases or any(path.glob(f"{STORAGE_FOLDER}/session/*/ses_*.json"))
        if not (has_sessions or self.owns(path)):
            return None
        watched = (path / _USUAL_DATABASE, *databases, path / STORAGE_FOLDER / "message")
        return Source(self.name, path, watched=watched)

    def discover(self, source: Source, seen: AlreadySeen) -> Iterator[Unit | Unreadable]:
        from journal.agents.opencode import stores

        return stores.discover(source)

    def snapshot(self, unit: Unit) -> AbstractContextManager[Snapshot]:
        from journal.agents.opencode import stores

        return stores.snapshot(unit)

    def reader(self, bookmark: "Bookmark") -> "LineReader":
        from journal.agents.opencode.reader import MessageReader

        return MessageReader(self, bookmark)

    def answers(self, questions: Sequence[str], output: str) -> dict[str, str]:
        return planning.quoted_answers(questions, output)

    def is_own_file(self, path: str, plan_slugs: Collection[str]) -> bool:
        return any(own in paths.slashed(path) for own in ("/opencode/plans/", "/.opencode/plans/"))

    def resume(self, launch: Launch) -> ResumeCommand:
        seen = [path for path in launch.seen_here if path.suffix != ".json"]
        is_elsewhere = seen and _database_in_use() not in seen
        return ResumeCommand(
            "opencode",
            ["--session", self.own_id(launch.session_id)],
            launch.directory if paths.is_absolute(launch.directory) else None,
            {_DATABASE_VARIABLE: str(seen[0])} if is_elsewhere else {},
        )


def _data_folder() -> Path:
    """It is the same on every system."""
    return files.absolute(os.environ.get("XDG_DATA_HOME") or "~/.local/share") / "opencode"


def _database_in_use() -> Path:
    return files.absolute(os.environ.get(_DATABASE_VARIABLE) or _USUAL_DATABASE, _data_folder())


AGENT = OpenCode()
