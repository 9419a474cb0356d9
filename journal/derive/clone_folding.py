"""Keeping the list of clones current, and finding the sessions that a change to it moves."""

import sqlite3

from journal.clock import END_OF_TIME
from journal.config import Config
from journal.model.sources import Clone
from journal.projects.clones import fold
from journal.store import clones, directories, session_lookups


class CloneFolding:
    def __init__(self, db: sqlite3.Connection, config: Config, machine_id: str) -> None:
        self._db = db
        self._config = config
        self._machine_id = machine_id
        self._keep(clones.every(db))

    def _keep(self, stored: set[Clone]) -> None:
        self._stored = stored
        # Every session asks for these, and most repositories are not among them.
        self._filed_elsewhere = [one for one in stored if one.path != one.project_path]

    def projects(self, ended_at: str | None) -> dict[str, str]:
        return clones.folded(self._filed_elsewhere, ended_at or END_OF_TIME)

    def update(self) -> set[str]:
        """Go by the directories that are known now. Return the sessions to file again."""
        db, before = self._db, self._stored
        current: set[Clone] = set()
        if self._config.fold_clones:
            current = fold(directories.repositories(db, self._machine_id), self._config.aliases)
        if current == self._stored:
            return set()
        clones.replace(db, current)
        self._keep(current)
        moved = [one for one in before ^ current if one.path != one.project_path]
        paths = {one.path for one in moved} | {one.project_path for one in moved if one in before}
        return session_lookups.working_in(db, paths)
