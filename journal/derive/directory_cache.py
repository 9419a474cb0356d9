"""Asking the disk about each directory once, and keeping the answer for later rebuilds."""

import sqlite3

from journal import files, paths
from journal.agents.capabilities import LaunchDirs
from journal.model.kinds import DirectoryKind
from journal.model.sources import UNKNOWN_DIRECTORY, Directory
from journal.projects import git
from journal.store import directories


class DirectoryCache:
    def __init__(self, db: sqlite3.Connection, machine_id: str) -> None:
        self._db = db
        self.machine_id = machine_id  # only this machine's disk can be asked
        self._known: dict[tuple[str, str], Directory] = {}
        self._newly_known: list[str] = []
        self._new_in: set[str] = set()  # the repositories with a directory that was just looked up
        # Whether to ask again about a directory of which the disk said nothing before.
        self.retries_unknown = True

    def look_up(self, machine_id: str, launch_dirs: LaunchDirs, path: str) -> Directory:
        """`path` is a working directory, or a launch folder's encoded name."""
        if known := self._known.get((machine_id, path)):
            return known
        stored = found = directories.find(self._db, machine_id, path)
        should_ask = stored is None or (stored == UNKNOWN_DIRECTORY and self._may_retry(path))
        if should_ask and machine_id == self.machine_id:
            found = _ask_disk(launch_dirs, path)
            if found != stored:
                directories.save(self._db, machine_id, path, found)
                if stored:
                    self._newly_known.append(path)
        if found and found.checkout and found.path and machine_id == self.machine_id:
            self._new_in.add(found.path)
        self._known[machine_id, path] = found or UNKNOWN_DIRECTORY
        return self._known[machine_id, path]

    def _may_retry(self, path: str) -> bool:
        """Earlier releases did not find a directory that the disk has in another Unicode form."""
        return self.retries_unknown or (paths.is_absolute(path) and files.as_on_disk(path) != path)

    def read_origins(self) -> None:
        """Read the remotes of the repositories that were just looked up, and of their clones."""
        roots, self._new_in = self._new_in, set()
        if not roots:
            return
        known = [one for one in directories.repositories(self._db, self.machine_id) if one.is_here]
        if not self.retries_unknown:
            roots -= {one.path for one in known if one.origin is not None}
        remotes = {root: git.remote(root) for root in roots}
        # A repository that was moved is a clone of one that is gone.
        shared = {remote.origin for remote in remotes.values() if remote and remote.origin}
        remotes |= {one.path: git.remote(one.path) for one in known if one.origin in shared}
        for root, remote in remotes.items():
            directories.save_remote(self._db, self.machine_id, root, remote)

    def take_newly_known(self) -> list[str]:
        """Return the paths that were unknown when other sessions were filed, and are known now."""
        found, self._newly_known = self._newly_known, []
        return found


def _ask_disk(launch_dirs: LaunchDirs, path: str) -> Directory:
    if paths.is_absolute(path):
        return git.locate(path)
    found = launch_dirs.find_directory(path)
    return Directory(DirectoryKind.LAUNCH, paths.normal(found)) if found else UNKNOWN_DIRECTORY
