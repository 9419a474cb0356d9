"""Paths as transcripts record them: text from any system, never resolved against this one."""

import ntpath
import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache

# Folders that hold unrelated things, so that working in one says nothing about what is below it.
_GENERAL_FOLDER = r"""(?xi)
    / | [a-z]:/ | /mnt/[a-z] | //[^/]+/[^/]+/?
  | (/private)? (/tmp | /var/tmp | /var/folders/[^/]+/[^/]+/T | /var/root) | /dev/shm | /root
  | [a-z]: (/Windows)? /Temp
  | ( [a-z]: | /mnt/[a-z] | /[a-z] | /var | /usr | /export | //[^/]+/[^/]+ )?
    /(home|Users) ( /[^/]+ (/AppData/Local/Temp)? )?
"""
# Where tools put worktrees. `root` is the repository and the whole match is the worktree.
_WORKTREE_LAYOUTS = (
    r"(?P<root>.+?/\.claude-worktrees/[^/]+)/[^/]+",
    r"(?P<root>.+?)/(?:\.claude/worktrees|\.worktrees|\.conductor)/[^/]+",
    r"(?P<root>.+?/[^/.][^/]*?)-worktrees/[^/]+",
)


def is_windows(path: str) -> bool:
    return path[1:3] in (":\\", ":/") or path.startswith("\\\\")


def is_absolute(path: str) -> bool:
    return path.startswith("/") or is_windows(path)


def normal(path: str) -> str:
    """One spelling for a path: no dots, no trailing separator, a capital drive letter."""
    if is_windows(path):
        path = ntpath.normpath(path)
        return path[0].upper() + path[1:]
    return posixpath.normpath(path)


def slashed(path: str) -> str:
    return path.replace("\\", "/") if is_windows(path) else path


def join(folder: str, relative: str) -> str:
    return normal((ntpath if is_windows(folder) else posixpath).join(folder, relative))


def ancestors(path: str) -> Iterator[str]:
    """The path itself, then each folder above it."""
    dirname = ntpath.dirname if is_windows(path) else posixpath.dirname
    while path:
        yield path
        if (above := dirname(path)) == path:
            return
        path = above


def below(path: str, folder: str) -> str | None:
    """The part of `path` under `folder`, with slashes; empty if they are equal; else None."""
    if folder[:1] == "/" == path[:1] and not path.startswith(folder.rstrip("/")):
        return None
    inner, outer = slashed(path) + "/", slashed(folder).rstrip("/") + "/"
    start = inner[: len(outer)]
    if start == outer or (is_windows(folder) and start.lower() == outer.lower()):
        return inner[len(outer) :].strip("/")
    return None


def parts(path: str) -> list[str]:
    return [part for part in slashed(path).split("/") if part]


@lru_cache(maxsize=4096)
def is_general(path: str) -> bool:
    """Is this `/`, a drive, a temp root or shaped like a home folder?"""
    return re.fullmatch(_GENERAL_FOLDER, slashed(path)) is not None


def worktree_by_shape(path: str) -> tuple[str, str] | None:
    """The repository and the worktree that `path` lies in, going by the usual layouts."""
    if "worktrees" not in path and ".conductor" not in path:
        return None
    matches = [m for layout in _WORKTREE_LAYOUTS if (m := re.match(layout, slashed(path)))]
    if not matches:
        return None
    match = min(matches, key=re.Match.end)
    root, worktree = path[: match.end("root")], path[: match.end()]
    # `~/.worktrees/x` names no repository.
    return (worktree if is_general(root) else root), worktree
