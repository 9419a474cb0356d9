"""A stand-up: the work of some days by project, and by pull request or branch across sessions."""

import re
import sqlite3
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from journal import secrets
from journal.model.kinds import Detail, SessionKind, TitleSource
from journal.outcomes import headlines, questions, replies, requests
from journal.query import branches, endings, outline, sessions, stops, unfinished
from journal.query.branches import CheckedOut
from journal.query.dates import Span
from journal.query.dialogue import Dialogue, Said
from journal.query.filters import Filters
from journal.query.session_details import PullRequest
from journal.query.sessions import Session
from journal.query.stops import StopKind
from journal.query.unfinished import ReasonKind
from journal.store import row_ids, work_done
from journal.store.work_done import Item, LinkedPullRequest, MadeCommit, Work

_TYPED_TITLES = (TitleSource.PROMPT, TitleSource.COMMAND, TitleSource.TASK, TitleSource.DATE)
_REQUEST_CHARS = 300
_CHANGE = re.compile(r"(?:Add|Fix|Implement|Move|Migrate|Refactor|Remove|Restructure|Support) ")
_MINOR_MS = 90_000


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


class ProjectBrief(NamedTuple):
    project: str
    path: str
    threads: list[Thread]  # in the order in which they were begun


class _Part(NamedTuple):
    """What one session did for one thread."""

    session: Session
    topic: str  # what the session was about, for where the work has no words of its own
    branch: str | None
    work: Work
    ended_at: str  # the session's last words in the span
    is_open: bool = False
    is_lasting: bool = False  # it left a plan or to-dos
    next: tuple[str, ...] = ()
    suggested: str = ""  # the next step that its closing recap names

    @property
    def times(self) -> list[str]:
        items: list[Item] = [*self.work.commits, *self.work.pull_requests, *self.work.edits]
        return [item.timestamp or "" for item in items] or [self.session.started_at]


def projects(db: sqlite3.Connection, span: Span, filters: Filters) -> list[ProjectBrief]:
    """Return the projects that were worked on, the one with the most threads first."""
    by_project: dict[tuple[str, str], list[_Part]] = defaultdict(list)
    for session in sessions.recent(db, filters._replace(days=span, include_trivial=True), None):
        parts = _parts(db, session, span) if session.parent_id is None else []
        is_shown = filters.shows(session.is_trivial, session.is_starred)
        # A session that changed something, or left a plan, is not too short for a stand-up.
        if parts and (is_shown or any(parts[0].work) or parts[-1].is_lasting):
            by_project[session.project, session.project_path] += parts
    found = [
        ProjectBrief(name, path, _threads(db, path, parts, span))
        for (name, path), parts in by_project.items()
    ]
    return sorted(found, key=lambda one: (-len(one.threads), one.project))


def _parts(db: sqlite3.Connection, session: Session, span: Span) -> list[_Part]:
    """Split what a session did in the span by branch. What it left open goes with the last part."""
    dialogue = Dialogue(db, sessions.number(db, session.id))
    is_in_span = span.test(default=session.started_at)
    said = [one for one in dialogue.own() if is_in_span(one.timestamp)]
    work = work_done.load(db, session.id).where(lambda item: is_in_span(item.timestamp))
    by_branch = _by_branch(work, branches.of(db, session.id, session.git_branch))
    request = next(filter(dialogue.says_something, said), None)
    if not (by_branch or request):
        return []
    topic = _title_as_words(session.title)
    if request and session.title_source in _TYPED_TITLES:
        topic = requests.as_task(dialogue.request_line(request, _REQUEST_CHARS))
    ended_at = (said[-1].timestamp if said else None) or session.started_at
    parts: list[_Part] = []
    for branch, own in (by_branch or {None: Work([], [], [])}).items():
        if parts or (own.edits and not is_in_span(None)):
            # The title is about what the session did first.
            files = headlines.changed_files(own.edits, session.project_path)
            topic = f"Update {headlines.file_names(files)}" if files else topic
        parts.append(_Part(session, topic, branch, own, ended_at))
    return [*parts[:-1], _with_loose_ends(db, parts[-1], dialogue, said, span)]


