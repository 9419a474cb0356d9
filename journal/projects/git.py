"""Asking this machine's disk which repository a directory is in, and what a launch folder names."""

import os
from pathlib import Path

from journal import paths
from journal.agents.claude_code import layout
from journal.store.observations import Directory

UNKNOWN = Directory("unknown")
_MAX_POINTER_BYTES = 8192


def locate(cwd: str) -> Directory:
    if not paths.is_absolute(cwd) or paths.is_windows(cwd) != (os.name == "nt"):
        return UNKNOWN
    home = os.path.expanduser("~")
    if cwd == home:
        return Directory("home")
    for folder in paths.ancestors(cwd):
        if folder == home or paths.is_general(folder):
            break
        marker = os.path.join(folder, ".git")
        if os.path.isdir(marker):
            return Directory("repository", folder, folder)
        if os.path.isfile(marker):
            main = _main_repository(folder, marker)
            is_usable = main and main != home and not paths.is_general(main)
            return Directory("repository", main if is_usable else folder, folder)
    return UNKNOWN


def decode_launch_dir(launch_dir: str) -> Directory:
    """The existing directory that encodes to this name, if there is one."""
    top = f"{launch_dir[:1]}:\\" if os.name == "nt" else "/"
    found = _descend(top, launch_dir) if layout.looks_encoded(launch_dir) else None
    return Directory("launch", found) if found else UNKNOWN


def _descend(folder: str, launch_dir: str) -> str | None:
    if layout.encodes_to(folder, launch_dir):
        return folder
    try:
        names = sorted(os.listdir(folder), reverse=True)
    except OSError:
        return None
    for name in names:
        child = os.path.join(folder, name)
        encoded = layout.encode(child)
        is_on_the_way = layout.encodes_to(child, launch_dir) or launch_dir.startswith(f"{encoded}-")
        if is_on_the_way and os.path.isdir(child) and (found := _descend(child, launch_dir)):
            return found
    return None


def _main_repository(worktree: str, marker: str) -> str | None:
    """A linked worktree's `.git` is a file that points into its main repository's."""
    pointer = _first_line(marker)
    if not pointer.startswith("gitdir:"):
        return None
    git_dir = Path(paths.join(worktree, pointer.removeprefix("gitdir:").strip()))
    if common := _first_line(str(git_dir / "commondir")):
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
