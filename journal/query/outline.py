"""One account of a session: what was asked, what came of it, and what is left."""

import sqlite3
from bisect import bisect_left
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from journal import secrets
from journal.model.calls import TodoStatus
from journal.model.kinds import Detail, MessageKind
from journal.outcomes import headlines
from journal.outcomes.headlines import ChangedFile
from journal.query import endings, session_links, sessions, todos, work_in_git
from journal.query.dialogue import Dialogue, Said
from journal.query.session_details import Commit, PullRequest
from journal.query.session_links import Link
from journal.query.sessions import Session
from journal.store import work_done
from journal.store.work_done import LinkedPullRequest, MadeCommit, Work

if TYPE_CHECKING:
    from journal.tracing.landings import Landings

REQUEST_LENGTH = 160
RESULT_LENGTH = 200
# In weighing a step, these count as so many changed lines.
_COMMIT_WORTH, _PULL_REQUEST_WORTH = 50, 200


class Step(NamedTuple):
    """A request that says something, with the follow-ups and the work up to the next one."""

    position: int
    anchor: str
    timestamp: str | None
    request: str
    result: str
    is_interrupted: bool
    files_changed: int
    lines_changed: int
    commits: int
    pull_requests: list[int]  # their numbers

    @property
    def worth(self) -> int:
        made = self.commits * _COMMIT_WORTH + len(self.pull_requests) * _PULL_REQUEST_WORTH
        return made + self.lines_changed


class OpenTodo(NamedTuple):
    text: str
    status: TodoStatus


class Outline(NamedTuple):
    """All of its text has secrets masked."""

    links: list[Link]
    steps: list[Step]
    commits: list[Commit]
    pull_requests: list[PullRequest]
    files: list[ChangedFile]
    ending: str | None
    open_todos: list[OpenTodo]
    # These are the fields of `InGit`.
    other_commits: list[Commit]
    uncommitted_files: list[str]
    is_never_committed: bool


def of(
    db: sqlite3.Connection,
    session: Session,
    landings: "Landings | None" = None,
    max_results: int | None = None,
) -> Outline:
    """Git is read only with `landings`.

    A step's result is slow to word. With `max_results`, only the first step, the last and so many
    of the weightiest have one.
    """
    dialogue = Dialogue(db, sessions.number(db, session.id))
    said, work = dialogue.own(), work_done.load(db, session.id)
    return Outline(
        links=session_links.of(db, session, dialogue),
        steps=_steps(dialogue, said, work, max_results),
        commits=masked_commits(work.commits),
        pull_requests=masked_pull_requests(work.pull_requests),
        files=headlines.changed_files(work.edits, session.project_path),
        ending=endings.of(db, session, dialogue, said, work),
        open_todos=[
            OpenTodo(todo.text, todo.status or TodoStatus.PENDING)
            for todo in todos.still_open(db, session, dialogue)
        ],
        **work_in_git.of(landings, session, work)._asdict(),
    )


def masked_commits(commits: list[MadeCommit]) -> list[Commit]:
    return [Commit(one.sha, secrets.mask(one.subject)) for one in commits]


def masked_pull_requests(pull_requests: list[LinkedPullRequest]) -> list[PullRequest]:
    return [
        PullRequest(
            secrets.mask(it.url), it.repository, it.number, it.title and secrets.mask(it.title)
        )
        for it in pull_requests
    ]


def _steps(dialogue: Dialogue, said: list[Said], work: Work, max_results: int | None) -> list[Step]:
    starts: list[int] = []
    for index, one in enumerate(said):
        # The first request counts whatever it says, and one that is sent again counts once.
        is_new = not starts or (dialogue.says_something(one) and one.text != said[starts[-1]].text)
        if one.is_request and is_new:
            starts.append(index)
    if starts[1:] and not dialogue.says_something(said[starts[0]]):
        starts = starts if any(work.between(0, said[starts[1]].position)) else starts[1:]
    stretches = [said[start:end] for start, end in pairwise([*starts, len(said)])]
    works = work.split([stretch[0].position for stretch in stretches])
    steps = [_step(dialogue, *pair) for pair in zip(stretches, works, strict=True)]
    weightiest = sorted(range(len(steps)), key=lambda index: -steps[index].worth)[:max_results]
    for index in {0, len(steps) - 1, *weightiest} if steps else ():
        steps[index] = steps[index]._replace(
            result=_result(dialogue, stretches[index], works[index])
        )
    return steps


def _result(dialogue: Dialogue, said: list[Said], work: Work) -> str:
    told = _up_to_main_result(said, work)
    done = work.between(0, said[len(told)].position) if said[len(told) :] else work
    return endings.outcome(
        dialogue, [s for s in told if s.detail != Detail.AWAY], done, RESULT_LENGTH
    )


def _step(dialogue: Dialogue, said: list[Said], work: Work) -> Step:
    request = said[0]
    return Step(
        position=request.position,
        anchor=request.anchor,
        timestamp=request.timestamp,
        request=dialogue.request_line(request, REQUEST_LENGTH),
        result="",
        is_interrupted=said[-1].detail == Detail.INTERRUPT,
        files_changed=len({edit.path for edit in work.edits}),
        lines_changed=sum(edit.lines_added + edit.lines_removed for edit in work.edits),
        commits=len(work.commits),
        pull_requests=[one.number for one in work.pull_requests if one.number and one.title],
    )


def _up_to_main_result(said: list[Said], work: Work) -> list[Said]:
    """Cut off the follow-ups after the work: the reply to "commit it" is not its result."""
    first_reply = next((one.position for one in said if one.kind == MessageKind.REPLY), 0)
    worked_to = max([first_reply, *(edit.position for edit in work.edits)])
    start = bisect_left(said, worked_to + 1, key=lambda one: one.position)
    for index in range(max(start, 1), len(said)):
        if said[index].is_request and said[index].starts_turn:
            return said[:index]
    return said
