"""Going through one repository's commits for one session's edits."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from journal import clock
from journal.clock import END_OF_TIME
from journal.outcomes import shell_edits
from journal.projects.repository import ChangedFile, Commit
from journal.store import call_history
from journal.store.call_history import FileCall
from journal.store.work_done import MadeCommit
from journal.tracing import commit_lines
from journal.tracing.edits import Edit, EditKind, net_lines
from journal.tracing.period import CLOCK_SLACK, MAX_AGE, MAX_SLIGHT_AGE, MAX_SWEEP_AGE
from journal.tracing.text import Text, distinctive
from journal.tracing.workspace import Workspace

# A file's edits are committed once this much of their lines is, and all there at the second share.
_SOME, _NEARLY_ALL = 0.5, 0.95
# A file is followed through this many commits after the session last changed it.
_MAX_LATER_COMMITS = 25
_COMMITS_AT_ONCE = 300
_TIPS = 10
# Reading all of a commit is slow. It takes that to see a rename, or what a shell command changed.
_MAX_WHOLE_COMMITS, _COMMITS_AFTER_COMMAND = 12, 2


class Landing(NamedTuple):
    commit: Commit
    edit_times: frozenset[str]  # of the edits that it holds


class Fate(NamedTuple):
    landings: list[Landing]  # in order, without the commits that the session is known to have made
    uncommitted: dict[str, frozenset[str]]  # files by their names, with the times of their edits
    is_never_committed: bool


class _File:
    """One session's edits of one file, and how far they have been found."""

    def __init__(self, edits: list[Edit]) -> None:
        self.edits = edits
        self.last_edited_at = edits[-1].call.timestamp
        net = net_lines(edits)
        self.is_undone = not any(net.values())
        self.lines = distinctive(+net)
        self.is_committed = False
        self.is_settled = False  # no later commit needs to be read for it
        self.share = 0.0  # of its lines, in the commit that has most
        self.later_commits = 0

    def share_in(self, text: Text) -> float:
        found = sum(form in text.forms or form in text.joined for form in self.lines)
        return found / len(self.lines) if self.lines else 0

    def may_be_in(self, text: Text) -> bool:
        """A quick test, which most of the other commits of a busy file fail."""
        forms = (form for edit in self.edits for form in edit.distinctive_lines or [b""])
        return not self.lines or any(form in text.joined for form in forms)

    def note(self, commit: Commit, text: Text, is_credited: bool) -> None:
        self.share = max(self.share, self.share_in(text))
        self.is_committed |= is_credited or self.share >= _SOME
        if commit.authored_at >= self.last_edited_at:
            self.later_commits += 1
            is_found = self.share >= _NEARLY_ALL if self.lines else is_credited
            self.is_settled = is_found or self.later_commits >= _MAX_LATER_COMMITS


