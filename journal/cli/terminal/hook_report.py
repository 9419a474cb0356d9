"""What became of the hook in each settings file."""

from journal.admin.hook import Change, Outcome
from journal.cli.terminal import output

_WORDS = {
    Outcome.ADDED: "Added the hook to",
    Outcome.UPDATED: "Updated the hook in",
    Outcome.PRESENT: "The hook is already in",
    Outcome.REMOVED: "Removed the hook from",
    Outcome.ABSENT: "The hook was not in",
}


def print_changes(changes: list[Change]) -> None:
    for change in changes:
        if change.outcome != Outcome.SKIPPED:
            output.note(f"{_WORDS[change.outcome]} {change.file}.")
        if change.warning:
            output.warning(change.warning)
