"""Wording what fixed a failed command in a few lines, the same for every output."""

import re
from collections import Counter
from typing import NamedTuple

from journal.formatting import display
from journal.model.calls import CallKind
from journal.query.failures import Fix, FixStep
from journal.text import count

STEPS_SHOWN = 5
_NOUNS = {CallKind.EDIT: "edit", CallKind.COMMAND: "command", CallKind.SUBAGENT: "subagent"}
# These only look, so they are the first to be left out.
_LOOKING = re.compile(
    r"(?:cd \S+ ?(?:&&|;) )?(?:ls|cat(?! >)|grep|rg|find|head|tail|wc|pwd|which|echo|sed -n|tree"
    r"|git (?:status|diff|log|show))\b"
)


class FixText(NamedTuple):
    heading: str
    steps: list[str]
    left_out: int


def condense(fix: Fix, limit: int = STEPS_SHOWN) -> FixText:
    """Sum up the edits of each file. Of too many steps, keep the last that changed something."""
    merged: dict[tuple[CallKind, str], FixStep] = {}
    for step in fix.steps:
        if earlier := merged.pop((step.kind, step.summary), None):
            step = step._replace(
                lines_added=earlier.lines_added + step.lines_added,
                lines_removed=earlier.lines_removed + step.lines_removed,
            )
        merged[step.kind, step.summary] = step
    steps = list(merged.values())
    kept = sorted(steps, key=_worth)[-limit:]
    done = [
        count(number, noun)
        for kind, noun in _NOUNS.items()
        if (number := sum(step.kind == kind for step in fix.steps))
    ]
    after = f"after {' and '.join(done)}" if done else "with no edit or command in between"
    when = display.local_time(fix.timestamp, " at %H:%M")
    times = Counter((step.kind, step.summary) for step in fix.steps)
    shown = [_line(step, times[step.kind, step.summary]) for step in steps if step in kept]
    return FixText(f"Passed{when}, {after}", shown, len(steps) - len(shown))


def _worth(step: FixStep) -> tuple[bool, bool]:
    is_command = step.kind == CallKind.COMMAND
    return not (step.is_error or (is_command and _LOOKING.match(step.summary))), not is_command


def _line(step: FixStep, times: int) -> str:
    if step.kind == CallKind.EDIT:
        edits = count(times, "edit") + " of" if times > 1 else "edit"
        return f"{edits} {step.summary} +{step.lines_added} -{step.lines_removed}"
    start = "$" if step.kind == CallKind.COMMAND else "subagent:"
    often = f"{times} times: " if times > 1 else ""
    return f"{often}{'failed: ' if step.is_error else ''}{start} {step.summary}"