def _by_branch(work: Work, checked_out: CheckedOut) -> dict[str | None, Work]:
    """The branch that was worked on last comes last. None stands for the main ones."""
    # A pull request that is only linked to is no work in itself.
    opened = [one for one in work.pull_requests if one.title]
    landings: list[MadeCommit | LinkedPullRequest] = [*work.commits, *opened]
    landings.sort(key=lambda item: item.position)
    positions = [item.position for item in landings]
    last_branch = checked_out.at(row_ids.MAX_POSITION)

    def branch_of(item: Item) -> str | None:
        # Edits often begin on main. They belong with the commit that follows them, or else with
        # the branch that the session moved on to.
        if isinstance(item, LinkedPullRequest):
            return headlines.own_branch(item.branch)
        if isinstance(item, MadeCommit):
            # A commit on main may have been moved to the branch that was made next.
            later = landings[bisect_left(positions, item.position) :]
            moved_to = next((it for it in later if headlines.own_branch(it.branch)), item)
            is_its_title = (
                isinstance(moved_to, LinkedPullRequest) and moved_to.title == item.subject
            )
            is_moved = is_its_title or headlines.fits_branch(item.subject, moved_to.branch)
            return headlines.own_branch(item.branch) or (moved_to.branch if is_moved else None)
        if (following := bisect_left(positions, item.position)) < len(landings):
            return branch_of(landings[following])
        own = headlines.own_branch(checked_out.at(item.position))
        return own or headlines.own_branch(last_branch)

    grouped: dict[str | None, set[Item]] = {}
    for item in sorted([*landings, *work.edits], key=lambda item: item.position):
        name = branch_of(item)
        grouped[name] = grouped.pop(name, set())
        grouped[name].add(item)
    return {name: work.where(own.__contains__) for name, own in grouped.items()}


def _title_as_words(title: str) -> str:
    """People often name a session as they would a branch: `fix-pid-collision`."""
    is_slug = "-" in title and title.replace("-", "").isalpha() and title.islower()
    return title.replace("-", " ").capitalize() if is_slug else title


def _with_loose_ends(
    db: sqlite3.Connection, part: _Part, dialogue: Dialogue, said: list[Said], span: Span
) -> _Part:
    reasons = unfinished.reasons(db, part.session, span.end)
    steps = []
    for reason in reasons:
        if reason.kind == ReasonKind.TODOS:
            steps += reason.items
        elif reason.kind == ReasonKind.PLAN:
            steps.append(": ".join(["Carry out the plan", *reason.items]))
        elif reason.kind == ReasonKind.QUESTION:
            steps += map(questions.as_step, reason.items)
    has_failed = replies.reports_failure(endings.outcome(dialogue, said, Work([], [], [])))
    part = part._replace(
        # A mere chat that was interrupted is not work in progress.
        is_open=bool(
            steps or (reasons and any(part.work)) or (has_failed and not part.work.commits)
        ),
        is_lasting=unfinished.are_lasting(reasons),
        next=tuple(steps),
    )
    stop = stops.of(db, dialogue)
    if stop.kind == StopKind.COMMITTING and stop.about and (stop.timestamp or "") < span.end:
        part = part._replace(topic=stop.about)
    if said and said[-1].detail == Detail.AWAY:
        part = part._replace(suggested=replies.next_step(secrets.mask(said[-1].text)))
    return part


def _threads(db: sqlite3.Connection, path: str, parts: list[_Part], span: Span) -> list[Thread]:
    known = _pull_requests_by_branch(db, path, span)
    groups: dict[object, list[_Part]] = defaultdict(list)
    latest = max(part.ended_at for part in parts)
    for part in sorted(parts, key=lambda part: min(part.times)):
        # Once the project has had another session, a recap's next step has probably been taken.
        if part.suggested and not part.next and part.ended_at == latest:
            part = part._replace(next=(part.suggested,), is_open=not part.work.pull_requests)
        # Work on the main branch has nothing to tie it together but its session.
        groups[part.branch or (part.session.id,)].append(part)
    return [
        thread
        for group in groups.values()
        for thread in _split_by_pull_request(group, known.get(group[0].branch or ""), path)
    ]


def _split_by_pull_request(
    parts: list[_Part], known: LinkedPullRequest | None, path: str
) -> Iterator[Thread]:
    """A branch has one pull request as a rule, but each that was opened gets its line."""
    work = Work([], [], [])
    for part in parts:
        work.commits.extend(part.work.commits)
        work.pull_requests.extend(part.work.pull_requests)
        work.edits.extend(part.work.edits)
    last = max(parts, key=lambda part: (part.ended_at, max(part.times)))
    commits = [secrets.mask(one.subject) for one in headlines.ranked_commits(work.commits)]
    opened = list({one.url: one for one in work.pull_requests}.values())
    linked = outline.masked_pull_requests(Work([], opened or list(filter(None, [known])), []))
    # A title that names a change covers several commits better than one of them does.
    is_titled = (
        commits[1:] and parts[0].topic == parts[0].session.title and _CHANGE.match(parts[0].topic)
    )
    thread = Thread(
        status=Status.IN_PROGRESS if last.is_open else Status.DONE,
        headline=parts[0].topic if is_titled or not commits else commits[0],
        pull_request=None,
        is_follow_up=False,
        branch=parts[0].branch and secrets.mask(parts[0].branch),
        commits=commits,
        files=[file.path for file in headlines.changed_files(work.edits, path)],
        next=list(last.next),
        session_ids=list(dict.fromkeys(part.session.id for part in parts)),
        is_minor=not (any(work) or last.is_open) and _is_passing(last.session),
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


def _is_passing(session: Session) -> bool:
    is_brief = session.active_ms < _MINOR_MS and session.kind == SessionKind.MAIN
    return is_brief and session.title_source in _TYPED_TITLES and not session.is_starred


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