class LandingSearch:
    """`changes` are the session's edits, and `own` the commits that it is known to have made."""

    def __init__(
        self, workspace: Workspace, root_id: str, changes: list[FileCall], own: list[MadeCommit]
    ) -> None:
        self._workspace, self._repository = workspace, workspace.repository
        self._root_id = root_id
        self._own = own
        self._last_commit_at = max((one.timestamp or "" for one in own), default="")
        self._times = [change.call.timestamp for change in changes]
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
        self._renames_end = clock.shifted(self._times[-1], MAX_SLIGHT_AGE) if changes else ""
        created = (name for name, it in self._files.items() if it.edits[0].kind == EditKind.CREATE)
        self._vanished = {name for name in created if not self._repository.is_on_disk(name)}
        self._maybe_renamed: set[str] = set()  # those for which not every commit was read

    def run(self) -> Fate:
        landings = [
            landing
            for commit, files in self._candidates()
            if (landing := self._examine(commit, files))
        ]
        landings = self._with_shell_edits(landings)
        uncommitted = self._uncommitted()
        may_have_landed = any(file.is_committed or file.is_settled for file in self._files.values())
        is_never = not (self._own or landings or may_have_landed)
        if not is_never:
            # Beside work that was committed, a file that is gone again was only a trial.
            uncommitted = [name for name in uncommitted if self._repository.is_on_disk(name)]
        times = {
            name: frozenset(edit.call.timestamp for edit in self._files[name].edits)
            for name in uncommitted
        }
        return Fate(landings, times, is_never and bool(uncommitted))

    def _candidates(self) -> Iterator[tuple[Commit, list[ChangedFile]]]:
        """Yield the commits that change files which are not settled, the earliest first."""
        if not self._files:
            return
        commits = self._commits(self._times[0], clock.shifted(self._times[-1], MAX_AGE))
        for at in range(0, len(commits), _COMMITS_AT_ONCE):
            if not (names := [name for name, file in self._files.items() if not file.is_settled]):
                return
            batch = commits[at : at + _COMMITS_AT_ONCE]
            changed = self._repository.changed_files(batch, names)
            for commit in batch:
                yield commit, self._with_renames(commit, changed.get(commit.sha, []))

    def _commits(self, start: str, end: str) -> list[Commit]:
        """A rebase leaves the same commit on several branches. The latest stands for them."""
        distinct = {
            (one.authored_at, one.subject): one
            for one in self._workspace.commits_since(clock.shifted(start, -CLOCK_SLACK))[::-1]
            if one.authored_at <= end and not self._repository.lacks_parents_of(one)
        }
        return sorted(distinct.values(), key=lambda one: one.authored_at)

    def _with_shell_edits(self, landings: list[Landing]) -> list[Landing]:
        """Add the commits that come soon after a command which changed files, and hold that."""
        db = self._workspace.db
        calls = call_history.commands_of_family(db, self._root_id, self._last_commit_at)
        views = call_history.views(db, (call.id for call in calls))
        times = [call.timestamp for call in calls if any(shell_edits.of(views[call.id].command))]
        if not times:
            return landings
        commits = self._commits(times[0], clock.shifted(times[-1], MAX_SWEEP_AGE))
        starts = (bisect_left(commits, time, key=lambda one: one.authored_at) for time in times)
        # The commit before a command may have been amended after it.
        near = (commits[max(at - 1, 0) : at + _COMMITS_AFTER_COMMAND] for at in starts)
        following = dict.fromkeys(one for some in near for one in some)
        listed = {one.commit for one in landings}
        for commit in [one for one in following if one not in listed][:_MAX_WHOLE_COMMITS]:
            files = self._workspace.changed_files(commit)
            edits = (one.edit for one in commit_lines.of(self._workspace, commit, files).credits)
            own = [e for e in edits if e.call.root_id == self._root_id and e not in self._landed]
            if own and not self._is_own(commit):
                landings.append(Landing(commit, frozenset(edit.call.timestamp for edit in own)))
        return sorted(landings, key=lambda one: one.commit.authored_at)

    def _with_renames(self, commit: Commit, files: list[ChangedFile]) -> list[ChangedFile]:
        """Git was asked about the session's own names, and shows no others."""
        vanished = self._vanished - {one.path for one in files}
        vanished = {name for name in vanished if not self._files[name].is_committed}
        if self._is_own(commit) or not (vanished or any(file.blob is None for file in files)):
            return files
        if self._whole_commits >= _MAX_WHOLE_COMMITS or commit.authored_at > self._renames_end:
            self._maybe_renamed |= vanished
            return files
        self._whole_commits += 1
        whole = self._workspace.changed_files(commit)
        return [one for one in whole if one.old_blob is None or one.old_path in self._files]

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
        blobs = {one.old_path: one.blob for one in files if one.old_path in open_files}
        texts, found_before = self._workspace.texts(blobs.values()), self._lines_found()
        credited: set[Edit] = set()
        if len(blobs) < len(files) or any(
            open_files[name].may_be_in(texts[blob]) for name, blob in blobs.items()
        ):
            credited = {one.edit for one in commit_lines.of(self._workspace, commit, files).credits}
            credited &= {edit for file in open_files.values() for edit in file.edits}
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
        files = {
            name: file
            for name, file in self._files.items()
            if not (file.is_committed or file.is_settled or file.is_undone)
            and name not in self._maybe_renamed
            # A commit of its own may be one that this disk never got.
            and file.last_edited_at > self._last_commit_at
            # A later commit of the file may have an edit that is too small to be told in it.
            and (file.lines or not file.later_commits)
        }
        # The work may have been committed later than the search looks.
        tips = ["HEAD", *(one.sha for one in self._workspace.tips()[:_TIPS])] if files else []
        texts = self._workspace.texts(f"{tip}:{name}" for tip in tips for name in files)
        for name, file in files.items():
            file.is_committed = any(file.share_in(texts[f"{tip}:{name}"]) >= _SOME for tip in tips)
        names = [name for name, file in files.items() if not file.is_committed]
        ignored = self._repository.ignored(names) if names else set()
        return [name for name in names if name not in ignored]

    def _is_own(self, commit: Commit) -> bool:
        return any(
            commit.sha.startswith(one.sha or "-")
            or (one.subject == commit.subject and commit.authored_at <= _soon_after(one.timestamp))
            for one in self._own
        )


def _soon_after(moment: str | None) -> str:
    return clock.shifted(moment, CLOCK_SLACK) if moment else END_OF_TIME
