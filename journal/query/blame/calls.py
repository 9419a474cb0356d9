"""What led to a call: the request behind it, and the agent's last words before it."""

import re
import sqlite3
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from journal import secrets
from journal.model.kinds import Detail, FileAction, MessageKind
from journal.outcomes import requests
from journal.query import sessions
from journal.query.blame.results import Blame, CommitSummary, Touch
from journal.query.dialogue import Dialogue, Said
from journal.query.filters import Filters, selected_roots
from journal.query.sessions import Session
from journal.store import row_ids
from journal.text import one_line
from journal.tracing.evidence import Evidence

if TYPE_CHECKING:
    from journal.projects.repository import Commit

PROMPT_LENGTH = 300
REASONING_LENGTH = 600
# "Now the tests:" gives no reason, so what came before such words is added to them.
_ENOUGH_REASONING, _MESSAGES_OF_REASONING = 160, 3
# "Let's do b then" makes a choice. So few words as "yes please" do not, and are left out.
_FOLLOW_UP_WORDS, _FOLLOW_UPS = 2, 2
_MAX_CHORE_WORDS = 30


class _Asked(NamedTuple):
    prompt: str | None
    requests: list[str]


class _Location(NamedTuple):
    session_id: str
    anchor: str
    timestamp: str | None


class Calls:
    """Each request is looked up once, for however many calls follow it."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._turns = cache(self._turns_of)
        self._asked_at = cache(self._asked_up_to)

    def touch(self, call_id: int, action: FileAction, path: str, added: int, removed: int) -> Touch:
        location = self._locate(call_id)
        return Touch(
            action=action,
            path=path,
            lines_added=added,
            lines_removed=removed,
            timestamp=location.timestamp,
            session_id=location.session_id,
            tool_use_id=location.anchor,
            prompt=self._asked(call_id).prompt,
        )

    def command(self, row_id: int) -> str:
        location = self._locate(row_id)
        return sessions.show_command(self._db, location.session_id, location.anchor)

    def blame(
        self, session: Session, touches: list[Touch], evidence: Sequence[Evidence], main_id: int
    ) -> Blame:
        """`main_id` is the call, or the reply, that matters most."""
        asked = self._asked(main_id)
        return Blame(
            session, touches, evidence, asked.prompt, asked.requests, self.command(main_id)
        )

    def requests(self, call_id: int) -> list[str]:
        return self._asked(call_id).requests

    def reasoning(self, call_id: int) -> str | None:
        """Return the last words in the call's turn, and since its last commit."""
        first, _ = row_ids.id_range(row_ids.session_number(call_id))
        values = {"first": first, "call": call_id}
        rows = self._db.execute(
            f"""SELECT id, kind, text FROM messages WHERE id < :call AND id > :first + coalesce((
                    SELECT max(position) FROM commits WHERE position < :call - :first
                        AND session_id = (SELECT session_id FROM tool_calls WHERE id = :call)), 0)
                AND text <> '' AND +kind IN ('reply', 'thinking', 'prompt', 'command', 'task')
                AND is_sidechain = (SELECT is_sidechain FROM tool_calls WHERE id = :call)
            ORDER BY id DESC LIMIT {_MESSAGES_OF_REASONING}""",
            values,
        ).fetchall()
        (other_edit_id,) = self._db.execute(
            """SELECT coalesce(max(id), 0) FROM files WHERE id BETWEEN :first AND :call
                AND action <> 'read' AND path IS NOT (SELECT path FROM files WHERE id = :call)""",
            values,
        ).fetchone()
        said: list[str] = []
        for id_, kind, text in rows:
            # What was said before another file's edit was about that one.
            is_enough = said and (id_ < other_edit_id or sum(map(len, said)) >= _ENOUGH_REASONING)
            if is_enough or kind not in (MessageKind.REPLY, MessageKind.THINKING):
                break
            said.insert(0, " ".join(secrets.mask(text[-secrets.SCANNED_CHARS :]).split()))
        return last_words(" […] ".join(said), REASONING_LENGTH) or None

    def _asked(self, row_id: int) -> _Asked:
        """For a subagent, go by the call that started it, or else by its own task."""
        starting_call_id, _ = self._turns(row_ids.session_number(row_id))
        for one in filter(None, [starting_call_id, row_id]):
            _, turns = self._turns(row_ids.session_number(one))
            if (index := bisect_right(turns, one)) and self._asked_at(turns[index - 1]).prompt:
                return self._asked_at(turns[index - 1])
        return _Asked(None, [])

    def _turns_of(self, number: int) -> tuple[int | None, list[int]]:
        """Return the call that started a session, and the messages that may be requests."""
        (starting_call_id,) = self._db.execute(
            """SELECT min(id) FROM tool_calls
            WHERE subagent_id = (SELECT id FROM sessions WHERE number = ?)""",
            [number],
        ).fetchone()
        rows = self._db.execute(
            """SELECT id FROM messages WHERE id BETWEEN ? AND ?
                AND +kind IN ('prompt', 'command', 'task', 'notice') ORDER BY id""",
            row_ids.id_range(number),
        )
        return starting_call_id, [id_ for (id_,) in rows]

    def _asked_up_to(self, row_id: int) -> _Asked:
        dialogue = Dialogue(self._db, row_ids.session_number(row_id), with_rewound=True)
        position = row_ids.position_of(row_id)
        if (request := dialogue.request_behind(position)) is None:
            return _Asked(None, [])
        chain = [request]
        # A remark in mid-turn, or one about commits, is often an aside to the work in hand.
        for said in dialogue.backwards(request.position - 1) if _is_aside(request) else ():
            if dialogue.says_something(said) and not _is_aside(said):
                chain.insert(0, said)
                break
        later = takewhile(lambda said: said != request, dialogue.backwards(position))
        asks = [one for one in later if one.is_request and one.text.split()[_FOLLOW_UP_WORDS:]]
        chain += reversed(asks[:_FOLLOW_UPS])
        lines = {said: dialogue.request_line(said, PROMPT_LENGTH) for said in chain}
        return _Asked(lines[request], list(lines.values()))

    def _locate(self, row_id: int) -> _Location:
        row = self._db.execute(
            """SELECT session_id, tool_use_id, timestamp FROM tool_calls WHERE id = ?1
            UNION ALL SELECT session_id, anchor, timestamp FROM messages WHERE id = ?1""",
            [row_id],
        ).fetchone()
        return _Location._make(row)


def _is_aside(said: Said) -> bool:
    is_chore = len(said.text.split()) <= _MAX_CHORE_WORDS and requests.is_chore(said.text)
    return is_chore or said.detail == Detail.MID_TURN


def last_words(text: str, length: int) -> str:
    """Return the end of a line of text, from the start of a sentence if one is near."""
    if len(text) <= length:
        return text
    end = text[-length + 2 :]
    sentence = re.search(r"[.!?:] |。", end[: length // 2])
    return "… " + (end[sentence.end() :] if sentence else end.partition(" ")[2] or end)


def allowed_roots(db: sqlite3.Connection, filters: Filters) -> set[str]:
    """Filters narrow the answer. They play no part in working it out, which they would mislead."""
    where, values = selected_roots(db, filters)
    return {id_ for (id_,) in db.execute(f"SELECT s.id FROM sessions AS s WHERE {where}", values)}


def summary(commit: "Commit") -> CommitSummary:
    subject = one_line(secrets.mask(commit.subject), PROMPT_LENGTH)
    return CommitSummary(commit.sha, subject, one_line(commit.author, 100), commit.authored_at)
