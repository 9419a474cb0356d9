"""What became of a session's edits: the commits that hold them, and the files that none does."""

import os
import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from journal import clock, paths
from journal.errors import GitError
from journal.projects import git
from journal.projects.repository import ChangedFile, Commit, Repository
from journal.store import call_history, clones
from journal.store.call_history import FileCall
from journal.store.work_done import MadeCommit
from journal.tracing import commit_lines
from journal.tracing.edits import CLOCK_SLACK, MAX_AGE, MAX_UNNAMED_AGE, Edit, EditKind
from journal.tracing.file_change import MIN_TELLING_BYTES
from journal.tracing.text import Text, loosened
from journal.tracing.workspace import Workspace

# A file's edits are committed once this much of their lines is, and all there at the second share.
_SOME, _NEARLY_ALL = 0.5, 0.95
# A file is followed through this many commits after the session last changed it.
_MAX_LATER_COMMITS = 25
_COMMITS_AT_ONCE = 100
_MAX_WHOLE_COMMITS = 20


class Landing(NamedTuple):
    commit: Commit
    edit_times: frozenset[str]  # of the edits that it holds


class Fate(NamedTuple):
    landings: list[Landing]  # in order, without the commits that the session is known to have made
    uncommitted: dict[str, frozenset[str]]  # files by their names, with the times of their edits
    is_never_committed: bool


UNKNOWN_FATE = Fate([], {}, is_never_committed=False)


class Landings:
    """Looks up any number of sessions, and reads each repository once."""

    def __init__(self, db: sqlite3.Connection, aliases: Mapping[str, str]) -> None:
        self._db = db
        self._aliases = aliases
        self._workspaces: dict[str, Workspace | None] = {}
        self._fates: dict[str, Fate] = {}
        self._locate = cache(git.locate)

    def of(self, session_id: str, project_path: str, own: list[MadeCommit]) -> Fate:
        """Where git cannot say, nothing is claimed."""
        if session_id not in self._fates:
            self._fates[session_id] = self._look_up(session_id, project_path, own)
        return self._fates[session_id]

    def _look_up(self, session_id: str, project_path: str, own: list[MadeCommit]) -> Fate:
        changes = call_history.changes_of_family(self._db, session_id)
        checkout = self._checkout(project_path, changes) if changes else None
        if checkout is None:
            return UNKNOWN_FATE
        try:
            if checkout not in self._workspaces:
                found = Workspace(self._db, self._aliases, Repository(checkout))
                self._workspaces[checkout] = found
            workspace = self._workspaces[checkout]
            return _Search(workspace, changes, own).run() if workspace else UNKNOWN_FATE
        except GitError:
            # A repository that is too slow for one session would be for each.
            self._workspaces[checkout] = None
            return UNKNOWN_FATE

    def _checkout(self, project_path: str, changes: list[FileCall]) -> str | None:
        """The clone that the session worked in may have commits that the others lack."""
        own = clones.in_each(self._db, project_path)
        folders = Counter(os.path.dirname(one.path) for one in changes)
        folders.update(os.path.dirname(one.canonical_path) for one in changes)
        for folder in [*(folder for folder, _ in folders.most_common()), *own]:
            seen = self._locate(folder)
            if seen.checkout and any(paths.below(seen.path or "", one) is not None for one in own):
                return seen.checkout
        return None


class _File:
    """One session's edits of one file, and how far they have been found."""

    def __init__(self, edits: list[Edit]) -> None:
        self.edits = edits
        self.last_edited_at = edits[-1].call.timestamp
        net = Counter[bytes]()
        for edit in edits:
            net.update(edit.added)
            net.subtract(edit.removed)
        self.is_undone = not any(net.values())
        self._lines = {form for form in map(loosened, +net) if len(form) >= MIN_TELLING_BYTES}
        self.is_committed = self.is_settled = False
        self.share = 0.0  # of its lines, in the commit that has most
        self._later_commits = 0

    def share_in(self, text: Text) -> float:
        lines = set(text.loose)
        found = sum(form in lines or form in text.joined for form in self._lines)
        return found / len(self._lines) if self._lines else 0

    def note(self, commit: Commit, text: Text, is_credited: bool) -> None:
        self.share = max(self.share, self.share_in(text))
        self.is_committed |= is_credited or self.share >= _SOME
        if commit.authored_at >= self.last_edited_at:
            self._later_commits += 1
            is_found = self.share >= _NEARLY_ALL if self._lines else is_credited
            self.is_settled = is_found or self._later_commits >= _MAX_LATER_COMMITS


