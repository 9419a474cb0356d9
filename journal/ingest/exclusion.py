"""Keeping forgotten sessions and excluded projects out of the archive."""

import os
import sqlite3
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from journal import files, paths
from journal.agents import registry
from journal.model.sessions import SessionRef
from journal.model.sources import Unit
from journal.projects import git, worktrees
from journal.store import (
    database,
    integrity,
    marks,
    session_lookups,
    session_refs,
    sqlite_errors,
)
from journal.text import composed


class Exclusions:
    def __init__(self, db: sqlite3.Connection, patterns: Sequence[str]) -> None:
        self._db = db
        # A record's cwd has its links followed, and a pattern may not.
        on_disk = (files.as_on_disk(pattern) for pattern in patterns if os.path.isabs(pattern))
        spellings = [*patterns, *map(os.path.realpath, on_disk)]
        self._patterns = {_comparable(pattern).removesuffix("/**") for pattern in spellings}
        # SQLite reads zeroed rows without complaint, which would let forgotten sessions back in.
        if integrity.check_table(db, "marks"):
            raise sqlite_errors.damaged(
                database.path_of(db), "its list of forgotten sessions cannot be trusted"
            )
        self._forgotten = marks.forgotten(db)
        excluded = session_refs.excluded(db) if self._patterns else []
        self._excluded_families = {session.family_id for session in excluded}
        self._matches: dict[str, bool] = {}

    @property
    def has_patterns(self) -> bool:
        return bool(self._patterns)

    def is_forgotten(self, session: SessionRef) -> bool:
        return session.id in self._forgotten or session.family_id in self._forgotten

    def is_unit_forgotten(self, unit: Unit) -> bool:
        return self.is_forgotten(unit.session) or unit.former_id in self._forgotten

    def is_excluded(self, session: SessionRef, cwds: Iterable[str] = ()) -> bool:
        """One directory that matches excludes the whole family, and that is remembered."""
        if not self._patterns:
            return False
        if session.family_id not in self._excluded_families:
            known = session_lookups.directories_of(self._db, session.family_id)
            if not any(map(self._is_match, known)) and not any(map(self._is_match, cwds)):
                return False
            self._excluded_families.add(session.family_id)
        return True

    def may_be_excluded(self, unit: Unit) -> bool:
        """Go by its launch folder's name, which may stand for many directories."""
        launch_dirs = registry.get(unit.session.agent).launch_dirs
        return any(launch_dirs.may_match_glob(unit.launch_dir, one) for one in self._patterns)

    def _is_match(self, cwd: str) -> bool:
        """Does a pattern fit this directory, its repository, or a folder above either?"""
        if cwd not in self._matches:
            folder = paths.normal(cwd)
            worktree = worktrees.guess_from_path(folder)
            starts = filter(None, [folder, worktree and worktree.project, git.locate(folder).path])
            folders = {_comparable(above) for start in starts for above in paths.ancestors(start)}
            self._matches[cwd] = any(
                _fits(one, pattern) for one in folders for pattern in self._patterns
            )
        return self._matches[cwd]


def _comparable(path: str) -> str:
    return paths.slashed(composed(path)).rstrip("/") or "/"


def _fits(folder: str, pattern: str) -> bool:
    if paths.is_windows(folder):
        folder, pattern = folder.lower(), pattern.lower()
    # A pattern that is not a whole path may start at any folder.
    anywhere = pattern if paths.is_absolute(pattern) else f"*/{pattern}"
    return folder == pattern or fnmatchcase(folder, pattern) or fnmatchcase(folder, anywhere)
