"""Keeping forgotten sessions and excluded projects out of the archive."""

import os
import re
import sqlite3
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from journal import paths
from journal.agents.claude_code.layout import family_of
from journal.projects import git
from journal.store import database, derivations, integrity, marks, observations, sqlite_errors


class Gate:
    def __init__(self, db: sqlite3.Connection, patterns: Sequence[str]) -> None:
        self._db = db
        # A record's cwd has its links followed, and a pattern may not.
        spellings = [*patterns, *(os.path.realpath(p) for p in patterns if os.path.isabs(p))]
        self._patterns = {_comparable(pattern).removesuffix("/**") for pattern in spellings}
        # SQLite reads zeroed rows without complaint, which would let forgotten sessions back in.
        if integrity.of_table(db, "marks"):
            raise sqlite_errors.damaged(
                database.path_of(db), "its list of what was forgotten is unsound"
            )
        self._forgotten = marks.forgotten(db)
        excluded = observations.excluded_sessions(db) if self._patterns else []
        self._excluded_families = set(map(family_of, excluded))
        self._verdicts: dict[str, bool] = {}

    @property
    def excludes_anything(self) -> bool:
        return bool(self._patterns)

    def is_forgotten(self, session_id: str) -> bool:
        return session_id in self._forgotten or family_of(session_id) in self._forgotten

    def is_excluded(self, session_id: str, cwds: Iterable[str] = ()) -> bool:
        """One directory that matches keeps out the session and all that belongs with it."""
        if not self._patterns:
            return False
        family = family_of(session_id)
        if family not in self._excluded_families:
            known = derivations.directories_of(self._db, family)
            if not any(map(self.matches, known)) and not any(map(self.matches, cwds)):
                return False
            self._excluded_families.add(family)
        return True

    def may_match_folder(self, launch_dir: str) -> bool:
        """An encoded name stands for many directories, so this is a suspicion and no verdict."""
        encoded = (re.sub(r"[^A-Za-z0-9*?]", "-", pattern) for pattern in self._patterns)
        return any(fnmatchcase(f"{launch_dir}-", f"*{pattern}-*") for pattern in encoded)

    def matches(self, cwd: str) -> bool:
        if cwd not in self._verdicts:
            folder = paths.normal(cwd)
            shape = paths.worktree_by_shape(folder)
            roots = filter(None, [folder, shape and shape[0], git.locate(folder).root])
            folders = {_comparable(above) for root in roots for above in paths.ancestors(root)}
            self._verdicts[cwd] = any(
                _fits(one, pattern) for one in folders for pattern in self._patterns
            )
        return self._verdicts[cwd]


def _comparable(path: str) -> str:
    return paths.slashed(path).rstrip("/") or "/"


def _fits(folder: str, pattern: str) -> bool:
    if paths.is_windows(folder):
        folder, pattern = folder.lower(), pattern.lower()
    # A pattern that is not a whole path may start at any folder.
    anywhere = pattern if paths.is_absolute(pattern) else f"*/{pattern}"
    return folder == pattern or fnmatchcase(folder, pattern) or fnmatchcase(folder, anywhere)
