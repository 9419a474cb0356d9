"""Splitting what one session did in some days by branch, for a stand-up."""

import sqlite3
from bisect import bisect_left
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from journal import secrets
from journal.model.kinds import Detail, TitleSource
from journal.outcomes import headlines, questions, replies, requests
from journal.query import branches, endings, sessions, stops, unfinished, work_in_git
from journal.query.branches import CheckedOut
from journal.query.dates import Span
from journal.query.dialogue import Dialogue, Said
from journal.query.sessions import Session
from journal.query.stops import StopKind
from journal.query.unfinished import ReasonKind
from journal.query.work_in_git import InGit
from journal.store import row_ids, work_done
from journal.store.work_done import Item, LinkedPullRequest, MadeCommit, Work

if TYPE_CHECKING:
    from journal.tracing.landings import Landings

TYPED_TITLES = (TitleSource.PROMPT, TitleSource.COMMAND, TitleSource.TASK, TitleSource.DATE)
_REQUEST_CHARS = 300


class Part(NamedTuple):
    """What one session did for one thread."""

    session: Session
    topic: str  # what the session was about, for where the work has no words of its own
    branch: str | None
    work: Work
    ended_at: str  # the session's last words in the span
    pull_request: LinkedPullRequest | None  # that the session names, where no branch leads to one
    in_git: InGit
    is_open: bool = False
    is_lasting: bool = False  # it left a plan or to-dos
    next: tuple[str, ...] = ()
    suggested: str = ""  # the next step that its closing recap names

    @property
    def times(self) -> list[str]:
        items: list[Item] = [*self.work.commits, *self.work.pull_requests, *self.work.edits]
        return [item.timestamp or "" for item in items] or [self.session.started_at]


def of(db: sqlite3.Connection, session: Session, span: Span, landings: "Landings") -> list[Part]:
    """Split what a session did in the span by branch. What it left open goes with the last part."""
    dialogue = Dialogue(db, sessions.number(db, session.id))
    is_in_span = span.test(default=session.started_at)
    said = [one for one in dialogue.own() if is_in_span(one.timestamp)]
    all_work = work_done.load(db, session.id)
    work = all_work.where(lambda item: is_in_span(item.timestamp))
    by_branch = _by_branch(work, branches.of(db, session.id, session.git_branch))
    request = next(filter(dialogue.says_something, said), None)
    if not (by_branch or request):
        return []
    topic = _title_as_words(session.title)
    if request and session.title_source in TYPED_TITLES:
        topic = requests.as_task(dialogue.request_line(request, _REQUEST_CHARS))
    ended_at = (said[-1].timestamp if said else None) or session.started_at
    parts: list[Part] = []
    for branch, own in (by_branch or {None: Work([], [], [])}).items():
        # A title is about what the session did first, and one such as "ship it" about nothing.
        if parts or not is_in_span(None) or (not request and session.title_source in TYPED_TITLES):
            files = headlines.changed_files(own.edits, session.project_path)
            topic = f"Update {headlines.file_names(files)}" if files else topic
        links = [
            one
            for one in work.pull_requests
            if branch is None and not (headlines.own_branch(one.branch) and by_branch)
        ]
        times = {edit.timestamp for edit in own.edits}
        is_own = times.__contains__ if len(by_branch) > 1 else is_in_span
        in_git = work_in_git.of(landings, session, all_work, is_own)
        link = links[-1] if links else None
        parts.append(Part(session, topic, branch, own, ended_at, link, in_git))
    return [*parts[:-1], _with_loose_ends(db, parts[-1], dialogue, said, span)]


def _by_branch(work: Work, checked_out: CheckedOut) -> dict[str | None, Work]:
    """The branch that was worked on last comes last. None stands for the main ones."""
    # A pull request that is only linked to is no work in itself.
    opened = [one for one in work.pull_requests if one.title]
    milestones: list[MadeCommit | LinkedPullRequest] = [*work.commits, *opened]
    milestones.sort(key=lambda item: item.position)
    positions = [item.position for item in milestones]
    last_branch = checked_out.at(row_ids.MAX_POSITION)

    @cache
    def branch_of(item: Item) -> str | None:
        # Edits often begin on main. They belong with the commit that follows them, or else with
        # the branch that the session moved on to.
        if isinstance(item, LinkedPullRequest):
            return headlines.own_branch(item.branch)
        if isinstance(item, MadeCommit):
            # A commit on main may have been moved to the branch that was made next.
            later = milestones[bisect_left(positions, item.position) :]
            moved_to = next((it for it in later if headlines.own_branch(it.branch)), item)
            is_its_title = (
                isinstance(moved_to, LinkedPullRequest) and moved_to.title == item.subject
            )
            is_moved = is_its_title or headlines.fits_branch(item.subject, moved_to.branch)
            return headlines.own_branch(item.branch) or (moved_to.branch if is_moved else None)
        if (following := bisect_left(positions, item.position)) < len(milestones):
            return branch_of(milestones[following])
        own = headlines.own_branch(checked_out.at(item.position))
        return own or headlines.own_branch(last_branch)

    grouped: dict[str | None, set[Item]] = {}
    for item in sorted([*milestones, *work.edits], key=lambda item: item.position):
        name = branch_of(item)
        grouped[name] = grouped.pop(name, set())
        grouped[name].add(item)
    return {name: work.where(own.__contains__) for name, own in grouped.items()}


def _title_as_words(title: str) -> str:
    """People often name a session as they would a branch: `fix-pid-collision`."""
    is_slug = "-" in title and title.replace("-", "").isalpha() and title.islower()
    return title.replace("-", " ").capitalize() if is_slug else title


def _with_loose_ends(
    db: sqlite3.Connection, part: Part, dialogue: Dialogue, said: list[Said], span: Span
) -> Part:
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
        is_open=bool(reasons or (has_failed and not part.work.commits)),
        is_lasting=unfinished.are_lasting(reasons),
        next=tuple(steps),
    )
    stop = stops.of(db, dialogue)
    if stop.kind == StopKind.COMMITTING and stop.about and (stop.timestamp or "") < span.end:
        part = part._replace(topic=stop.about)
    if said and said[-1].detail == Detail.AWAY:
        part = part._replace(suggested=replies.next_step(secrets.mask(said[-1].text)))
    return part
