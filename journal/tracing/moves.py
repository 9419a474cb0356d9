"""Telling lines that were moved from lines that only look like others.

`git blame -M -C` follows copies too, and so gives the boilerplate of a new test to an old commit.
"""

from typing import NamedTuple

from journal.projects.repository import Version
from journal.tracing.text import Text

# A block counts as moved from this size on.
_MIN_BLOCK_BYTES = 80
_WINDOW_BYTES = 40


class Source(NamedTuple):
    """A file that lost lines in a change."""

    version: Version | None  # before it
    before: Text
    after: Text


def origin(line: int, own: Source, *others: Source) -> tuple[Version | None, int] | None:
    """Return where a line of `own.after` stood, if the change took its block away from there."""
    file, start, end = own.after.joined, own.after.starts[line], own.after.starts[line + 1]
    # The line may be the first of its block, or the last.
    first = min(start, max(end - _WINDOW_BYTES, 0))
    for at, stop in ((start, max(end, start + _WINDOW_BYTES)), (first, end)):
        for source in (own, *others):
            old = source.before.joined
            if (found := old.find(file[at:stop])) < 0:
                continue
            block = own.after.shared_run(at, stop - at, source.before, found)
            if len(block) < _MIN_BLOCK_BYTES:
                continue
            gained = file.count(block) - own.before.joined.count(block)
            lost = 0 if source is own else old.count(block) - source.after.joined.count(block)
            if gained <= lost:
                return source.version, source.before.line_at(min(found + start - at, len(old) - 1))
    return None
