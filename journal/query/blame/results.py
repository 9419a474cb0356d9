"""The records that blame returns. Their text has secrets masked."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from journal.model.kinds import FileAction
from journal.query.sessions import Session
from journal.tracing.evidence import Evidence

LineRanges = Sequence[tuple[int, int]]  # the first and the last of each, counted from 1


class Touch(NamedTuple):
    action: FileAction
    path: str
    lines_added: int  # for a commit, as many as it holds
    lines_removed: int
    timestamp: str | None
    session_id: str  # a subagent's, where one made the call
    tool_use_id: str
    prompt: str | None  # the last request before it that says something
    # These are set where lines were asked about.
    requests: Sequence[str] = ()  # as for a `Blame`
    lines: LineRanges = ()
    is_earlier: bool = False  # it wrote an earlier form of them
    reasoning: str | None = None  # what the agent last said or thought before it
    commit: str | None = None  # the hash of the one that holds it


class Blame(NamedTuple):
    session: Session
    touches: list[Touch]  # in order. For lines, those that wrote them as they are come first
    evidence: Sequence[Evidence]  # none for a file or a folder
    prompt: str | None  # the request behind the call that matters most
    # That one in order with what it needs: the request that it interrupted, and a later "do b".
    requests: Sequence[str]
    command: str  # opens the session at that call

    def by_request(self) -> list[list[Touch]]:
        """Group its changes or, if it made none, its reads by the request behind them, in order."""
        changes = [touch for touch in self.touches if touch.action != FileAction.READ]
        grouped = groupby(changes or self.touches, lambda touch: touch.prompt)
        return [list(touches) for _, touches in grouped]


class CommitSummary(NamedTuple):
    sha: str
    subject: str
    author: str
    authored_at: str


class LineGroup(NamedTuple):
    """Lines that no session's edit is known for, with the commit that last changed them."""

    lines: LineRanges
    commit: CommitSummary | None


class Answer(NamedTuple):
    found: list[Blame]
    notices: list[str]  # why git, or the file, could not do its part
    has_more: bool = False
    commit: CommitSummary | None = None  # that was asked about
    lines: Sequence[tuple[int, str]] = ()  # that were asked about, each with its number
    unexplained: Sequence[LineGroup] = ()
