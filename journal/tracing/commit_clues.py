"""The sessions that a commit's hash and message point to. Its trailers are not read."""

import re
from collections.abc import Iterator
from datetime import timedelta

from journal import clock
from journal.outcomes import git_commands, headlines
from journal.projects.repository import Commit
from journal.store import call_history
from journal.store.call_history import RecordedCommit
from journal.tracing.evidence import Clue, Evidence, EvidenceKind
from journal.tracing.period import CLOCK_SLACK, MAX_AGE
from journal.tracing.workspace import Workspace

MADE_IT = Evidence(EvidenceKind.MADE_IT, "made it")
_SAME_SUBJECT = Evidence(EvidenceKind.SAME_SUBJECT, "same subject")
_SQUASHED = Evidence(EvidenceKind.SAME_SUBJECT, "made a commit that it squashes")
_MERGED = Evidence(EvidenceKind.SAME_SUBJECT, "made a commit that it merges")
_SUGGESTED = Evidence(EvidenceKind.SAME_SUBJECT, "suggested its subject")
# A shorter subject, such as "Fix typo", is used again and again.
_MIN_WORDS, _MIN_CHARS = 4, 30
# Git rounds its dates down to seconds.
_ROUNDING = timedelta(seconds=2)
# A command may wait this long for permission, or for its tests, before it commits.
_COMMAND_WAIT = timedelta(minutes=30)
# Within this time, a subject that is used again is for the same work.
_SAME_WORK = timedelta(hours=12)
# A forge puts the number after the title of a squash, and first in that of a merge.
_PULL_REQUEST = re.compile(r" \(#(\d{1,9})\)$|^Merge pull request #(\d{1,9}) ")
_MAX_BODY_LINES = 2000


def of(workspace: Workspace, commit: Commit) -> list[Clue]:
    """A session's best clue comes before its others."""
    clues = list(_from_recorded(workspace, commit))
    if not any(clue.is_maker for clue in clues):
        clues = [*_from_unrecorded(workspace, commit), *clues]
    clues += _from_pull_request(workspace, commit)
    return sorted(clues, key=lambda clue: (clue.evidence != MADE_IT, not clue.is_maker))


def _from_recorded(workspace: Workspace, commit: Commit) -> Iterator[Clue]:
    is_ours = workspace.checkouts.has_project
    own = {commit.subject, _PULL_REQUEST.sub("", commit.subject)}
    listed = {line.strip().removeprefix("* ") for line in commit.body.split("\n")[:_MAX_BODY_LINES]}
    recorded = call_history.commits_like(workspace.db, commit.sha, own | listed)
    start = clock.shifted(commit.authored_at, -MAX_AGE)
    end = clock.shifted(max(commit.authored_at, commit.committed_at), CLOCK_SLACK)
    for one in reversed(recorded):
        has_hash = bool(one.sha and commit.sha.startswith(one.sha))
        if not ((has_hash and one.subject in own) or is_ours(one.call.project_path)):
            continue
        if has_hash:
            yield Clue(MADE_IT, one.call, is_sure=True, is_maker=True)
        elif one.subject in own and _was_running(one, commit.authored_at):
            is_unchanged = one.sha is None and commit.authored_at == commit.committed_at
            evidence = MADE_IT if is_unchanged else _SAME_SUBJECT
            yield Clue(evidence, one.call, is_sure=True, is_maker=True)
        elif start <= one.call.timestamp <= end:
            # Days later, only a squash has a reason to repeat a subject.
            is_recent = clock.shifted(one.finished_at, _SAME_WORK) >= commit.authored_at
            is_sure = (is_recent or one.subject != commit.subject) and _is_distinctive(one.subject)
            is_sure = is_sure and not _has_landed(workspace, one, commit)
            listed_as = _MERGED if commit.parents[1:] else _SQUASHED
            yield Clue(_SAME_SUBJECT if one.subject in own else listed_as, one.call, is_sure)


def _from_unrecorded(workspace: Workspace, commit: Commit) -> Iterator[Clue]:
    """Git's report may be missing from a transcript, or a person may commit with offered words."""
    db, is_ours = workspace.db, workspace.checkouts.has_project
    if not re.search(r"\w", commit.subject):
        return
    end = clock.shifted(commit.authored_at, _ROUNDING)
    calls = call_history.commands_naming(
        db, [commit.subject], clock.shifted(end, -_COMMAND_WAIT), end
    )
    views = call_history.views(db, (call.id for call in calls))
    for call in reversed(calls):
        command = views[call.id].command
        if is_ours(call.project_path) and commit.subject in command:
            is_commit = commit.subject in (s.subject for s in git_commands.steps(command, ""))
            is_just_before = clock.shifted(call.timestamp, CLOCK_SLACK) >= commit.authored_at
            is_maker = is_commit and (is_just_before or _is_distinctive(commit.subject))
            yield Clue(_SAME_SUBJECT, call, is_maker, is_maker)
    if _is_distinctive(commit.subject):
        start = clock.shifted(end, -_SAME_WORK)
        for reply, text in call_history.replies_naming(db, commit.subject, start, end):
            if is_ours(reply.project_path) and commit.subject in text:
                yield Clue(_SUGGESTED, reply, is_sure=True)


def _from_pull_request(workspace: Workspace, commit: Commit) -> Iterator[Clue]:
    if named := _PULL_REQUEST.search(commit.subject):
        number, origin = int(named[1] or named[2]), workspace.checkouts.origin
        evidence = Evidence(EvidenceKind.PULL_REQUEST, f"opened its pull request, #{number}")
        for call, repository in call_history.opened_pull_request(workspace.db, number):
            is_ours = workspace.checkouts.has_project(call.project_path)
            if is_ours and call.timestamp <= commit.committed_at:
                yield Clue(evidence, call, origin.endswith(f"/{repository}".lower()))


def _was_running(recorded: RecordedCommit, moment: str) -> bool:
    start = clock.shifted(recorded.call.timestamp, -_ROUNDING)
    return start <= moment <= clock.shifted(recorded.finished_at, _ROUNDING)


def _is_distinctive(subject: str) -> bool:
    is_long = len(subject.split()) >= _MIN_WORDS or len(subject.encode()) >= _MIN_CHARS
    return is_long and not headlines.is_chore(subject)


def _has_landed(workspace: Workspace, recorded: RecordedCommit, commit: Commit) -> bool:
    """Is the session's commit an earlier one of this history, whose subject is being used again?"""
    since = clock.shifted(recorded.call.timestamp, -CLOCK_SLACK)
    return any(
        earlier.sha != commit.sha and recorded.subject in f"{earlier.subject}\n{earlier.body}"
        for earlier in workspace.repository.commits_since(since, commit.sha)
    )
