"""The edits that sessions made to the files of one repository, read as they are needed."""

import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import timedelta
from enum import Enum, auto
from functools import cache, cached_property
from posixpath import basename
from typing import NamedTuple

from journal import clock, paths
from journal.model.kinds import FileAction
from journal.outcomes import shell_edits
from journal.outcomes.shell_edits import Effect, ShellEdit
from journal.store import call_history
from journal.store.call_history import Call, FileCall
from journal.text import composed, without_surrogates
from journal.tracing.checkouts import Checkouts
from journal.tracing.text import Text, loosened

# Work is committed within this time, a long-lived branch that is squashed included.
MAX_AGE = timedelta(days=60)
# An edit that does not name its file counts only for so long: a sweep, or one before a rename.
MAX_UNNAMED_AGE = timedelta(days=3)
# Git rounds times down to seconds, and two machines' clocks differ.
CLOCK_SLACK = timedelta(minutes=5)
_SECOND = timedelta(seconds=1)
MANIFEST = re.compile(
    r"(?:^|/)(?:go\.mod|(?:package|composer)\.json|(?:pyproject|Cargo)\.toml|Gemfile"
    r"|(?P<lock>go\.sum|[^/]*[.-]lock(?:\.json|\.yaml)?))$"
)


class EditKind(Enum):
    """What an editing tool did. A shell command has an `Effect` instead."""

    REPLACE = auto()
    CREATE = auto()
    OVERWRITE = auto()  # `old` is only as much of the file as earlier edits show


class Edit:
    def __init__(
        self, call: Call, kind: EditKind | Effect, name: str, old: str, new: str, path: str = ""
    ) -> None:
        self.call = call
        self.kind = kind
        self.name = name  # of the file, in the repository
        self.old, self.new = Text(old), Text(new)
        self.path = path  # as the call has it, which for a shell command is not known

    @cached_property
    def added(self) -> Counter[bytes]:
        return self.new.counts - self.old.counts

    @cached_property
    def removed(self) -> Counter[bytes]:
        return self.old.counts - self.new.counts

    @cached_property
    def added_loosely(self) -> set[bytes]:
        return set(map(loosened, self.added))

    @cached_property
    def longest_changes(self) -> list[bytes]:
        """A few of the lines that it adds and removes, in their loose form."""
        return [loosened(line) for side in (self.added, self.removed) for line in _longest(side)]


def _longest(lines: Iterable[bytes]) -> list[bytes]:
    return sorted(lines, key=len)[-3:]


class Period(NamedTuple):
    """When the edits that one change holds can have been made."""

    start: str
    renames_start: str
    sweeps_start: str  # a sweep before the previous commit would be in that one
    authored_at: str
    end: str

    @classmethod
    def of(cls, authored_at: str, committed_at: str, previous_at: str = "") -> "Period":
        first, last = sorted([authored_at, committed_at])
        unnamed_start = clock.shifted(first, -MAX_UNNAMED_AGE)
        return cls(
            start=clock.shifted(first, -MAX_AGE),
            renames_start=unnamed_start,
            sweeps_start=max(unnamed_start, previous_at if previous_at < authored_at else ""),
            authored_at=clock.shifted(authored_at, _SECOND),
            end=clock.shifted(last, CLOCK_SLACK),
        )

    def likeliest_first(self, edits: Iterable[Edit]) -> list[Edit]:
        """The latest before the change was authored comes first. Later ones were amended in."""
        timely = (edit for edit in edits if self.start <= edit.call.timestamp <= self.end)
        in_order = sorted(timely, key=lambda edit: (edit.call.timestamp, edit.call.id))
        early = [edit for edit in in_order if edit.call.timestamp < self.authored_at]
        # A file that is written again after a commit has the commit's lines too.
        late = [edit for edit in in_order[len(early) :] if edit.kind != EditKind.OVERWRITE]
        return [*reversed(early), *late]


class EditLog:
    def __init__(self, db: sqlite3.Connection, checkouts: Checkouts) -> None:
        self._db = db
        self._checkouts = checkouts
        self._changes: dict[str, list[FileCall]] = {}  # by the last part of their paths
        self.by_tools = cache(self._by_tools)
        self._sweeps = cache(self._sweeps_between)

    def prepare(self, names: Iterable[str]) -> None:
        """Look up many files at once, which is quicker than one by one."""
        if wanted := {basename(_as_stored(name)) for name in names} - self._changes.keys():
            self._changes |= {ending: [] for ending in wanted}
            for change in call_history.file_changes(self._db, wanted):
                self._changes.get("".join(paths.parts(change.path)[-1:]), []).append(change)

    def of_names(self, *names: str) -> list[Edit]:
        """Return what the editing tools did to a file that has had these names."""
        return [edit for name in dict.fromkeys(names) for edit in self.by_tools(name)]

    def _by_tools(self, name: str) -> list[Edit]:
        """Return what the editing tools did to a file, in order."""
        self.prepare([name])
        name = _as_stored(name)
        changes = [c for c in self._changes[basename(name)] if self._checkouts.has_file(c, name)]
        views = call_history.views(self._db, (change.call.id for change in changes))
        known: dict[str, str] = defaultdict(str)  # each checkout's file, as far as edits show it
        edits = []
        for change in changes:
            for old, new in views[change.call.id].edits:
                kind, text = EditKind.REPLACE, known[change.path]
                if change.action != FileAction.WRITE:
                    is_known = old and old in text
                    known[change.path] = text.replace(old, new, 1) if is_known else f"{text}\n{new}"
                elif call_history.was_seen_before(self._db, change):
                    kind, old, known[change.path] = EditKind.OVERWRITE, text, new
                else:
                    kind, known[change.path] = EditKind.CREATE, new
                edits.append(Edit(change.call, kind, name, old, new, change.path))
        return edits

    def by_shell(self, name: str, period: Period) -> list[Edit]:
        """Return what shell commands may have done to a file."""
        name = _as_stored(name)
        found = [
            (call, edit)
            for call, command in self._commands([basename(name)], period.start, period.end)
            for edit in shell_edits.of_file(command, name)
        ]
        for call, edit in self._sweeps(period.sweeps_start, period.end):
            if edit.effect != Effect.PACKAGE or MANIFEST.search(name):
                found.append((call, edit))
        return [Edit(call, edit.effect, name, edit.old, edit.new) for call, edit in found]

    def _sweeps_between(self, start: str, end: str) -> list[tuple[Call, ShellEdit]]:
        commands = self._commands(shell_edits.SWEEP_WORDS, start, end)
        return [(call, edit) for call, command in commands for edit in shell_edits.sweeps(command)]

    def _commands(self, phrases: Iterable[str], start: str, end: str) -> list[tuple[Call, str]]:
        calls = call_history.commands_naming(self._db, phrases, start, end)
        calls = [call for call in calls if self._checkouts.has_project(call.project_path)]
        views = call_history.views(self._db, (call.id for call in calls))
        return [(call, views[call.id].command) for call in calls]

    def written_lately(self, period: Period) -> set[str]:
        """Name the files that were written whole in the last days of a period."""
        written = call_history.written_paths(self._db, period.renames_start, period.end)
        return set(filter(None, map(self._checkouts.relative, written)))

    def of_same_text(self, names: Iterable[str], text: Text) -> list[Edit]:
        """Return the edits of those files that were once much like this text."""
        names, found = sorted(names), []
        self.prepare(names)
        for edits in map(self.by_tools, names):
            if any(edit.kind != EditKind.REPLACE and edit.new.is_like(text) for edit in edits):
                found += edits
        return found


def _as_stored(name: str) -> str:
    return composed(without_surrogates(name))