class _Search:
    def __init__(
        self, workspace: Workspace, changes: list[FileCall], own: list[MadeCommit]
    ) -> None:
        self._workspace, self._repository = workspace, workspace.repository
        self._own = own
        self._start, self._end = changes[0].call.timestamp, changes[-1].call.timestamp
        call_ids = {one.call.id for one in changes}
        names = set(filter(None, map(workspace.checkouts.name_of, changes)))
        workspace.edits.prepare(names)
        self._files = {
            name: _File(edits)
            for name in sorted(names)
            if (edits := [e for e in workspace.edits.by_tools(name) if e.call.id in call_ids])
        }
        self._landed: set[Edit] = set()
        self._whole_commits = 0

    def run(self) -> Fate:
        landings = [
            landing
            for commit, files in self._candidates()
            if (landing := self._examine(commit, files))
        ]
        uncommitted = self._uncommitted()
        is_never = not (self._own or any(file.is_committed for file in self._files.values()))
        is_never = is_never and not any(file.is_settled for file in self._files.values())
        if not is_never:
            # Beside work that was committed, a file that is gone again was only a trial.
            uncommitted = [name for name in uncommitted if self._is_on_disk(name)]
        times = {
            name: frozenset(edit.call.timestamp for edit in self._files[name].edits)
            for name in uncommitted
        }
        return Fate(landings, times, is_never and bool(uncommitted))

    def _candidates(self) -> Iterator[tuple[Commit, list[ChangedFile]]]:
        """Yield the commits that change files which are not settled, the earliest first."""
        if not self._files:
            return
        listed = self._workspace.commits_since(clock.shifted(self._start, -CLOCK_SLACK))
        end = clock.shifted(self._end, MAX_AGE)
        # A rebase leaves the same commit on several branches. The latest stands for them.
        distinct = {
            (one.authored_at, one.subject): one
            for one in listed[::-1]
            if one.authored_at <= end and not self._repository.lacks_parents_of(one)
        }
        commits = sorted(distinct.values(), key=lambda one: one.authored_at)
        for at in range(0, len(commits), _COMMITS_AT_ONCE):
            if not (names := [name for name, file in self._files.items() if not file.is_settled]):
                return
            batch = commits[at : at + _COMMITS_AT_ONCE]
            changed = self._repository.changed_files(batch, names)
            for commit in batch:
                yield commit, self._with_renames(commit, changed.get(commit.sha, []))

    def _with_renames(self, commit: Commit, files: list[ChangedFile]) -> list[ChangedFile]:
        """Git was asked about the session's own names, and shows no others."""
        is_timely = self._start <= commit.authored_at <= clock.shifted(self._end, MAX_UNNAMED_AGE)
        may_be_renamed = any(file.blob is None for file in files) or any(
            is_timely and file.edits[0].kind == EditKind.CREATE and not self._is_on_disk(name)
            for name, file in self._files.items()
            if not file.is_committed and name not in (one.path for one in files)
        )
        if may_be_renamed and self._whole_commits < _MAX_WHOLE_COMMITS and not self._is_own(commit):
            self._whole_commits += 1
            whole = self._repository.changed_files([commit]).get(commit.sha, [])
            return [one for one in whole if one.old_blob is None or one.old_path in self._files]
        return files

    def _examine(self, commit: Commit, files: list[ChangedFile]) -> Landing | None:
        open_files = {name: file for name, file in self._files.items() if not file.is_settled}
        files = [f for f in files if f.old_path in open_files or f.old_path not in self._files]
        if self._is_own(commit):
            for file in filter(None, (open_files.get(one.old_path) for one in files)):
                held = {edit for edit in file.edits if edit.call.timestamp <= commit.authored_at}
                self._landed |= held
                file.is_committed, file.is_settled = True, len(held) == len(file.edits)
            return None
        if not files:
            return None
        own_edits = {edit for file in open_files.values() for edit in file.edits}
        credited = {one.edit for one in commit_lines.of(self._workspace, commit, files).credits}
        credited &= own_edits
        blobs = {one.old_path: one.blob for one in files if one.old_path in open_files}
        texts, found_before = self._workspace.texts(blobs.values()), self._lines_found()
        for name, file in open_files.items():
            is_credited = not credited.isdisjoint(file.edits)
            if name in blobs or is_credited:
                file.note(commit, texts[blobs[name]] if name in blobs else Text(), is_credited)
        # A cherry-pick, or a squash beside the branch that it came from, holds nothing new.
        is_new = not credited <= self._landed or (credited and self._lines_found() > found_before)
        self._landed |= credited
        if not is_new:
            return None
        return Landing(commit, frozenset(edit.call.timestamp for edit in credited))

    def _lines_found(self) -> float:
        return sum(file.share for file in self._files.values())

    def _uncommitted(self) -> list[str]:
        # A commit of its own may be one that this disk never got.
        last_commit_at = max((one.timestamp or "" for one in self._own), default="")
        files = {
            name: file
            for name, file in self._files.items()
            if not (file.is_committed or file.is_settled or file.is_undone)
            and file.last_edited_at > last_commit_at
        }
        texts = self._workspace.texts(f"HEAD:{name}" for name in files)
        for name, file in files.items():
            file.is_committed = file.share_in(texts[f"HEAD:{name}"]) >= _SOME
        names = [name for name, file in files.items() if not file.is_committed]
        ignored = self._repository.ignored(names) if names else set()
        return [name for name in names if name not in ignored]

    def _is_own(self, commit: Commit) -> bool:
        return any(
            one.subject == commit.subject or commit.sha.startswith(one.sha or "-")
            for one in self._own
        )

    def _is_on_disk(self, name: str) -> bool:
        return os.path.lexists(os.path.join(self._repository.root, name))
