"""Finding the files under a source that are new or have changed, without opening any."""

import os
import stat
from pathlib import Path
from typing import NamedTuple

from journal.agents.claude_code import layout
from journal.agents.claude_code.layout import Placement
from journal.errors import JournalError
from journal.text import without_surrogates

# Claude Code's notes on a project. They are no part of a session.
_SKIPPED_FOLDER = "memory"


class Source(NamedTuple):
    path: Path  # the folder or the one file to read
    config_folder: Path | None  # where its history, plans and tasks are
    is_whole: bool  # false for one project or one session, whose history is only part of the file

    @property
    def history_file(self) -> Path | None:
        path = self.config_folder / layout.HISTORY_FILE if self.config_folder else None
        return path if path and self.is_whole and os.path.isfile(path) else None

    def exists(self) -> bool:
        return os.path.exists(self.path) or self.history_file is not None

    def prefixes(self) -> list[str]:
        """What the paths of its files start with."""
        path = str(self.path)
        if path.endswith(".jsonl"):
            return [path, path.removesuffix(".jsonl") + os.sep]
        return [os.path.join(path, "")]


class Found(NamedTuple):
    path: str
    place: Placement
    size: int
    unread: int = 0


class Scan:
    def __init__(self, known: dict[str, str]) -> None:
        """`known` has the signatures from last time. What the scan leaves in it has gone."""
        self.unseen = known
        self.changed: list[Found] = []
        self.unreadable: dict[str, str] = {}
        self.files_seen = 0
        self._folders_seen: set[tuple[int, int]] = set()

    def source(self, path: Path) -> None:
        # A source may be a session's own folder or file, so the names just above it count.
        known_from = _session_folder_index(path)
        if path.is_dir():
            self._folder(str(path), known_from, known_from < len(path.parts))
            return
        self._file(str(path), known_from, False)
        if os.path.isdir(own_folder := str(path).removesuffix(".jsonl")):
            self._folder(own_folder, known_from, False)

    def _folder(self, folder: str, known_from: int, is_inside_session: bool) -> None:
        try:
            status = os.stat(folder)
            if status.st_ino and (status.st_dev, status.st_ino) in self._folders_seen:
                return
            self._folders_seen.add((status.st_dev, status.st_ino))
            with os.scandir(folder) as listing:
                entries = list(listing)
        except FileNotFoundError:
            return
        except OSError as error:
            self._failed(folder, error)
            return
        linked = []
        for entry in entries:
            name = entry.name
            if entry.is_dir(follow_symlinks=False):
                if name != _SKIPPED_FOLDER or is_inside_session:
                    is_inside = is_inside_session or name in layout.SESSION_FOLDERS
                    self._folder(entry.path, known_from, is_inside)
            elif name.endswith(".jsonl") or is_inside_session:
                self._file(entry.path, known_from, entry.is_symlink())
            elif entry.is_symlink() and os.path.isdir(entry.path):
                linked.append(entry.path)
        for path in linked:
            if is_followed(Path(path)):
                self._folder(path, known_from, False)

    def _file(self, path: str, known_from: int, is_link: bool) -> None:
        try:
            status = os.stat(path)
        except OSError as error:
            if not (is_link or isinstance(error, FileNotFoundError)):
                self._failed(path, error)
            return
        if not stat.S_ISREG(status.st_mode):
            return
        self.files_seen += 1
        before = self.unseen.pop(without_surrogates(path), "")
        if before == signature(status):
            return
        place = layout.place(Path(without_surrogates(path)).parts, known_from)
        # A side file is archived whatever it holds, so a link must not lead to other files.
        if place and not (is_link and place.role != "transcript"):
            read = int(before.split()[1]) if " " in before else 0
            self.changed.append(Found(path, place, status.st_size, max(status.st_size - read, 0)))

    def _failed(self, path: str, error: OSError) -> None:
        path = without_surrogates(path)
        self.unreadable[path] = error.strerror or str(error)
        for hidden in [
            known for known in self.unseen if (known + os.sep).startswith(path + os.sep)
        ]:
            del self.unseen[hidden]


def is_followed(link: Path) -> bool:
    """A link to a folder above would bring in everything beside the source."""
    return not link.parent.resolve().is_relative_to(link.resolve())


def is_gone(path: str) -> bool:
    """A file that cannot be reached, as for its folder's permissions, may still be there."""
    try:
        os.stat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def signature(status: os.stat_result) -> str:
    """The change time catches a file replaced by one of the same size and modification time."""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def resolve(path: Path) -> Source:
    """Tell a config folder, a projects folder, one project's folder and one file apart."""
    if os.path.isfile(path):
        if path.name == layout.HISTORY_FILE:
            return Source(path, path.parent, True)
        if path.suffix != ".jsonl":
            raise JournalError(f"{path} is not a transcript: those end in .jsonl.")
    elif path.name == layout.PROJECTS_FOLDER:
        return Source(path, path.parent, True)
    elif _is_config_folder(path):
        return Source(path / layout.PROJECTS_FOLDER, path, True)
    above = next((p for p in path.parents[:2] if p.name == layout.PROJECTS_FOLDER), None)
    return Source(path, above.parent if above else None, False)


def _is_config_folder(path: Path) -> bool:
    signs = (layout.PROJECTS_FOLDER, layout.HISTORY_FILE, layout.SETTINGS_FILE)
    return path.name == ".claude" or any(os.path.exists(path / name) for name in signs)


def _session_folder_index(path: Path) -> int:
    """Where in the path a session's own folder may first appear."""
    if path.name.startswith("agent-") and path.suffix == ".jsonl":
        return max(len(path.parts) - 4, 0)
    return len(path.parts) - (path.name in layout.SESSION_FOLDERS)
