"""Which edits a change to a file may hold, and in what order to try them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import NamedTuple

from journal import clock
from journal.tracing.edits import Edit, EditKind, distinctive_lines_of, net_lines
from journal.tracing.text import Text, distinctive

# Work is committed within this time, a long-lived branch that is squashed included.
MAX_AGE = timedelta(days=60)
# Slighter evidence counts only for so long: a line or two, or an edit under another file name.
MAX_SLIGHT_AGE = timedelta(days=14)
MAX_SWEEP_AGE = timedelta(days=3)
# Git rounds times down to seconds, and two machines' clocks differ.
CLOCK_SLACK = timedelta(minutes=5)
_SECOND = timedelta(seconds=1)
# So few lines can be the same by chance, such as an import.
_FEW_LINES = 2
_MIN_DISCARDED_LINES = 10


# Puts first the edits of the attempt that was kept, and otherwise keeps their order.
Choice = Callable[[list[Edit]], list[Edit]]


class Period(NamedTuple):
    """When the edits that one change holds can have been made."""

    start: str
    slight_start: str
    sweeps_start: str  # a sweep before the previous commit would be in that one
    authored_at: str
    end: str

    @classmethod
    def of(cls, authored_at: str, committed_at: str, previous_at: str = "") -> "Period":
        first, last = sorted([authored_at, committed_at])
        sweeps_start = clock.shifted(first, -MAX_SWEEP_AGE)
        return cls(
            start=clock.shifted(first, -MAX_AGE),
            slight_start=clock.shifted(first, -MAX_SLIGHT_AGE),
            sweeps_start=max(sweeps_start, previous_at if previous_at < authored_at else ""),
            authored_at=clock.shifted(authored_at, _SECOND),
            end=clock.shifted(last, CLOCK_SLACK),
        )

    def may_be_chance(self, edits: Iterable[Edit], distinctive_lines: int) -> bool:
        """A line or two that were written weeks ago are as likely to have been typed again."""
        is_old = all(edit.call.timestamp < self.slight_start for edit in edits)
        return is_old and distinctive_lines <= _FEW_LINES

    def likeliest_first(self, edits: Iterable[Edit], after: Text, choose: Choice) -> list[Edit]:
        """`after` is the changed file.

        The latest edit before the change was authored comes first. Later ones were amended in.
        """
        timely = (edit for edit in edits if self.start <= edit.call.timestamp <= self.end)
        in_order = sorted(timely, key=lambda edit: edit.call.order)
        early = [edit for edit in in_order if edit.call.timestamp < self.authored_at]
        late = _amendments(in_order[len(early) :])
        return [*choose(_without_discarded(early, after)[::-1]), *_without_discarded(late, after)]


def _without_discarded(edits: list[Edit], after: Text) -> list[Edit]:
    """Of a session whose work on the file is not there, a line or two in common are chance."""
    by_session: dict[str, list[Edit]] = defaultdict(list)
    for edit in edits:
        by_session[edit.call.root_id] += [edit] if isinstance(edit.kind, EditKind) else []
    discarded = set()
    for root_id, own in by_session.items():
        written = distinctive_lines_of(own)
        if len(written) >= _MIN_DISCARDED_LINES and len(written & after.forms) <= _FEW_LINES:
            is_scarce = sum(line in after.joined for line in written) <= _FEW_LINES
            if is_scarce and len(distinctive(+net_lines(own))) >= _MIN_DISCARDED_LINES:
                discarded.add(root_id)
    return [edit for edit in edits if edit.call.root_id not in discarded]


def _amendments(late: list[Edit]) -> list[Edit]:
    """A rebase puts off a commit's date too, and its lines may have been moved about since."""
    removals = [(edit.call.timestamp, distinctive(edit.removed)) for edit in late if edit.removed]
    found = []
    for edit in late:
        start, end = (clock.shifted(edit.call.timestamp, by) for by in (-CLOCK_SLACK, CLOCK_SLACK))
        moved = set[bytes]().union(*(lines for at, lines in removals if start <= at <= end))
        is_move = edit.distinctive_lines and edit.distinctive_lines <= moved
        if not (is_move or edit.kind == EditKind.OVERWRITE):
            found.append(edit)
    return found
