"""Why a session stopped where it did."""

import sqlite3
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from itertools import takewhile
from typing import NamedTuple

from journal import clock, secrets
from journal.model.calls import CallKind
from journal.model.kinds import Detail, MessageKind
from journal.outcomes import git_commands, plans, questions, replies, requests
from journal.query.dialogue import Dialogue, Said
from journal.store import call_history, row_ids
from journal.text import one_line

QUOTED_CHARS = 90
_QUESTION_CHARS = 200
# A transcript that was written to this lately may belong to a turn that is still under way.
_RUNNING = timedelta(minutes=10)


class StopKind(StrEnum):
    FINISHED = "finished"
    QUESTION = "question"  # it waits for an answer
    PLAN = "plan"  # it proposed a plan, and went no further
    INTERRUPTED = "interrupted"  # by the person
    CUT_OFF = "cut_off"  # the transcript ends in the middle of a turn
    COMMITTING = "committing"  # the same, in a call that commits
    NO_REPLY = "no_reply"
    ERROR = "error"  # of the API


_WAITING = (StopKind.PLAN, StopKind.QUESTION)
_IN_MID_TURN = (StopKind.INTERRUPTED, StopKind.CUT_OFF, StopKind.NO_REPLY, StopKind.ERROR)


class Stop(NamedTuple):
    kind: StopKind
    position: int = 0
    timestamp: str | None = None
    # The question, the plan's name, the commit's subject or the request that was being worked on.
    about: str = ""

    @property
    def may_be_running(self) -> bool:
        is_open = self.kind in (StopKind.CUT_OFF, StopKind.COMMITTING, StopKind.NO_REPLY)
        return is_open and (self.timestamp or "") > running_since()


def running_since() -> str:
    return clock.stamp(datetime.now(UTC) - _RUNNING)


def of(db: sqlite3.Connection, dialogue: Dialogue) -> Stop:
    """Say how a session's last turn ended. Secrets are masked."""
    last = next((said for said in dialogue.backwards() if _bears_on_stop(dialogue, said)), None)
    stop = _stop_in_message(last) if last else Stop(StopKind.FINISHED)
    after = stop.position
    if stop.kind == StopKind.INTERRUPTED:
        # Turning down a plan or a question is recorded as an interrupt too.
        after = next((said.position for said in dialogue.backwards(after - 1)), 0)
    in_call = _stop_in_call(db, dialogue, after)
    if in_call and (in_call.position > stop.position or in_call.kind in _WAITING):
        stop = in_call
    if stop.kind == StopKind.QUESTION and _is_answered(dialogue, stop):
        return stop._replace(kind=StopKind.FINISHED, about="")
    if stop.kind in _IN_MID_TURN and (request := _request_at(dialogue, stop.position)):
        return stop._replace(about=dialogue.request_line(request, QUOTED_CHARS))
    return stop


def _request_at(dialogue: Dialogue, position: int) -> Said | None:
    """Return what was being worked on, which may be a chore such as "open a PR"."""
    latest = next((said for said in dialogue.backwards(position) if said.is_request), None)
    return (
        latest if latest and requests.is_chore(latest.text) else dialogue.request_behind(position)
    )


def _bears_on_stop(dialogue: Dialogue, said: Said) -> bool:
    """A recap, a late notice, a parting "thanks" or a command with no reply changes nothing."""
    if said.is_request:
        return said.kind != MessageKind.COMMAND and dialogue.says_something(said)
    return said.detail not in (Detail.AWAY, Detail.NOTIFICATION)


def _is_answered(dialogue: Dialogue, question: Stop) -> bool:
    later = takewhile(lambda said: said.position > question.position, dialogue.backwards())
    return any(said.kind == MessageKind.PROMPT for said in later)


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
    view = call_history.view_of(dialogue.agent.name, tool, given)
    kind = StopKind.INTERRUPTED if is_declined else StopKind.CUT_OFF
    about, asked = one_line(secrets.mask(view.subject), QUOTED_CHARS), " ".join(view.questions)
    if view.kind == CallKind.PLAN:
        kind, about = StopKind.PLAN, plans.name(secrets.mask(view.plan))
    elif asked and (is_open or is_declined) and not questions.is_small_talk(asked):
        kind, about = StopKind.QUESTION, secrets.mask(asked)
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
