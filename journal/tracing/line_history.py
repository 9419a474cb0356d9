"""Following lines of a file back through git, and finding the edits behind each change to them."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from journal import clock
from journal.clock import END_OF_TIME
from journal.errors import GitError
from journal.projects.repository import ChangedFile, Commit, Repository, Version
from journal.tracing import moves
from journal.tracing.attempts import Attempts
from journal.tracing.checkouts import Checkouts
from journal.tracing.edit_log import EditLog
from journal.tracing.edits import Edit, distinctive_lines_of
from journal.tracing.line_writer import LineWriters, TextLine
from journal.tracing.moves import Source
from journal.tracing.pairing import Pairing
from journal.tracing.period import Choice, Period
from journal.tracing.text import Text
from journal.tracing.workspace import Workspace

# Each step back runs `git blame` once more. The lines' latest changes are all found first.
_MAX_STEPS, _MAX_STEPS_FOR_LATEST = 10, 30
_MAX_RENAME_CANDIDATES = 200
_MAX_SOURCES = 20


class LineEdit(NamedTuple):
    edit: Edit
    line: int  # in the file as it is now, counted from 0
    is_current: bool  # else it wrote an earlier form of the line
    commit: Commit | None


class _Trail(NamedTuple):
    line: int  # that was asked about
    at: int  # where it stands in the version in hand
    is_current: bool  # no change to it has been met yet


class _Change(NamedTuple):
    """One step in a file's history: a commit, or else what is not committed."""

    commit: Commit | None
    name: str
    after: Text
    before: Text
    previous: Version | None


