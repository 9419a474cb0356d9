"""Weighing the evidence on a commit, to say which sessions are behind it."""

from collections import defaultdict
from typing import NamedTuple

from journal.projects.repository import Commit
from journal.text import count
from journal.tracing import commit_clues, commit_lines
from journal.tracing.commit_lines import CommitLines
from journal.tracing.evidence import Clue, Evidence, EvidenceKind
from journal.tracing.file_change import Credit
from journal.tracing.workspace import Workspace

# Lines alone tie a session to a commit if they are this much of it, or this many are distinctive.
MIN_SHARE, MIN_DISTINCTIVE_LINES = 0.2, 5


class Contribution(NamedTuple):
    root_id: str
    clues: list[Clue]
    credits: list[Credit]

    @property
    def lines(self) -> int:
        return sum(credit.added + credit.removed for credit in self.credits)

    @property
    def distinctive_lines(self) -> int:
        return sum(credit.distinctive for credit in self.credits)


class TracedCommit(NamedTuple):
    lines: CommitLines
    contributions: list[Contribution]  # the best first

    def evidence(self, one: Contribution) -> list[Evidence]:
        found: dict[bool, Evidence] = {}
        for clue in one.clues:
            found.setdefault(clue.evidence.kind == EvidenceKind.PULL_REQUEST, clue.evidence)
        listed = list(found.values())
        if added := sum(credit.added for credit in one.credits):
            text = f"wrote {added:,} of its {count(self.lines.added, 'line')}"
            listed.append(Evidence(EvidenceKind.LINES, text, added, self.lines.added))
        elif one.lines:
            text = f"removed {one.lines:,} of the {count(self.lines.removed, 'line')} it removes"
            listed.append(Evidence(EvidenceKind.LINES, text, one.lines, self.lines.removed))
        return listed


def of(workspace: Workspace, commit: Commit) -> TracedCommit:
    lines = commit_lines.of(workspace, commit, workspace.changed_files(commit))
    clues, credits = defaultdict(list), defaultdict(list)
    for clue in commit_clues.of(workspace, commit):
        clues[clue.call.root_id].append(clue)
    for credit in lines.credits:
        credits[credit.edit.call.root_id].append(credit)
    every = [Contribution(id_, clues[id_], credits[id_]) for id_ in sorted({*clues, *credits})]
    makers = [one for one in every if any(clue.is_maker for clue in one.clues)]
    # A squash keeps the subject and the date of its first commit, which may be its least.
    is_squash = sum(bool(one.clues and one.credits) for one in every) > 1

    def is_certain(one: Contribution) -> bool:
        if one in makers or (one.clues and one.credits) or _has_enough(one, lines):
            return True
        return not makers and any(clue.is_sure for clue in one.clues)

    def rank(one: Contribution) -> tuple[object, ...]:
        has_hash = any(clue.evidence == commit_clues.MADE_IT for clue in one.clues)
        latest = max((clue.call.timestamp for clue in one.clues), default="")
        return has_hash, one in makers and not is_squash, is_certain(one), one.lines, latest

    # Together, several small parts may be enough.
    if not (any(map(is_certain, every)) or _has_enough(Contribution("", [], lines.credits), lines)):
        return TracedCommit(lines, [])
    # Many edits remove the same few lines, so that alone shows little.
    kept = [one for one in every if is_certain(one) or any(credit.added for credit in one.credits)]
    return TracedCommit(lines, sorted(kept, key=rank, reverse=True))


def _has_enough(one: Contribution, lines: CommitLines) -> bool:
    share = one.lines / max(lines.added + lines.removed, 1)
    return share >= MIN_SHARE or one.distinctive_lines >= MIN_DISTINCTIVE_LINES
