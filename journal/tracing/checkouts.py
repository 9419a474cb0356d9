"""Telling which of the journal's projects and paths are one repository on this disk."""

import os
import sqlite3
from collections.abc import Mapping
from functools import cache

from journal import paths
from journal.projects import current_project, git
from journal.projects.repository import Repository
from journal.store import call_history, clones, directories, journal_state, session_writer
from journal.store.call_history import FileCall
from journal.store.journal_state import StateKey

# So many of a project's latest commits are looked for, to learn whether it is this repository.
_COMMITS_TRIED = 100


class Checkouts:
    """Without `repository`, `root` is a plain folder, and only its own files count."""

    def __init__(
        self,
        db: sqlite3.Connection,
        aliases: Mapping[str, str],
        root: str,
        repository: Repository | None,
    ) -> None:
        self._db = db
        self._root = root
        self._repository = repository
        spellings = current_project.path_spellings(root, aliases)
        main = git.locate(spellings[0]).path or spellings[0]
        self.origin = (git.origin(main) if repository else None) or ""
        seen = directories.repositories(db, journal_state.get(db, StateKey.MACHINE_ID) or "")
        if self.origin:
            spellings += [one.path for one in seen if self.origin in (one.origin, one.path)]
        self._roots = {path for one in spellings for path in clones.in_each(db, one)}
        self._projects = self._roots | {current_project.project_path(aliases, root)}
        self._names = {"".join(paths.parts(one)[-1:]).lower() for one in (main, self.origin)}
        others = [one for one in seen if one.path not in self._roots]
        # These are certainly other repositories, and those may be.
        self._others = {
            one.path for one in others if (one.origin and self.origin) or not one.is_gone
        }
        self._other_projects = set(session_writer.project_paths(db)) - self._projects
        self.has_project = cache(self._has_project)

    def relative(self, path: str) -> str | None:
        """Return a path's name in the repository, if it lies in a checkout that is known."""
        inside = filter(None, (paths.below(path, root) for root in self._roots))
        return min(inside, key=len, default=None)

    def name_of(self, change: FileCall) -> str | None:
        """Return a file's name in the repository. For an unknown checkout, ask the disk."""
        if known := self.relative(change.canonical_path) or self.relative(change.path):
            return known
        parts = paths.parts(change.canonical_path)
        for name in ("/".join(parts[at:]) for at in range(1, len(parts))):
            if os.path.isfile(os.path.join(self._root, name)) and self.has_file(change, name):
                return name
        return None

    def has_file(self, change: FileCall, name: str) -> bool:
        """Is this a change of the file that has this name in the repository?"""
        if known := self.relative(change.canonical_path) or self.relative(change.path):
            return known == name
        path = paths.slashed(change.canonical_path)
        if not (self._repository and path.endswith(f"/{name}")):
            return False
        # The folder may be a worktree or a clone that was never seen on disk.
        folder = paths.normal(change.canonical_path[: -len(name)])
        if self._other_projects.isdisjoint(paths.ancestors(folder)) or paths.is_general(folder):
            is_ours = self.has_project(change.call.project_path)
            return is_ours and self._others.isdisjoint(paths.ancestors(folder))
        return folder in self._other_projects and self.has_project(folder)

    def _has_project(self, project_path: str) -> bool:
        """A project that was never seen as a repository is this one if its name or a commit is."""
        if project_path in self._projects:
            return True
        if project_path in self._others or self._repository is None:
            return False
        if self.relative(project_path):
            return True
        if "".join(paths.parts(project_path)[-1:]).lower() in self._names - {""}:
            return True
        recorded = call_history.commits_of_project(self._db, project_path)[-_COMMITS_TRIED:]
        subjects = {one.sha: one.subject for one in recorded if one.sha}
        return any(one.subject in subjects.values() for one in self._repository.commits(subjects))
