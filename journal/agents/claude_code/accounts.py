"""The config folders that Claude Code runs with, one for each account, and its other places."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from journal import files
from journal.agents.claude_code import layout
from journal.agents.claude_code.launch_dirs import LAUNCH_DIRS
from journal.model.sources import Place

_BACKUP_NAME = r"(?i)backup|\d{4}-?\d\d-?\d\d|(?<![a-z])(archive[ds]?|bak|old|orig|copy)[^a-z]*$"

# These are globs below the home folder.
_CONFIG_FOLDERS = (
    ".claude*",
    ".claude*/*",
    ".config/claude*",
    "Library/Developer/Xcode/CodingAssistant/ClaudeAgentConfig",
)
_APPLICATION_DATA = (
    "Library/Application Support",
    ".config",
    "AppData/Roaming",
    "AppData/Local/Packages/Claude_*/LocalCache/Roaming",
)
_APPLICATION_DATA_VARIABLES = ("APPDATA", "XDG_CONFIG_HOME")


def standard() -> Path:
    """Return the config folder that is used when the environment names none."""
    return Path.home() / layout.DEFAULT_CONFIG_FOLDER


def is_account(folder: Path, were_in_use: Iterable[Path] = ()) -> bool:
    """Is Claude Code run with this folder? A backup or another machine's folder looks much alike.

    `were_in_use` are the folders that the environment has named in the past.
    """
    if any(files.is_same(folder, one) for one in (layout.config_folder(), standard())):
        return True
    if layout.COWORK_FOLDER in folder.parts:
        return False
    # Elsewhere, a folder that has gone may be on a disk that is not mounted.
    if not (os.path.isdir(folder) or files.is_same(folder.parent, Path.home())):
        return False
    if any(files.is_same(folder, one) for one in were_in_use):
        return True
    if re.search(_BACKUP_NAME, folder.name):
        return False
    if folder.name == layout.DEFAULT_CONFIG_FOLDER:
        return os.path.exists(folder / layout.LOGIN_FILE)
    signs = (layout.LOGIN_FILE, layout.SETTINGS_FILE, layout.HISTORY_FILE)
    has_sign = any(os.path.exists(folder / sign) for sign in signs)
    return has_sign or folder.name.lower().startswith(("claude", layout.DEFAULT_CONFIG_FOLDER))


def config_folders() -> list[Path]:
    """List the config folders with transcripts that are in use, or in one of the usual places."""
    found = dict.fromkeys([layout.config_folder(), *_below_home(_CONFIG_FOLDERS)])
    return [folder for folder in found if _has_launch_dirs(folder / layout.PROJECTS_FOLDER)]


def places() -> Iterator[Place]:
    for folder in config_folders():
        yield Place(folder / layout.PROJECTS_FOLDER, "a Claude Code config folder")
    named = filter(None, map(os.environ.get, _APPLICATION_DATA_VARIABLES))
    for folder in [*_below_home(_APPLICATION_DATA), *map(files.absolute, named)]:
        if os.path.isdir(cowork := folder / "Claude" / layout.COWORK_FOLDER):
            yield Place(cowork, "the desktop app's Cowork sessions")


def transcripts_of(session_id: str, projects: Path) -> list[Path]:
    """Find a main session's transcripts, whichever launch directories' folders they are in."""
    name = f"{session_id}{layout.TRANSCRIPT_SUFFIX}"
    with suppress(OSError):
        folders = sorted(projects.iterdir()) if os.path.basename(name) == name else []
        return [folder / name for folder in folders if os.path.isfile(folder / name)]
    return []


def _below_home(patterns: Iterable[str]) -> list[Path]:
    import glob

    home = Path.home()
    return [home / one for pattern in patterns for one in sorted(glob.glob(pattern, root_dir=home))]


def _has_launch_dirs(projects: Path) -> bool:
    with suppress(OSError):
        return any(map(LAUNCH_DIRS.is_encoded, os.listdir(projects)))
    return False
