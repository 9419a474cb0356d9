"""One edit of one file, by an editing tool or by a shell command."""

import re
from collections import Counter
from collections.abc import Iterable
from enum import Enum, auto
from functools import cached_property

from journal.model.kinds import FileAction
from journal.outcomes.shell_edits import Effect
from journal.store.call_history import Call
from journal.tracing.text import Text, distinctive, loosened

MANIFEST = re.compile(
    r"(?:^|/)(?:go\.mod|(?:package|composer)\.json|(?:pyproject|Cargo)\.toml|Gemfile"
    r"|(?P<lock>go\.sum|[^/]*[.-]lock(?:\.json|\.yaml)?))$"
)


class EditKind(Enum):
    """What an editing tool did. A shell command has an `Effect` instead."""

    REPLACE = auto()
    CREATE = auto()
    OVERWRITE = auto()  # `old` is only as much of the file as earlier calls show


class Edit:
    def __init__(
        self, call: Call, kind: EditKind | Effect, name: str, old: str, new: str, path: str = ""
    ) -> None:
        self.call = call
        self.kind = kind
        self.name = name  # of the file, in the repository
        self.old, self.new = Text(old), Text(new)
        self.path = path  # as the call has it, which for a shell command is not known

    @property
    def action(self) -> FileAction:
        is_whole = self.kind in (EditKind.CREATE, EditKind.OVERWRITE)
        return FileAction.WRITE if is_whole else FileAction.EDIT

    @property
    def checkout(self) -> str:
        return self.path[: -len(self.name)]

    @cached_property
    def added(self) -> Counter[bytes]:
        return self.new.counts - self.old.counts if self.old.raw else self.new.counts

    @cached_property
    def removed(self) -> Counter[bytes]:
        return self.old.counts - self.new.counts

    @cached_property
    def distinctive_lines(self) -> set[bytes]:
        return distinctive(self.added)

    @cached_property
    def longest_changes(self) -> list[bytes]:
        """A few of the lines that it adds and removes, in their loose form."""
        return [loosened(line) for side in (self.added, self.removed) for line in _longest(side)]

    def rearranged_lines(self, before: Text, after: Text) -> list[int]:
        """If it only indents or reorders lines, and did so here, return their new places."""
        old, new = self.old.raw, self.new.raw
        if self.added or self.removed or not new or after.raw.count(new) != 1:
            return []
        if old not in before.raw or (new in before.raw and old in after.raw):
            return []
        offset = after.raw.find(new)
        pairs = zip(old.split("\n"), new.split("\n"), strict=False)
        numbered = enumerate(pairs, start=after.raw.count("\n", 0, offset))
        return [line for line, (was, now) in numbered if was != now]

    def names_package(self, line: str) -> bool:
        """Does a line of a manifest have this edit's package, and no other version of it?"""
        is_named = re.search(rf"(?<![\w-]){re.escape(self.new.raw)}(?![\w/-])", line)
        return bool(is_named) and (self.old.raw in line or not re.search(r"\d\.\d", line))


def net_lines(edits: Iterable[Edit]) -> Counter[bytes]:
    """Count how often these edits add each line, less how often they remove it."""
    net = Counter[bytes]()
    for edit in edits:
        net.update(edit.added)
        net.subtract(edit.removed)
    return net


def distinctive_lines_of(edits: Iterable[Edit]) -> set[bytes]:
    return set[bytes]().union(*(edit.distinctive_lines for edit in edits))


def _longest(lines: Iterable[bytes]) -> list[bytes]:
    return sorted(lines, key=len)[-3:]
