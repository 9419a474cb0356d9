"""The records of a failed command and of what fixed it. Their text has secrets masked."""

from typing import NamedTuple

from journal.model.calls import CallKind


class FixStep(NamedTuple):
    kind: CallKind  # an edit, a command or a subagent
    summary: str  # its file, its command or its task, on one line
    anchor: str
    is_error: bool
    lines_added: int
    lines_removed: int


class Fix(NamedTuple):
    anchor: str  # of the run that passed
    timestamp: str | None
    steps: list[FixStep]  # in order, without further failures of the same command


class Failure(NamedTuple):
    command: str
    fix: Fix | None  # None if the command never passed in that session
