"""The commits and pull requests that a shell command made, going by it and by what it printed."""

import re
from typing import NamedTuple

from msgspec import Struct

from journal import paths
from journal.agents.common import bounded
from journal.derive.row_builder import RowBuilder
from journal.model import rows
from journal.model.events import Record, ToolResult
from journal.outcomes.git_commands import Action, GitStep

_COMMIT_REPORT = r"(?m)^\[([^\]\n]{1,200}?)(?: \([^)\n]+\))? ([0-9a-f]{7,40})\] (.*\S)"
_PULL_REQUEST_URL = r"(?m)^https://[\w.-]+/([\w.-]+/[\w.-]+)/pull/([0-9]{1,9})$"
# A pipe hides git's exit status, so its words have to tell that it made no commit.
_NO_COMMIT = (
    r"(?m)^(?:nothing (?:added )?to commit|no changes added|fatal: |Aborting commit|husky - "
    r"|Changes to be committed)|\.{3}Failed$"
)
# What is left of git's report where `tail` has cut it, or a wrapper has shortened it.
_REST_OF_REPORT = r"(?m)^ (?:[0-9]+ files? changed|(?:create|delete) mode )|^ok(?: [0-9a-f]+)?$"
_REMEMBERED = 50
_RUNNING_OUTPUT_CHARS = 4000
# In a rebase, an amended commit is told by its subject, which may have been reworded this much.
_MIN_SIMILARITY = 0.6


class RecentCommit(Struct):
    position: int
    subject: str
    branch: str | None


class Running(Struct):
    """A command whose output so far does not say how it ended."""

    position: int
    steps: list[GitStep]
    output: str


class GitState(Struct):
    commits: list[RecentCommit] = []  # those that an amend may replace, the latest last
    worktrees: list[str] = []  # that the session added
    running: dict[str, Running] = {}  # by the id of the call that started it


class _Made(NamedTuple):
    step: int  # its index in the command
    branch: str | None
    sha: str | None
    subject: str  # empty for a quiet amend that keeps the message


class GitRecorder:
    def __init__(self, builder: RowBuilder, state: GitState) -> None:
        self._batch = builder.batch
        self._facts = builder.facts
        self._state = state

    def add(
        self, record: Record, position: int, steps: list[GitStep], result: ToolResult, output: str
    ) -> None:
        """Record what the call at `position` did. `output` is the whole of its result's."""
        running, started_by = self._state.running, result.continues or result.tool_use_id
        if earlier := running.pop(started_by, None):
            position, steps, output = earlier.position, earlier.steps, f"{earlier.output}\n{output}"
        if result.is_background:
            so_far = Running(position, steps, output[-_RUNNING_OUTPUT_CHARS:])
            bounded.put(running, started_by, so_far, _REMEMBERED)
            return
        for step in steps:
            if step.action == Action.ADD_WORKTREE:
                self._state.worktrees = [*self._state.worktrees[-_REMEMBERED:], step.directory]
        committing = [step for step in steps if step.action in (Action.COMMIT, Action.AMEND)]
        for made in _made_commits(committing, output, result.is_error) if committing else ():
            if not self._is_scratch(committing[made.step].directory):
                self._add_commit(record, position, committing[made.step], made, output)
        opening = [step for step in steps if step.action == Action.OPEN_PULL_REQUEST]
        if opening and not result.is_error:
            self._add_pull_requests(record, position, opening, output)

    def _add_commit(
        self, record: Record, position: int, step: GitStep, made: _Made, output: str
    ) -> None:
        state, batch = self._state, self._batch
        branch = made.branch or step.branch or record.branch
        subject = made.subject
        if step.action == Action.AMEND and (old := _amended(state.commits, subject, branch)):
            state.commits.remove(old)
            batch.drop_commit(old.position, old.subject)
            subject = subject or old.subject
            branch = old.branch if _is_detached(branch) else branch
        if subject:
            sha = made.sha or _listed_hash(subject, output)
            branch = None if _is_detached(branch) else branch
            batch.commits.append(rows.CommitRow(position, record.timestamp, sha, subject, branch))
            state.commits = [*state.commits[-_REMEMBERED:], RecentCommit(position, subject, branch)]

    def _add_pull_requests(
        self, record: Record, position: int, steps: list[GitStep], output: str
    ) -> None:
        # Where the branch has one already, gh prints its address, and the title was not used.
        is_new = "already exists" not in output
        for index, url in enumerate(re.finditer(_PULL_REQUEST_URL, output)):
            step = steps[index] if is_new and index < len(steps) else None
            row = rows.PullRequestRow(
                position=position,
                timestamp=record.timestamp,
                url=url[0],
                repository=url[1],
                number=int(url[2]),
                title=(step.subject or None) if step else None,
                branch=(step.branch if step else None) or record.branch,
            )
            self._batch.pull_requests.append(row)

    def _is_scratch(self, directory: str) -> bool:
        """Is this a temporary folder, and neither where the session began nor a worktree?"""
        if not paths.is_temporary(directory):
            return False
        start = paths.normal(next(iter(self._facts.cwds), "/"))
        is_above_start = not paths.is_general(directory) and paths.below(start, directory)
        own = [*self._facts.worktrees, *self._state.worktrees]
        own += [start] if paths.is_temporary(start) else []
        return not is_above_start and all(paths.below(directory, one) is None for one in own)


