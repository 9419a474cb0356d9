"""The edits that sessions made to the files of one repository, read as they are needed."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from posixpath import basename

from journal import paths
from journal.clock import END_OF_TIME
from journal.model.kinds import FileAction
from journal.outcomes import shell_edits
from journal.outcomes.shell_edits import Effect, ShellEdit
from journal.store import call_history
from journal.store.call_history import Call, FileCall
from journal.text import composed, without_surrogates
from journal.tracing.checkouts import Checkouts
from journal.tracing.edits import MANIFEST, Edit, EditKind
from journal.tracing.period import Period
from journal.tracing.text import Text

_SWEEPS = (Effect.SUBSTITUTE, Effect.DELETE, Effect.PACKAGE)
_LINE_NUMBER = re.compile(r"(?m)^ *\d+[\t→|:]")


class EditLog:
    """The editing tools' edits after `until` are left unread."""

    def __init__(
        self, db: sqlite3.Connection, checkouts: Checkouts, until: str = END_OF_TIME
    ) -> None:
        self._until = until
        self._db = db
        self._checkouts = checkouts
        self._changes: dict[str, list[FileCall]] = {}  # by the last part of their paths
        self.by_tools = cache(self._by_tools)
        self._in_commands = cache(self._shell_edits)
        self._parsed: dict[int, list[ShellEdit]] = {}

    def prepare(self, names: Iterable[str]) -> None:
        """Look up many files at once, which is quicker than one by one."""
        every = (link for name in names for link in self._checkouts.with_links(_as_stored(name)))
        if wanted := set(map(basename, every)) - self._changes.keys():
            self._changes |= {ending: [] for ending in wanted}
            for change in call_history.file_changes(self._db, wanted):
                ending = paths.name(change.canonical_path)
                self._changes.get(ending, []).append(change)

    def of_names(self, *names: str) -> list[Edit]:
        """Return what the editing tools did to a file that has had these names."""
        return [edit for name in dict.fromkeys(names) for edit in self.by_tools(name)]

    def _by_tools(self, name: str) -> list[Edit]:
        """Return what the editing tools did to a file, in order."""
        self.prepare([name])
        name = _as_stored(name)
        changes = [
            change
            for link in self._checkouts.with_links(name)
            for change in self._changes[basename(link)]
            if change.call.timestamp <= self._until and self._checkouts.has_file(change, link)
        ]
        changes.sort(key=lambda change: change.call.order)
        views = call_history.views(self._db, (change.call.id for change in changes))
        known: dict[str, str] = defaultdict(str)  # each checkout's file, as far as edits show it
        edits = []
        for change in changes:
            for old, new in views[change.call.id].files[change.part].edits:
                kind, text = EditKind.REPLACE, known[change.path]
                if change.action != FileAction.WRITE:
                    is_known = old and old in text
                    known[change.path] = text.replace(old, new, 1) if is_known else f"{text}\n{new}"
                elif (read := call_history.seen_before(self._db, change)) is not None:
                    kind, old, known[change.path] = EditKind.OVERWRITE, _with_read(text, read), new
                else:
                    kind, known[change.path] = EditKind.CREATE, new
                edits.append(Edit(change.call, kind, name, old, new, change.path))
        return edits

    def by_shell(self, name: str, period: Period) -> list[Edit]:
        """Return what shell commands may have done to a file."""
        name = _as_stored(name)
        naming = self._in_commands((basename(name),), period.start, period.end)
        sweeping = self._in_commands(shell_edits.SWEEP_WORDS, period.sweeps_start, period.end)
        found = [(call, edit) for call, edit in naming if edit.effect not in _SWEEPS]
        found += [(call, edit) for call, edit in sweeping if edit.effect in _SWEEPS]
        return [
            Edit(call, edit.effect, name, edit.old, edit.new)
            for call, edit in found
            if (edit.effect != Effect.PACKAGE or MANIFEST.search(name))
            and any(self._checkouts.may_name(call, word, name) for word in edit.files)
        ]

    def _shell_edits(
        self, phrases: tuple[str, ...], start: str, end: str
    ) -> list[tuple[Call, ShellEdit]]:
        calls = call_history.commands_naming(self._db, phrases, start, end)
        unread = [call.id for call in calls if call.id not in self._parsed]
        for id_, view in call_history.views(self._db, unread).items():
            self._parsed[id_] = list(shell_edits.of(view.command))
        return [(call, edit) for call in calls for edit in self._parsed[call.id]]

    def written_lately(self, period: Period) -> set[str]:
        """Name the files that were written whole in the last days of a period."""
        written = call_history.written_paths(self._db, period.slight_start, period.end)
        return set(filter(None, map(self._checkouts.relative, written)))

    def of_same_text(self, names: Iterable[str], text: Text) -> list[Edit]:
        """Return the edits of those files that were once much like this text."""
        names, found = sorted(names), []
        self.prepare(names)
        for edits in map(self.by_tools, names):
            if any(edit.kind != EditKind.REPLACE and edit.new.is_like(text) for edit in edits):
                found += edits
        return found


def _with_read(known: str, read: str) -> str:
    """What a session read has lines that were written by hand, but may be only a part."""
    read = _LINE_NUMBER.sub("", read)
    lines = {line.strip() for line in read.split("\n")}
    rest = [line for line in known.split("\n") if line.strip() not in lines]
    return "\n".join([read, *rest]) if read else known


def _as_stored(name: str) -> str:
    return composed(without_surrogates(name))
