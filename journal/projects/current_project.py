"""What a path on this machine is called in the journal, where worktrees and aliases are folded."""

import os
from collections.abc import Mapping

from journal.files import as_on_disk
from journal.paths import is_absolute, normal
from journal.projects import git
from journal.projects.resolver import ProjectResolver, WorkingDirs
from journal.text import without_surrogates


def project_path(aliases: Mapping[str, str]) -> str:
    """Return the project that the current directory is in."""
    cwd = normal(without_surrogates(os.getcwd()))
    return _resolver(cwd, aliases).locate(cwd).project


def path_spellings(typed: str, aliases: Mapping[str, str]) -> list[str]:
    """Return a file's path as given, with links followed, and as its project has it."""
    path = os.path.expanduser(typed)
    path = normal(path) if is_absolute(path) else os.path.abspath(path)
    found = [normal(without_surrogates(one)) for one in (path, os.path.realpath(as_on_disk(path)))]
    canonical = [_resolver(os.path.dirname(one), aliases).canonical_path(one) for one in found]
    return list(dict.fromkeys(found + canonical))


def _resolver(cwd: str, aliases: Mapping[str, str]) -> ProjectResolver:
    return ProjectResolver(WorkingDirs({cwd: 1}), git.locate, aliases, clones={})
