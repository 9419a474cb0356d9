"""Choosing, out of a session's work, what stands for it best."""

import re
from collections import Counter
from typing import NamedTuple

from journal import paths, secrets
from journal.store.work_done import FileEdit, MadeCommit
from journal.text import count

# These are in most sessions, and say nothing of the work.
USUAL_BRANCHES = frozenset(["main", "master", "trunk", "develop", "HEAD"])
# Subjects of commits that tidy up after the real one.
_CHORE = re.compile(
    r"(?i)\b(?:lint\w*|\w*fmt|format(?:ting)?|typos?|wip|fixup|nits?|clean ?up|tidy|merge branch"
    r"|review|feedback)\b|^(?:chore|style)\b"
)
_FEATURE = re.compile(r"(?i)(?:feat|add|implement)\b")
# Tests and docs are seldom what the work was for.
_SUPPORT = re.compile(r"(?i)(?:tests?|docs?|document|cover|add (?:\w+ )?tests?)\b")
_SUPPORT_FILE = re.compile(r"(?i)(?:^|[/_.-])(?:tests?|specs?)[/_.-]|[.-]lock\b|\.sum$")
_FILES_NAMED = 2


class ChangedFile(NamedTuple):
    path: str  # relative, where it lies in the project
    lines_added: int
    lines_removed: int


def is_chore(subject: str) -> bool:
    return bool(_CHORE.search(subject))


def changed_files(edits: list[FileEdit], project_path: str) -> list[ChangedFile]:
    """Add up the edits of each file, most changed first. Secrets are masked."""
    added, removed = Counter[str](), Counter[str]()
    for edit in edits:
        added[edit.path] += edit.lines_added
        removed[edit.path] += edit.lines_removed
    return [
        ChangedFile(
            secrets.mask(paths.below(path, project_path) or path), added[path], removed[path]
        )
        for path in sorted(added, key=lambda path: (-added[path] - removed[path], path))
    ]


def file_names(files: list[ChangedFile]) -> str:
    """Name the main ones: "io.py, cli.py and 3 more files"."""
    main_first = sorted(files, key=lambda file: bool(_SUPPORT_FILE.search(file.path)))
    names = list(dict.fromkeys(re.split(r"[/\\]", file.path)[-1] for file in main_first))
    names = names[:_FILES_NAMED]
    if more := len(files) - len(names):
        return f"{', '.join(names)} and {count(more, 'more file')}"
    return " and ".join(names)


def ranked_commits(commits: list[MadeCommit]) -> list[MadeCommit]:
    """Put first what fits the busiest branch's name, and then the earliest. A subject comes once.

    The first commit is the task as a rule, and later ones refine it.
    """
    branches = Counter(own_branch(commit.branch) or "" for commit in commits)
    del branches[""]
    busiest = max(branches, key=branches.__getitem__, default=None)

    def rank(commit: MadeCommit) -> tuple[bool, bool, bool]:
        subject = commit.subject
        is_support = bool(_SUPPORT.match(subject))
        return _is_only_chore(subject), is_support, not fits_branch(subject, busiest)

    return sorted({commit.subject: commit for commit in commits}.values(), key=rank)


def fits_branch(subject: str, branch: str | None) -> bool:
    """Does a subject have one of the longer words of a branch's name?"""
    words = re.findall("[a-z]{5,}", (own_branch(branch) or "").rpartition("/")[2])
    return any(word in subject.lower() for word in words)


def _is_only_chore(subject: str) -> bool:
    """A subject such as "Add a lint rule" has the words of a chore, and is a feature."""
    return is_chore(subject) and not _FEATURE.match(subject)


def own_branch(name: str | None) -> str | None:
    """Return the name of a branch that was made for some piece of work, and otherwise None."""
    return None if name in USUAL_BRANCHES else name
