"""Which edits wrote the lines that a commit adds and removes."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from journal.projects.repository import ChangedFile, Commit
from journal.tracing.attempts import Attempts
from journal.tracing.file_change import Credit, FileChange
from journal.tracing.text import distinctive
from journal.tracing.workspace import Workspace

# Only so many of a commit's files are looked for in shell commands, or under other names.
_MAX_SLOW_FILES = 100
# A file with more changed lines is data, or generated.
_MAX_SLOW_LINES = 20_000


class CommitLines(NamedTuple):
    added: int
    removed: int
    credits: list[Credit]


def of(workspace: Workspace, commit: Commit, files: Sequence[ChangedFile]) -> CommitLines:
    """A file whose lines git has not counted is matched only with the editing tools' edits."""
    log, period = workspace.edits, workspace.period(commit)
    log.prepare(name for file in files for name in (file.path, file.old_path))
    attempts = Attempts(workspace, commit)
    by_tools = {file: log.of_names(file.path, file.old_path) for file in files}
    counted = [f for f in files if 0 < f.lines_added + f.lines_removed <= _MAX_SLOW_LINES]
    slow = set(sorted(counted, key=lambda file: not by_tools[file])[:_MAX_SLOW_FILES])
    read = [file for file in files if by_tools[file] or file in slow]
    texts = workspace.texts_of(read)
    added, removed = sum(f.lines_added for f in files), sum(f.lines_removed for f in files)
    credits: list[Credit] = []
    for file in read:
        # This count leaves out lines that were only moved or indented, as git's does not.
        change = FileChange(texts[file.old_blob], texts[file.blob])
        added += change.added.total() - file.lines_added
        removed += change.removed.total() - file.lines_removed
        choose = partial(attempts.best_first, change.before, change.after)
        in_order = partial(period.likeliest_first, after=change.after, choose=choose)
        own = change.take(in_order(by_tools[file]))
        if file in slow and file.old_blob is None and change.added:
            renamed = log.of_same_text(workspace.unseen_names(commit), change.after)
            own += change.take(in_order(renamed))
        # What is left of a file that is mostly explained is not worth a search of the commands.
        if file in slow and (distinctive(change.added) if own else change.added or change.removed):
            own += change.take(in_order(log.by_shell(file.path, period)))
        credits += own
        added += len(change.rearranged)
    by_chance = period.may_be_chance([c.edit for c in credits], sum(c.distinctive for c in credits))
    return CommitLines(added, removed, [] if by_chance else credits)
