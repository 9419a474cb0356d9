"""Which of several attempts at the same work a commit holds."""

from collections import Counter, defaultdict
from functools import cached_property

from journal.projects.repository import Commit
from journal.tracing import commit_clues
from journal.tracing.edits import Edit
from journal.tracing.text import Text
from journal.tracing.workspace import Workspace

_MAX_FILES = 200


class Attempts:
    """Nothing is read unless two wrote the same line, which for most commits is never."""

    def __init__(self, workspace: Workspace, commit: Commit) -> None:
        self._workspace = workspace
        self._commit = commit

    def best_first(self, before: Text, after: Text, edits: list[Edit]) -> list[Edit]:
        """The session that committed wins, and then the checkout with most of the commit."""
        new, writers = after.forms - before.forms, defaultdict(list)
        for edit in edits:
            for line in edit.distinctive_lines & new:
                writers[line].append(edit)
        if any(len({edit.checkout for edit in own}) > 1 for own in writers.values()):
            edits = sorted(edits, key=lambda edit: -self._lines_by_checkout[edit.checkout])
        if any(len({edit.call.root_id for edit in own}) > 1 for own in writers.values()):
            edits = sorted(edits, key=lambda edit: edit.call.root_id not in self._makers)
        return edits

    @cached_property
    def _makers(self) -> set[str]:
        clues = commit_clues.of(self._workspace, self._commit)
        return {clue.call.root_id for clue in clues if clue.is_maker}

    @cached_property
    def _lines_by_checkout(self) -> Counter[str]:
        workspace, commit = self._workspace, self._commit
        period = workspace.period(commit)
        files = workspace.changed_files(commit)[:_MAX_FILES]
        workspace.edits.prepare(file.path for file in files)
        files = [file for file in files if workspace.edits.by_tools(file.path)]
        texts = workspace.texts_of(files)
        counts = Counter[str]()
        for file in files:
            new = texts[file.blob].forms - texts[file.old_blob].forms
            held: dict[str, set[bytes]] = defaultdict(set)
            for edit in workspace.edits.by_tools(file.path):
                if period.start <= edit.call.timestamp < period.authored_at:
                    held[edit.checkout] |= edit.distinctive_lines & new
            counts.update({checkout: len(lines) for checkout, lines in held.items()})
        return counts
