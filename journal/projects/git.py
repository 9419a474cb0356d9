"""Finding the git repository that a directory is in, by reading `.git` and starting no process."""

import os
from pathlib import Path

from journal import files, paths
from journal.model.kinds import DirectoryKind
from journal.model.sources import UNKNOWN_DIRECTORY, Directory
from journal.text import composed

_MAX_POINTER_BYTES = 8192


def locate(cwd: str) -> Directory:
    if not paths.is_absolute(cwd) or paths.is_windows(cwd) != (os.name == "nt"):
        return UNKNOWN_DIRECTORY
    cwd, home = composed(cwd), composed(os.path.expanduser("~"))
    if cwd == home:
        return Directory(DirectoryKind.HOME)
    for folder in paths.ancestors(cwd):
        if folder == home or paths.is_general(folder):
            break
        marker = os.path.join(files.as_on_disk(folder), ".git")
        if os.path.isdir(marker):
            return Directory(DirectoryKind.REPOSITORY, folder, folder)
        if os.path.isfile(marker):
            main = _main_repository(folder, marker)
            is_usable = main and main != home and not paths.is_general(main)
            return Directory(DirectoryKind.REPOSITORY, main if is_usable else folder, folder)
    return UNKNOWN_DIRECTORY


def _main_repository(worktree: str, marker: str) -> str | None:
    """A linked worktree's `.git` is a file that points into its main repository's."""
    pointer = _first_line(marker)
    if not pointer.startswith("gitdir:"):
        return None
    git_dir = Path(paths.join(worktree, pointer.removeprefix("gitdir:").strip()))
    if common := _first_line(files.as_on_disk(str(git_dir / "commondir"))):
        shared = Path(paths.join(str(git_dir), common))
    elif git_dir.parent.name == "worktrees":
        shared = git_dir.parent.parent
    else:
        # A submodule is a project of its own.
        return None
    return str(shared.parent if shared.name in (".git", ".bare") else shared)


def _first_line(path: str) -> str:
    try:
        if not os.path.isfile(path):
            return ""
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.readline(_MAX_POINTER_BYTES).strip().replace("\0", "")
    except OSError:
        return ""
