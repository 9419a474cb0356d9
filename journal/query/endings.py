"""How a session, or a part of one, ended: its last real outcome, and why it stopped there."""

import json
import re
import sqlite3
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from itertools import takewhile
from typing import NamedTuple

from journal import clock, secrets
from journal.model.calls import CallKind, as_tool_input
from journal.model.kinds import Detail, MessageKind, SessionKind
from journal.outcomes import git_commands, plans, questions, replies
from journal.query import session_links
from journal.query.dialogue import Dialogue, Said
from journal.query.session_links import Relation
from journal.query.sessions import Session
from journal.store import row_ids
from journal.store.work_done import Work
from journal.text import one_line

OUTCOME_LENGTH = 280
_QUOTED_CHARS = 90
_QUESTION_CHARS = 200
# A transcript that was written to this lately may belong to a turn that is still under way.
_RUNNING = timedelta(minutes=10)
# A reply to the late notice of a background job, which has no bearing on the work.
_ABOUT_NOTICE = r"(?i).{0,40}\b(?:stale|notification|background (?:task|command|job))"
_TELLS_OF_COMMIT = r"(?i)commit|\bPR\b|pull request"
_ONLY_HASH = r"^Committed as `?[0-9a-f]{7,40}`?"


class StopKind(StrEnum):
    FINISHED = "finished"
    QUESTION = "question"  # it waits for an answer
    PLAN = "plan"  # it proposed a plan, and went no further
    INTERRUPTED = "interrupted"  # by the person
    CUT_OFF = "cut_off"  # the transcript ends in the middle of a turn
    COMMITTING = "committing"  # the same, in a call that commits
    NO_REPLY = "no_reply"
    ERROR = "error"  # of the API


class Stop(NamedTuple):
    kind: StopKind
    position: int = 0
    timestamp: str | None = None
    # The question, the plan's name, the commit's subject or the request that was being worked on.
    about: str = ""

    @property
    def may_be_running(self) -> bool:
        is_open = self.kind in (StopKind.CUT_OFF, StopKind.COMMITTING, StopKind.NO_REPLY)
        return is_open and (self.timestamp or "") > clock.stamp(datetime.now(UTC) - _RUNNING)


def stop_of(db: sqlite3.Connection, dialogue: Dialogue) -> Stop:
    """Say how a session's last turn ended. Secrets are masked."""
    last = next((said for said in dialogue.backwards() if _bears_on_stop(dialogue, said)), None)
    is_interrupt = last is not None and last.detail == Detail.INTERRUPT
    after = last.position if last else 0
    if last and is_interrupt:
        # Turning down a plan or a question is recorded as an interrupt too.
        after = next((said.position for said in dialogue.backwards(last.position - 1)), 0)
    in_call = _stop_in_call(db, dialogue, after)
    if in_call and (
        not last
        or in_call.position > last.position
        or in_call.kind in (StopKind.PLAN, StopKind.QUESTION)
    ):
        stop = in_call
    elif last is None:
        return Stop(StopKind.FINISHED)
    else:
        stop = _stop_in_message(last)
    if stop.kind == StopKind.QUESTION and _is_settled(dialogue, stop):
        return stop._replace(kind=StopKind.FINISHED, about="")
    if stop.kind not in (StopKind.FINISHED, StopKind.PLAN) and not stop.about:
        request = dialogue.request_behind(stop.position)
        stop = stop._replace(about=dialogue.request_line(request, _QUOTED_CHARS) if request else "")
    return stop


def _bears_on_stop(dialogue: Dialogue, said: Said) -> bool:
    """A recap, a late notice, a parting "thanks" or a command with no reply changes nothing."""
    if said.is_request:
        return said.kind != MessageKind.COMMAND and dialogue.says_something(said)
    return said.detail not in (Detail.AWAY, Detail.NOTIFICATION)


def _is_settled(dialogue: Dialogue, question: Stop) -> bool:
    later = takewhile(lambda said: said.position > question.position, dialogue.backwards())
    is_answered = any(said.kind == MessageKind.PROMPT for said in later)
    return is_answered or questions.is_small_talk(question.about)


def _stop_in_message(last: Said) -> Stop:
    kind, about = StopKind.FINISHED, ""
    if last.detail == Detail.INTERRUPT:
        kind = StopKind.INTERRUPTED
    elif last.detail == Detail.API_ERROR:
        kind = StopKind.ERROR
    elif last.is_request:
        kind = StopKind.NO_REPLY
    elif about := questions.closing(secrets.mask(last.text)):
        kind = StopKind.QUESTION
    elif replies.announces_more(last.text):
        kind = StopKind.CUT_OFF
    return Stop(kind, last.position, last.timestamp, one_line(about, _QUESTION_CHARS))


