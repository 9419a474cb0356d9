"""What a path on this machine is called in the journal, where worktrees and aliases are folded."""

import os
from collections.abc import Mapping

from journal.files import as_on_disk
from journal.paths import ancestors, is_absolute, join, normal
from journal.projects import git
from journal.projects.resolver import ProjectResolver, WorkingDirs
from journal.text import without_surrogates


def project_path(aliases: Mapping[str, str], directory: str | None = None) -> str:
    """Return the project that a directory is in, which by default is the current one."""
    cwd = normal(without_surrogates(directory or os.getcwd()))
    return _resolver(cwd, aliases).locate(cwd).project


def path_spellings(typed: str, aliases: Mapping[str, str]) -> list[str]:
    """Return a file's or folder's path as given, with links followed, and as its project has it."""
    path = os.path.expanduser(typed)
    path = normal(path) if is_absolute(path) else os.path.abspath(path)
    found = [normal(without_surrogates(one)) for one in (path, os.path.realpath(as_on_disk(path)))]
    return list(dict.fromkeys(found + [_canonical(one, aliases) for one in found]))


def _canonical(path: str, aliases: Mapping[str, str]) -> str:
    """A folder, which may be a whole checkout, is where a file in it would be."""
    return [*ancestors(_resolver(path, aliases).canonical_path(join(path, "_"))), path][1]


def _resolver(cwd: str, aliases: Mapping[str, str]) -> ProjectResolver:
    return ProjectResolver(WorkingDirs({cwd: 1}), git.locate, aliases, clones={})