def _made_commits(steps: list[GitStep], output: str, is_error: bool) -> list[_Made]:
    """Pair the commits that git reported with their steps, and add those that it was quiet on."""
    made: list[_Made] = []
    waiting = [index for index, step in enumerate(steps) if not step.is_quiet]
    for branch, sha, subject in re.findall(_COMMIT_REPORT, output):
        # One step may make many commits, as a loop or a cherry-pick does.
        index = made[-1].step if made else 0
        if fitting := [at for at in waiting if steps[at].subject in ("", subject)] or waiting:
            index = fitting[0]
            waiting = [at for at in waiting if at > index]
        made.append(_Made(index, branch, sha, subject))
    has_failed = is_error or bool(re.search(_NO_COMMIT, output))
    reported = {one.step for one in made}
    for index, step in enumerate(steps):
        # Where git reported some commits, a step that is not quiet would be among them.
        if index in reported or (reported and not step.is_quiet):
            continue
        has_sign = step.is_quiet or re.search(_REST_OF_REPORT, output)
        if (has_sign and not has_failed) or _listed_hash(step.subject, output):
            made.append(_Made(index, None, None, step.subject))
    return sorted(made, key=lambda one: one.step)


def _listed_hash(subject: str, output: str) -> str | None:
    """Find a commit's hash in what `git log --oneline` printed after it."""
    if not subject or subject not in output:
        return None
    listed = re.search(rf"(?m)^([0-9a-f]{{7,40}}) (?:\(.*?\) )?{re.escape(subject)}\r?$", output)
    return listed[1] if listed else None


def _amended(recent: list[RecentCommit], subject: str, branch: str | None) -> RecentCommit | None:
    """Return the commit that an amend replaces, if the session made it."""
    latest_first = recent[::-1]
    if not _is_detached(branch):
        return next((one for one in latest_first if one.branch == branch), None) or next(
            (one for one in latest_first if one.subject == subject), None
        )
    if not subject:
        return next(iter(latest_first), None)
    from difflib import SequenceMatcher

    def similarity(one: RecentCommit) -> float:
        return SequenceMatcher(None, one.subject[:200], subject[:200]).ratio()

    closest = max(latest_first, key=similarity, default=None)
    return closest if closest and similarity(closest) >= _MIN_SIMILARITY else None


def _is_detached(branch: str | None) -> bool:
    return branch in ("HEAD", "detached HEAD")