def _stop_in_call(db: sqlite3.Connection, dialogue: Dialogue, after: int) -> Stop | None:
    row = db.execute(
        f"""SELECT position, timestamp, name, input, output IS NULL, is_declined FROM tool_calls
        WHERE id BETWEEN ? AND ? AND {dialogue.is_own} ORDER BY id DESC LIMIT 1""",
        row_ids.id_range(dialogue.number, first=after + 1),
    ).fetchone()
    if row is None:
        return None
    position, timestamp, tool, given, is_open, is_declined = row
    view = dialogue.agent.describe(tool, as_tool_input(json.loads(given)))
    kind, about = StopKind.INTERRUPTED if is_declined else StopKind.CUT_OFF, ""
    if view.kind == CallKind.PLAN:
        kind, about = StopKind.PLAN, plans.name(secrets.mask(view.plan))
    elif view.kind == CallKind.QUESTION and (is_open or is_declined):
        kind, about = StopKind.QUESTION, secrets.mask(" ".join(view.questions))
    elif is_open and (steps := git_commands.steps(secrets.mask(view.command), "")):
        kind, about = StopKind.COMMITTING, steps[0].subject
    return Stop(kind, position, timestamp, one_line(about, _QUESTION_CHARS))


def describe(stop: Stop) -> str:
    """Say why it stopped, in a sentence, or return "" where its outcome says all."""
    about = f" “{stop.about}”" if stop.about else ""
    interrupted = "Still running, or interrupted," if stop.may_be_running else "Interrupted"
    working_on = f"while working on{about}" if about else "in mid-turn"
    return {
        StopKind.FINISHED: "",
        StopKind.QUESTION: f"Waiting for an answer:{about}",
        StopKind.PLAN: f"Interrupted after it proposed the plan{about}.",
        StopKind.INTERRUPTED: f"Interrupted {working_on}.",
        StopKind.CUT_OFF: f"{interrupted} {working_on}.",
        StopKind.COMMITTING: f"{interrupted} while committing{about}.",
        StopKind.NO_REPLY: f"{interrupted} before any reply to{about}.",
        StopKind.ERROR: f"Interrupted by an API error {working_on}.",
    }[stop.kind]


def of(
    db: sqlite3.Connection,
    session: Session,
    dialogue: Dialogue,
    said: list[Said],
    work: Work,
    until: str = "9",
) -> str | None:
    """Tell the last outcome of a stretch, and why the session stopped if it did before `until`."""
    if session.kind == SessionKind.HISTORY:
        return None
    stop = stop_of(db, dialogue)
    why = describe(stop) if (stop.timestamp or "") < until else ""
    if why and stop.kind == StopKind.PLAN:
        links = session_links.of(db, session, dialogue)
        if taker := next((it for it in links if it.relation == Relation.CARRIED_OUT_IN), None):
            plan = f"the plan “{stop.about}”" if stop.about else "its plan"
            why = f"Handed {plan} to session {taker.short_id}."
    return f"{outcome(said, work)} {why}".strip() or None


def outcome(said: list[Said], work: Work, length: int = OUTCOME_LENGTH) -> str:
    """Return the last thing in a stretch that says what happened, with its secrets masked."""
    found = next(_reports(said, length), None)
    text = found.text if found else ""
    turn_start = max(
        (
            one.position
            for one in said
            if one.starts_turn and found and one.position < found.position
        ),
        default=0,
    )
    commit = max(work.commits, key=lambda one: one.position, default=None)
    if commit is None or commit.position < turn_start or (found and found.detail == Detail.AWAY):
        return text
    committed = f"Committed “{one_line(secrets.mask(commit.subject), _QUOTED_CHARS)}”."
    if found is None or commit.position > found.position:
        return committed
    if re.search(_TELLS_OF_COMMIT, text):
        return re.sub(_ONLY_HASH, lambda _: committed.removesuffix("."), text)
    return f"{committed} {replies.gist(text, max(length - len(committed), length // 2))}"


def _reports(said: list[Said], length: int) -> Iterator[Said]:
    """Yield the replies that report something, latest first, each cut to its gist."""
    terse: list[Said] = []
    is_last_of_turn = True
    for index in reversed(range(len(said))):
        one = said[index]
        if one.kind == MessageKind.REPLY or one.detail == Detail.AWAY:
            is_conclusion = is_last_of_turn and not replies.announces_more(one.text)
            text = replies.gist(secrets.mask(one.text), length, only_results=not is_conclusion)
            is_last_of_turn = one.detail == Detail.AWAY
            if _is_about_notice(said, index, text):
                continue
            if replies.is_substantial(text):
                yield one._replace(text=text)
            elif is_conclusion and text:
                terse.append(one._replace(text=text))
        elif one.starts_turn:
            is_last_of_turn = True
        elif one.detail == Detail.INTERRUPT:
            is_last_of_turn = False
    yield from terse


def _is_about_notice(said: list[Said], index: int, text: str) -> bool:
    if not re.match(_ABOUT_NOTICE, text):
        return False
    opening = next((one for one in reversed(said[:index]) if one.starts_turn), None)
    return opening is not None and opening.detail == Detail.NOTIFICATION
