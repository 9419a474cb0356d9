"""How a session, or a part of one, ended: its last real outcome, and why it stopped there."""

import re
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from journal import secrets
from journal.clock import END_OF_TIME
from journal.model.calls import CallKind
from journal.model.kinds import Detail, MessageKind, SessionKind
from journal.outcomes import replies
from journal.query import session_links, stops
from journal.query.dialogue import Dialogue, Said
from journal.query.session_links import Relation
from journal.query.sessions import Session
from journal.query.stops import QUOTED_CHARS, StopKind
from journal.store import call_history, row_ids
from journal.store.work_done import Work
from journal.text import one_line

OUTCOME_LENGTH = 280
# A reply to the late notice of a background job, which has no bearing on the work.
_ABOUT_NOTICE = r"(?i).{0,40}\b(?:stale|notification|background (?:task|command|job))"
_TELLS_OF_COMMIT = r"(?i)commit|\bPR\b|pull request"
_ONLY_HASH = r"^Committed as `?[0-9a-f]{7,40}`?"


class _Reply(NamedTuple):
    said: Said  # a reply or a recap
    opening: Said | None  # what started its turn
    is_last: bool  # of the replies in its turn


def of(
    db: sqlite3.Connection,
    session: Session,
    dialogue: Dialogue,
    said: list[Said],
    work: Work,
    until: str = END_OF_TIME,
) -> str | None:
    """Tell the last outcome of a stretch, and why the session stopped if it did before `until`."""
    if session.kind == SessionKind.HISTORY:
        return None
    stop = stops.of(db, dialogue)
    why = stops.describe(stop) if (stop.timestamp or "") < until else ""
    if why and stop.kind == StopKind.PLAN:
        links = session_links.of(db, session, dialogue)
        if implementer := next(
            (it for it in links if it.relation == Relation.CARRIED_OUT_IN), None
        ):
            plan = f"the plan “{stop.about}”" if stop.about else "its plan"
            why = f"Handed {plan} to session {implementer.short_id}."
    text = outcome(dialogue, said, work)
    # An agent may well report an edit that was refused.
    if said and not session.files_changed and _has_failed_edit(db, dialogue, said):
        text = f"{text} Its edits failed or were declined, so they changed no file.".strip()
    if text and why and stop.kind != StopKind.QUESTION:
        return f"{why} Before that: {text}"
    return f"{text} {why}".strip() or None


def outcome(dialogue: Dialogue, said: list[Said], work: Work, length: int = OUTCOME_LENGTH) -> str:
    """Return the last thing in a stretch that says what happened, with its secrets masked."""
    found, text = _last_report(dialogue, said, length)
    turn_start = found.opening.position if found and found.opening else 0
    commit = max(work.commits, key=lambda one: one.position, default=None)
    if (
        found
        and found.said.detail == Detail.AWAY
        and (commit is None or commit.position < found.said.position)
    ):
        return text
    if commit is None or commit.position < turn_start:
        return _after_recap(said, work, found, text, length) if found else ""
    committed = f"Committed “{one_line(secrets.mask(commit.subject), QUOTED_CHARS)}”."
    if found is None or commit.position > found.said.position:
        return committed
    if re.search(_TELLS_OF_COMMIT, text) or commit.subject in text:
        return re.sub(_ONLY_HASH, lambda _: committed.removesuffix("."), text)
    return f"{committed} {replies.gist(text, max(length - len(committed), length // 2))}".strip()


def _latest_replies(said: list[Said]) -> Iterator[_Reply]:
    """Only the last few are looked at as a rule, so earlier turns are not read until then."""
    starts = (index for index in reversed(range(len(said))) if not index or said[index].starts_turn)
    end = len(said)
    for start in starts:
        yield from reversed(_replies(said[start:end]))
        end = start


def _replies(said: list[Said]) -> list[_Reply]:
    found: list[_Reply] = []
    opening, latest = None, None  # the index of the turn's latest reply
    for one in said:
        is_reply = one.kind == MessageKind.REPLY
        if latest is not None and (is_reply or one.detail == Detail.INTERRUPT):
            found[latest] = found[latest]._replace(is_last=False)
        if is_reply or one.detail == Detail.AWAY:
            latest = len(found) if is_reply else None
            found.append(_Reply(one, opening, is_last=True))
        elif one.starts_turn:
            opening, latest = one, None
    return found


def _last_report(dialogue: Dialogue, said: list[Said], length: int) -> tuple[_Reply | None, str]:
    """Return the latest reply that reports something, and its gist."""
    terse: _Reply | None = None  # the latest that closed a turn with only a word or two
    last_words = ""
    for reply in _latest_replies(said):
        # An earlier turn explains "Done." after "commit it", but not after a new request.
        asked = terse.opening if terse else None
        if asked and asked != reply.opening and dialogue.says_something(asked):
            break
        is_conclusion = reply.is_last and not replies.announces_more(reply.said.text)
        text = replies.gist(secrets.mask(reply.said.text), length, only_results=not is_conclusion)
        is_woken = reply.opening and reply.opening.detail == Detail.NOTIFICATION
        if is_woken and re.match(_ABOUT_NOTICE, text):
            continue
        if replies.is_substantial(text):
            is_same_turn = terse and terse.opening == reply.opening
            return reply, f"{text} Then it said “{last_words}”." if is_same_turn else text
        if not replies.is_substantial(reply.said.text):
            text = one_line(secrets.mask(reply.said.text), QUOTED_CHARS)
        if is_conclusion and text and not terse:
            terse, last_words = reply, text.rstrip(".!")
    if terse is None:
        return None, ""
    if terse.opening is None or terse.opening is said[0] or not terse.opening.is_request:
        return terse, f"It said only “{last_words}”."
    return (
        terse,
        f"Replied “{last_words}” to “{dialogue.request_line(terse.opening, QUOTED_CHARS)}”.",
    )


def _after_recap(said: list[Said], work: Work, found: _Reply, text: str, length: int) -> str:
    """Where the last turn was only an aside after a recap, that recap tells the outcome."""
    before = [one for one in said if found.opening and one.position < found.opening.position][-1:]
    if not before or before[0].detail != Detail.AWAY:
        return text
    if any(work.between(before[0].position, row_ids.MAX_POSITION)) or replies.reports_result(text):
        return text
    recap = replies.gist(secrets.mask(before[0].text), length * 2 // 3)
    return f"{recap} Its last reply: “{replies.gist(text, length // 3)}”"


def _has_failed_edit(db: sqlite3.Connection, dialogue: Dialogue, said: list[Said]) -> bool:
    """Look in the stretch's last turn."""
    start = max((one.position for one in said if one.starts_turn), default=0)
    failed = db.execute(
        f"""SELECT name, input FROM tool_calls
        WHERE id BETWEEN ? AND ? AND is_error AND {dialogue.is_own}""",
        row_ids.id_range(dialogue.number, start, said[-1].position),
    )
    views = (call_history.view_of(dialogue.agent.name, name, given) for name, given in failed)
    return any(view.kind == CallKind.EDIT for view in views)
