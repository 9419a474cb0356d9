"""Finding a directory's git repository and its origin, by reading `.git`. No process is started."""

import os
import re
from contextlib import suppress
from pathlib import Path

from journal import clock, files, paths
from journal.model.kinds import DirectoryKind
from journal.model.sources import UNKNOWN_DIRECTORY, Directory, Remote
from journal.projects.clones import origin_name
from journal.text import composed

_MAX_FILE_CHARS = 2**20
_ORIGIN_URL = r"""(?mx) ^[ \t]* \[ (?i:remote) (?:[ \t]+"origin"|\.origin) \]
    (?: .* \n (?![ \t]*\[) )*? [ \t]* (?i:url) [ \t]*=[ \t]* ( "[^"\n]*" | [^#;\n]* )"""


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


def remote(repository: str) -> Remote | None:
    """Return None if no repository is there."""
    folder = files.as_on_disk(repository)
    marker = os.path.join(folder, ".git")
    # A submodule's `.git` points elsewhere, and a bare repository has none.
    git_dir = _pointed_to(repository, marker) or (marker if os.path.isdir(marker) else None)
    settings = _read(os.path.join(git_dir or folder, "config"))
    if not (git_dir or settings):
        return None
    url = re.search(_ORIGIN_URL, settings)
    spelled = url[1].strip().strip('"').replace("\\\\", "\\") if url else ""
    created_at = None
    with suppress(OSError):
        # Git writes this file once, when it makes the repository.
        description = os.path.join(git_dir or folder, "description")
        created_at = clock.from_epoch(os.path.getmtime(description))
    return Remote(spelled and origin_name(spelled, repository), created_at)


def origin(repository: str) -> str:
    found = remote(repository)
    return found.origin if found else ""


def _main_repository(worktree: str, marker: str) -> str | None:
    """A linked worktree's `.git` is a file that points into its main repository's."""
    if (pointed_to := _pointed_to(worktree, marker)) is None:
        return None
    git_dir = Path(pointed_to)
    if common := _first_line(files.as_on_disk(str(git_dir / "commondir"))):
        shared = Path(paths.join(str(git_dir), common))
    elif git_dir.parent.name == "worktrees":
        shared = git_dir.parent.parent
    else:
        # A submodule is a project of its own.
        return None
    return str(shared.parent if shared.name in (".git", ".bare") else shared)


def _pointed_to(folder: str, marker: str) -> str | None:
    label, _, path = _first_line(marker).partition(":")
    return paths.join(folder, path.strip()) if label == "gitdir" else None


def _first_line(path: str) -> str:
    return _read(path).partition("\n")[0].strip()


def _read(path: str) -> str:
    try:
        if not os.path.isfile(path):
            return ""
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read(_MAX_FILE_CHARS).replace("\0", "")
    except OSError:
        return ""
