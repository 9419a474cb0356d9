"""Recognising a git worktree by its path alone, for when the disk no longer has it."""

import re
from typing import NamedTuple

from journal import paths

# Where tools put worktrees, whichever agent then works in them. The whole match is the worktree.
_LAYOUTS = (
    r"(?P<repository>.+?/\.claude-worktrees/[^/]+)/[^/]+",
    r"(?P<repository>.+?)/(?:\.claude/worktrees|\.worktrees|\.conductor)/[^/]+",
    r"(?P<repository>.+?/[^/.][^/]*?)-worktrees/[^/]+",
)


class Location(NamedTuple):
    project: str
    checkout: str  # the project itself, a worktree of it, or the folder that is an alias for it


def guess_from_path(path: str) -> Location | None:
    """Return the repository and the worktree that a path lies in, going by the usual layouts."""
    if "worktrees" not in path and ".conductor" not in path:
        return None
    matches = [m for layout in _LAYOUTS if (m := re.match(layout, paths.slashed(path)))]
    if not matches:
        return None
    match = min(matches, key=re.Match.end)
    repository, worktree = path[: match.end("repository")], path[: match.end()]
    # `~/.worktrees/x` names no repository.
    return Location(worktree if paths.is_general(repository) else repository, worktree)
