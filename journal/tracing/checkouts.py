"""Telling which of the journal's projects and paths are one repository on this disk."""

import os
import posixpath
import re
import sqlite3
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cache
from itertools import takewhile

from journal import paths
from journal.clock import END_OF_TIME
from journal.model.kinds import FileAction
from journal.projects import current_project, git
from journal.projects.repository import Repository
from journal.store import call_history, clones, directories, machines, session_writer
from journal.store.call_history import Call, FileCall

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
        self._aliases = aliases
        self._root = root
        self._repository = repository
        spellings = current_project.path_spellings(root, aliases)
        main = git.locate(spellings[0]).path or spellings[0]
        self.origin = git.origin(main) if repository else ""
        seen = directories.repositories(db, machines.own_id(db))
        spellings += [one.path for one in seen if one.is_here and _real(one.path) in spellings]
        if self.origin:
            spellings += [one.path for one in seen if self.origin in (one.origin, one.path)]
        self._roots = {path for one in spellings for path in clones.in_each(db, one)}
        self._projects = self._roots | {current_project.project_path(aliases, root)}
        self._names = {_plain_name(main), _plain_name(self.origin)} - {""}
        others = [one for one in seen if one.path not in self._roots]
        # Certainly other repositories. One that is gone and had no remote may be this one, moved.
        self._others = {
            one.path for one in others if (one.origin and self.origin) or not one.is_gone
        }
        self._other_projects = set(session_writer.project_paths(db)) - self._projects
        self.guessed: set[str] = set()  # the projects that are taken to be this one by their names
        self.has_project = cache(self._has_project)
        self.relative = cache(self._relative)
        self._is_checkout = cache(self._is_unseen_checkout)
        self._links_in = cache(self._links_in_folder)

    def _relative(self, path: str) -> str | None:
        """Return a path's name in the repository, if it lies in a checkout that is known."""
        inside = filter(None, (paths.below(path, root) for root in self._roots))
        return min(inside, key=len, default=None)

    def _known_name(self, change: FileCall) -> str | None:
        return self.relative(change.canonical_path) or self.relative(change.path)

    def with_links(self, name: str) -> list[str]:
        """Add the links to a file that lie beside it or at the top, as CLAUDE.md often does."""
        folders = {"", posixpath.dirname(name)}
        return [name, *(link for one in folders for link, to in self._links_in(one) if to == name)]

    def name_of(self, change: FileCall) -> str | None:
        """Return a file's name in the repository. For an unknown checkout, ask the disk."""
        if known := self._known_name(change):
            return dict(self._links_in(posixpath.dirname(known))).get(known, known)
        parts = paths.parts(change.canonical_path)
        for name in ("/".join(parts[at:]) for at in range(1, len(parts))):
            if os.path.isfile(os.path.join(self._root, name)) and self.has_file(change, name):
                return name
        return None

    def has_file(self, change: FileCall, name: str) -> bool:
        """Is this a change of the file that has this name in the repository?"""
        if known := self._known_name(change):
            return known == name
        if not (self._repository and paths.slashed(change.canonical_path).endswith(f"/{name}")):
            return False
        folder = paths.normal(change.canonical_path[: -len(name)])
        return self._is_checkout(folder, change.call.project_path)

    def may_name(self, call: Call, word: str, name: str) -> bool:
        """Could a path or a glob in a shell command stand for the file that has this name?"""
        word = os.path.expanduser(word)
        if not paths.is_absolute(word) and self.has_project(call.project_path):
            # The command ran in some folder of the repository.
            ending = re.sub(r"^(?:\.\./|[^/]*\$[^/]*/)+", "", word)
            return fnmatchcase(f"/{name}", f"*/{ending}") or word.endswith(f"/{name}")
        path = paths.join(call.project_path, word)
        pattern = "/".join(takewhile(lambda part: "*" not in part, paths.slashed(path).split("/")))
        # A glob is tried with as much of the name as its folder leaves open.
        parts = name.split("/")
        rests = ["/".join(parts[at:]) for at in range(len(parts))] if "*" in path else [""]
        return any(
            fnmatchcase(one, path) and self.has_file(self._as_change(call, one), name)
            for one in (paths.join(pattern, rest) for rest in rests)
            if paths.slashed(one).endswith(f"/{name}")
        )

    def _as_change(self, call: Call, path: str) -> FileCall:
        canonical = current_project.path_spellings(path, self._aliases)[-1]
        return FileCall(call, FileAction.EDIT, path, canonical)

    def _links_in_folder(self, folder: str) -> list[tuple[str, str]]:
        try:
            with os.scandir(os.path.join(self._root, folder)) as entries:
                links = [entry for entry in entries if entry.is_symlink()]
        except OSError:
            return []
        targets = ((link.name, self.relative(_real(link.path))) for link in links)
        return [(posixpath.join(folder, name), to) for name, to in targets if to]

    def _is_unseen_checkout(self, folder: str, session_project: str) -> bool:
        """Is this folder a checkout of the repository, though no ingest saw it as one?"""
        if (on_disk := git.locate(folder)).path:
            return on_disk.checkout == folder and _real(on_disk.path) in self._roots
        if not self._others.isdisjoint(paths.ancestors(folder)):
            return False
        if folder in self._other_projects:
            return self.has_project(folder)
        last = paths.name(folder)
        return self.has_project(session_project) and (
            any(name in _plain_name(folder) for name in self._names)
            or bool(call_history.commands_naming(self._db, ["worktree add"], "", END_OF_TIME, last))
        )

    def _has_project(self, project_path: str) -> bool:
        """A project that was never seen as a repository is this one if a commit or its name is."""
        if project_path in self._projects:
            return True
        if project_path in self._others or self._repository is None:
            return False
        if self.relative(project_path):
            return True
        recorded = call_history.commits_of_project(self._db, project_path)[-_COMMITS_TRIED:]
        subjects = {one.sha: one.subject for one in recorded if one.sha}
        if any(one.subject in subjects.values() for one in self._repository.commits(subjects)):
            return True
        # A worktree that was removed before any ingest often lay beside it, as `shop-feature`.
        is_beside = any(project_path.startswith(f"{root}-") for root in self._roots)
        is_beside = is_beside and not os.path.exists(project_path)
        if is_beside or _plain_name(project_path) in self._names:
            self.guessed.add(project_path)
        return project_path in self.guessed


def _plain_name(path: str) -> str:
    return re.sub(r"[\W_]", "", paths.name(path).lower())


def _real(path: str) -> str:
    return paths.normal(os.path.realpath(path)) if os.path.isabs(path) else path