class LineHistory:
    """`commits` has the commit that last changed each line, or None if that is not committed."""

    def __init__(
        self,
        db: sqlite3.Connection,
        aliases: Mapping[str, str],
        path: Path,
        text: Text,
        lines: Iterable[int],
    ) -> None:
        self.edits: list[LineEdit] = []
        self.commits: dict[int, Commit | None] = {}
        self.workspace: Workspace | None = None
        self.problem: GitError | None = None
        self.is_cut = False
        self._path = path
        self._waiting: list[tuple[Version, list[_Trail]]] = []
        trails = [_Trail(line, line, is_current=True) for line in lines]
        try:
            self.workspace = Workspace(db, aliases, Repository(str(path.parent)))
            self.root, self._log = self.workspace.repository.root, self.workspace.edits
            self._follow(self.workspace, text, trails)
        except GitError as error:
            self.problem, workspace, self.workspace = error, self.workspace, None
            self.root = workspace.repository.root if workspace else str(path.parent)
            if not workspace:
                self._log = EditLog(db, Checkouts(db, aliases, self.root, None))
            self.edits = []
            self._examine(_Change(None, self._name(), text, Text(), None), trails)
            self.commits = {}

    def _name(self) -> str:
        return Path(os.path.relpath(self._path, self.root)).as_posix()

    def _follow(self, workspace: Workspace, text: Text, trails: list[_Trail]) -> None:
        name = self._name()
        head = self._in_head(workspace, name, text)
        before = workspace.texts([head.name])[head.name] if head else Text()
        self._examine(_Change(None, name, text, before, head), trails)
        steps = 0
        while self._waiting:
            self._waiting.sort(key=lambda item: not any(trail.is_current for trail in item[1]))
            version, trails = self._waiting.pop(0)
            steps += 1
            is_for_latest = any(trail.is_current for trail in trails)
            if steps > (_MAX_STEPS_FOR_LATEST if is_for_latest else _MAX_STEPS):
                self.is_cut = True
                return
            self._step_back(workspace, version, trails)

    def _in_head(self, workspace: Workspace, name: str, text: Text) -> Version | None:
        """Find the file in the last commit, where it may have had another name."""
        repository = workspace.repository
        if (head := repository.head()) is None:
            return None
        version = Version(head.sha, name)
        if workspace.texts([version.name])[version.name].raw:
            return version
        gone = _not_on_disk(repository, repository.files(head.sha))[:_MAX_RENAME_CANDIDATES]
        candidates = [Version(head.sha, one) for one in gone]
        texts = workspace.texts(one.name for one in candidates)
        best = max(candidates, key=lambda one: texts[one.name].likeness(text), default=version)
        return best if best != version and texts[best.name].is_like(text) else None

    def _step_back(self, workspace: Workspace, version: Version, trails: list[_Trail]) -> None:
        origins = workspace.repository.blame(version, {trail.at for trail in trails})
        groups: dict[tuple[Version, Version | None], list[_Trail]] = defaultdict(list)
        for trail in trails:
            if origin := origins.get(trail.at):
                groups[origin.version, origin.previous].append(trail._replace(at=origin.line))
        commits = {c.sha: c for c in workspace.repository.commits(own.sha for own, _ in groups)}
        texts = workspace.texts(one and one.name for pair in groups for one in pair)
        for (own, previous), group in groups.items():
            after, before = texts[own.name], texts[previous and previous.name]
            self._examine(_Change(commits[own.sha], own.path, after, before, previous), group)

    def _examine(self, change: _Change, trails: list[_Trail]) -> None:
        """Note the edits behind what one change did to these lines, and pass them on."""
        pairing = Pairing(change.before, change.after)
        trails = [trail for trail in trails if trail.at < len(change.after.exact)]
        onward: dict[Version | None, list[_Trail]] = defaultdict(list)
        changed, rearranged = [], self._rearranged(change)
        for trail in trails:
            if (at := pairing.kept(trail.at)) is None or trail.at in rearranged:
                changed.append(trail)
            else:
                onward[change.previous].append(trail._replace(at=at))
        histories = self._histories(
            change, pairing, [t.at for t in changed if t.at not in rearranged]
        )
        sources = cache(partial(self._sources, change))
        for trail in changed:
            edits, version = rearranged.get(trail.at) or histories[trail.at], change.previous
            same = pairing.kept(trail.at)
            same = pairing.reformatted(trail.at) if same is None else same
            earlier = pairing.replaced(trail.at) if same is None else same
            if same is None and (moved := moves.origin(trail.at, *sources())):
                version, same = moved
                earlier = same
            is_changed = same is None or bool(edits)
            for index, edit in enumerate(edits):
                is_current = trail.is_current and index == 0
                self.edits.append(LineEdit(edit, trail.line, is_current, change.commit))
            if trail.is_current and is_changed:
                self.commits[trail.line] = change.commit
            if earlier is not None:
                is_current = trail.is_current and not is_changed
                onward[version].append(_Trail(trail.line, earlier, is_current))
        self._waiting += [(version, own) for version, own in onward.items() if version]

    def _rearranged(self, change: _Change) -> dict[int, list[Edit]]:
        """Indenting a line, or swapping two, can be a whole fix."""
        if change.before.raw == change.after.raw:
            return {}
        period = self._period(change)
        return {
            line: [edit]
            for edit in self._log.of_names(change.name)
            if edit.call.timestamp <= period.end
            for line in edit.rearranged_lines(change.before, change.after)
        }

    def _sources(self, change: _Change) -> list[Source]:
        """List the changed file, and then the others that lost lines in the same commit."""
        found = [Source(change.previous, change.before, change.after)]
        if self.workspace and change.commit and change.commit.parents:
            commit, files = change.commit, self.workspace.changed_files(change.commit)
            files = [file for file in files if _may_be_source(file, change)]
            files = sorted(files, key=lambda file: -file.lines_removed)[:_MAX_SOURCES]
            texts = self.workspace.texts_of(files)
            found += [
                Source(Version(commit.parents[0], f.old_path), texts[f.old_blob], texts[f.blob])
                for f in files
            ]
        return found

    def _histories(
        self, change: _Change, pairing: Pairing, lines: list[int]
    ) -> dict[int, list[Edit]]:
        """Try the editing tools' edits, and then the slower sources for the lines that remain."""
        found: dict[int, list[Edit]] = {line: [] for line in lines}
        if not lines:
            return found
        period, choose = self._period(change), self._choice(change)
        former_name = change.previous.path if change.previous else change.name
        edits = self._log.of_names(change.name, former_name)
        for is_second_try in (False, True):
            if is_second_try:
                edits += self._slower_edits(change, period)
            ordered = period.likeliest_first(edits, change.after, choose)
            if change.commit and period.may_be_chance(ordered, _new_lines(change, ordered)):
                continue
            writers = LineWriters(change.before, ordered)
            for line in (line for line in lines if not found[line]):
                at = pairing.replaced(line)
                replaced = b"" if at is None else change.before.loose[at]
                found[line] = list(writers.history(TextLine(change.after, line), replaced))
            if all(found.values()):
                break
        return found

    def _choice(self, change: _Change) -> Choice:
        if self.workspace and change.commit:
            attempts = Attempts(self.workspace, change.commit)
            return partial(attempts.best_first, change.before, change.after)
        # Another worktree may have the same lines, from another attempt.
        return lambda edits: sorted(edits, key=lambda edit: edit.path != str(self._path))

    def _period(self, change: _Change) -> Period:
        """A line's own context is sure enough that an edit of any age may count."""
        if change.commit and self.workspace:
            return self.workspace.period(change.commit)._replace(start="")
        modified_at = clock.from_epoch(self._path.stat().st_mtime)
        return Period.of(modified_at, modified_at)._replace(
            start="", authored_at=END_OF_TIME, end=END_OF_TIME
        )

    def _slower_edits(self, change: _Change, period: Period) -> list[Edit]:
        edits = self._log.by_shell(change.name, period)
        if self.workspace and not change.previous:
            if change.commit:
                names: Iterable[str] = self.workspace.unseen_names(change.commit)
            else:
                names = _not_on_disk(self.workspace.repository, self._log.written_lately(period))
            edits += self._log.of_same_text(names, change.after)
            # A file that grew much in being renamed is a new one to `git blame`.
            gone = (
                one.version
                for one in self._sources(change)[1:]
                if one.after.raw == change.after.raw
            )
            edits += self._log.of_names(*(version.path for version in gone if version))
        return edits


def _new_lines(change: _Change, edits: list[Edit]) -> int:
    """Count the distinctive lines of these edits that the change brings in."""
    return len((distinctive_lines_of(edits) & change.after.forms) - change.before.forms)


def _may_be_source(file: ChangedFile, change: _Change) -> bool:
    if file.path == change.name:
        return change.previous is None and file.old_path != file.path
    return file.lines_removed > 1


def _not_on_disk(repository: Repository, names: Iterable[str]) -> list[str]:
    return [name for name in names if not repository.is_on_disk(name)]
