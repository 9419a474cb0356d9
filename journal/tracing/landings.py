"""What became of a session's edits: the commits that hold them, and the files that none does."""

import os
import sqlite3
from collections import Counter
from collections.abc import Mapping
from functools import cache

from journal import files, paths
from journal.errors import GitError
from journal.projects import git
from journal.projects.repository import Repository
from journal.store import call_history, clones
from journal.store.call_history import FileCall
from journal.store.work_done import MadeCommit
from journal.tracing.landing_search import Fate, LandingSearch
from journal.tracing.workspace import Workspace

UNKNOWN_FATE = Fate([], {}, is_never_committed=False)


class Landings:
    """Looks up any number of sessions, and opens each repository once."""

    def __init__(self, db: sqlite3.Connection, aliases: Mapping[str, str]) -> None:
        self._db = db
        self._aliases = aliases
        self._workspaces: dict[str, Workspace | None] = {}
        self._fates: dict[str, Fate] = {}
        self._locate = cache(git.locate)
        self._clones_of = cache(lambda path: clones.in_each(db, path))

    def of(self, session_id: str, project_path: str, own: list[MadeCommit]) -> Fate:
        """Where git cannot say, nothing is claimed."""
        if session_id not in self._fates:
            self._fates[session_id] = self._look_up(session_id, project_path, own)
        return self._fates[session_id]

    def _look_up(self, session_id: str, project_path: str, own: list[MadeCommit]) -> Fate:
        """Work that one clone lacks may have been committed in another."""
        checkouts = self._checkouts(project_path, session_id)
        changes = call_history.changes_of_family(self._db, session_id) if checkouts else []
        fates = []
        for checkout in checkouts:
            fates.append(self._search(checkout, session_id, changes, own))
            if not fates[-1].uncommitted:
                break
        return min(fates, key=lambda fate: len(fate.uncommitted), default=UNKNOWN_FATE)

    def _search(
        self, checkout: str, session_id: str, changes: list[FileCall], own: list[MadeCommit]
    ) -> Fate:
        try:
            if checkout not in self._workspaces:
                repository = Repository(files.as_on_disk(checkout))
                self._workspaces[checkout] = Workspace(self._db, self._aliases, repository)
            if workspace := self._workspaces[checkout]:
                return LandingSearch(workspace, session_id, changes, own).run()
        except GitError:
            # A repository that is too slow for one session would be for each.
            self._workspaces[checkout] = None
        return UNKNOWN_FATE

    def _checkouts(self, project_path: str, session_id: str) -> list[str]:
        """Name one checkout of each clone on this disk, the session's own first."""
        folders = Counter[str]()
        for path, canonical, times in call_history.paths_changed_by_family(self._db, session_id):
            folders[os.path.dirname(path)] += times
            folders[os.path.dirname(canonical)] += times
        edited = [folder for folder, _ in folders.most_common()]
        own = self._clones_of(project_path)
        found: dict[str, str] = {}
        for seen in map(self._locate, [*edited, *own]):
            if seen.path and any(paths.below(seen.path, one) is not None for one in own):
                found.setdefault(seen.path, seen.checkout or seen.path)
        if found:
            first = next(iter(found))
            return [checkout for path, checkout in found.items() if path in self._clones_of(first)]
        # The session ran outside any repository, and may have reached into one.
        reached = (self._locate(folder).checkout for folder in edited if os.path.isdir(folder))
        return list(filter(None, reached))[:1]
