"""What a path on this machine is called in the journal, where worktrees and aliases are folded."""

import os
from collections.abc import Mapping

from journal.derive.session_facts import Facts
from journal.paths import is_absolute, normal
from journal.projects import git
from journal.projects.resolver import Filing
from journal.text import without_surrogates


def project_path(aliases: Mapping[str, str]) -> str:
    cwd = without_surrogates(os.getcwd())
    return _filing(cwd, aliases).place(cwd).root


def path_spellings(typed: str, aliases: Mapping[str, str]) -> list[str]:
    """The path as given, with links followed, and as its project has it."""
    path = os.path.expanduser(typed)
    path = normal(path) if is_absolute(path) else os.path.abspath(path)
    found = [without_surrogates(one) for one in (path, os.path.realpath(path))]
    folded = [_filing(os.path.dirname(one), aliases).canonical(one) for one in found]
    return list(dict.fromkeys(found + folded))


def _filing(cwd: str, aliases: Mapping[str, str]) -> Filing:
    return Filing(Facts(cwds={cwd: 1}), git.locate, aliases)
