"""A stand-up: the work of some days by project, and by pull request or branch across sessions."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from journal import secrets
from journal.model.kinds import SessionKind
from journal.outcomes import headlines
from journal.query import brief_parts, outline, sessions
from journal.query.brief_parts import TYPED_TITLES, Part
from journal.query.dates import Span
from journal.query.filters import Filters
from journal.query.session_details import PullRequest
from journal.query.sessions import Session
from journal.store.work_done import LinkedPullRequest, MadeCommit, Work

if TYPE_CHECKING:
    from journal.tracing.landings import Landings

_CHANGE = re.compile(r"(?:Add|Fix|Implement|Move|Migrate|Refactor|Remove|Restructure|Support) ")
_MINOR_MS = 90_000
_MIN_SUBJECT_WORDS = 3


class Status(StrEnum):
    DONE = "done"
    IN_PROGRESS = "in_progress"


class Thread(NamedTuple):
    """One piece of work. Its text has secrets masked."""

    status: Status
    headline: str
    pull_request: PullRequest | None
    is_follow_up: bool  # its pull request was opened before these days
    branch: str | None
    commits: list[str]  # their subjects, the main one first
    files: list[str]
    next: list[str]
    session_ids: list[str]
    is_minor: bool  # a minute's chat that changed nothing, and that nobody gave a title
    is_never_committed: bool  # git says that no commit has any of it


class ProjectBrief(NamedTuple):
    project: str
    path: str
    threads: list[Thread]  # in the order in which they were begun


def projects(
    db: sqlite3.Connection, span: Span, filters: Filters, landings: "Landings"
) -> list[ProjectBrief]:
    """Return the projects that were worked on, the one with the most threads first."""
    by_project: dict[tuple[str, str], list[Part]] = defaultdict(list)
    for session in sessions.recent(db, filters._replace(days=span, include_trivial=True), None):
        parts = brief_parts.of(db, session, span, landings) if session.parent_id is None else []
        is_shown = filters.shows(session.is_trivial, session.is_starred)
        # A session that changed something, or left a plan, is not too short for a stand-up.
        has_work = parts and (any(parts[0].work) or parts[0].in_git.other_commits)
        if parts and (is_shown or has_work or parts[-1].is_lasting):
            by_project[session.project, session.project_path] += parts
    found = [
        ProjectBrief(name, path, _threads(db, path, parts, span))
        for (name, path), parts in by_project.items()
    ]
    return sorted(found, key=lambda one: (-len(one.threads), one.project))


def _threads(db: sqlite3.Connection, path: str, parts: list[Part], span: Span) -> list[Thread]:
    known = _pull_requests_by_branch(db, path, span)
    groups: dict[object, list[Part]] = defaultdict(list)
    latest = max(part.ended_at for part in parts)
    for part in sorted(parts, key=lambda part: min(part.times)):
        # Once the project has had another session, a recap's next step has probably been taken.
        if part.suggested and not part.next and part.ended_at == latest:
            part = part._replace(next=(part.suggested,), is_open=not part.work.pull_requests)
        # Work on the main branch has only a pull request, or its session, to tie it together.
        url = part.pull_request and part.pull_request.url
        groups[part.branch or (url or part.session.id,)].append(part)
    return [
        thread
        for group in groups.values()
        for thread in _split_by_pull_request(
            group, group[0].pull_request or known.get(group[0].branch or ""), path
        )
    ]


def _split_by_pull_request(
    parts: list[Part], known: LinkedPullRequest | None, path: str
) -> Iterator[Thread]:
    """A branch has one pull request as a rule, but each that was opened gets its line."""
    work = Work([], [], [])
    for part in parts:
        work.commits.extend(part.work.commits)
        work.pull_requests.extend(part.work.pull_requests)
        work.edits.extend(part.work.edits)
    last = max(parts, key=lambda part: (part.ended_at, max(part.times)))
    # Two sessions' edits may be in one commit, and one of the two may have made it.
    own = {one.subject for one in work.commits}
    others = {one.sha: one for part in parts for one in part.in_git.other_commits}.values()
    work.commits.extend(
        MadeCommit(0, None, one.sha, one.subject, parts[0].branch)
        for one in others
        if one.subject not in own
    )
    commits = [secrets.mask(one.subject) for one in headlines.ranked_commits(work.commits)]
    editing = [part for part in parts if part.work.edits]
    opened = list({one.url: one for one in work.pull_requests}.values())
    linked = outline.masked_pull_requests(opened or ([known] if known else []))
    # A title that names a change covers several commits better than one of them does.
    is_titled = (
        commits[1:] and parts[0].topic == parts[0].session.title and _CHANGE.match(parts[0].topic)
    )
    # People write subjects such as "wip", which say less than a title does.
    is_terse = not own and commits and len(commits[0].split()) < _MIN_SUBJECT_WORDS
    thread = Thread(
        status=Status.IN_PROGRESS if last.is_open else Status.DONE,
        headline=parts[0].topic if is_titled or is_terse or not commits else commits[0],
        pull_request=None,
        is_follow_up=False,
        branch=parts[0].branch and secrets.mask(parts[0].branch),
        commits=commits,
        files=[file.path for file in headlines.changed_files(work.edits, path)],
        next=list(last.next),
        session_ids=list(dict.fromkeys(part.session.id for part in parts)),
        is_minor=not (any(work) or last.is_open) and _is_short_chat(last.session),
        is_never_committed=bool(editing and not commits)
        and all(part.in_git.is_never_committed for part in editing),
    )
    for earlier in linked[:-1]:
        yield thread._replace(
            status=Status.DONE, headline=earlier.title or "", pull_request=earlier, next=[]
        )
    if linked:
        # Where it was opened earlier, a lone commit says more than its title does.
        headline = ((opened or commits[1:]) and linked[-1].title) or thread.headline
        is_follow_up = not opened and bool(linked[-1].title)
        thread = thread._replace(
            headline=headline, pull_request=linked[-1], is_follow_up=is_follow_up
        )
    yield thread


def _is_short_chat(session: Session) -> bool:
    is_brief = session.active_ms < _MINOR_MS and session.kind == SessionKind.MAIN
    return is_brief and session.title_source in TYPED_TITLES and not session.is_starred


def _pull_requests_by_branch(
    db: sqlite3.Connection, project_path: str, span: Span
) -> dict[str, LinkedPullRequest]:
    """Return the latest that was known for each branch by the span's end."""
    rows = db.execute(
        """SELECT position, timestamp, url, repository, it.number, it.title, branch
        FROM pull_requests AS it CROSS JOIN sessions ON sessions.id = session_id
        WHERE project_id = (SELECT id FROM projects WHERE path = ?) AND branch IS NOT NULL
            AND coalesce(timestamp, started_at) < ?
        ORDER BY it.title IS NOT NULL, timestamp""",
        [project_path, span.end],
    )
    return {one.branch or "": one for one in map(LinkedPullRequest._make, rows)}
