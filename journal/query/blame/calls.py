"""What led to a call: the request behind it, and the agent's last words before it."""

import re
import shlex
import sqlite3
from bisect import bisect_right
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from journal import secrets
from journal.model.kinds import FileAction, MessageKind
from journal.query import sessions
from journal.query.blame.results import CommitSummary, Touch
from journal.query.dialogue import Dialogue
from journal.query.filters import Filters, selected_roots
from journal.store import row_ids
from journal.text import one_line

if TYPE_CHECKING:
    from journal.projects.repository import Commit

PROMPT_LENGTH = 300
REASONING_LENGTH = 600
# "Now the tests:" gives no reason, so what came before such words is added to them.
_ENOUGH_REASONING, _MESSAGES_OF_REASONING = 160, 3


class _Place(NamedTuple):
    session_id: str
    anchor: str
    timestamp: str | None


class Calls:
    """Each request is looked up once, for however many calls follow it."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._turns = cache(self._turns_of)
        self._request_line = cache(self._request_line_at)

    def touch(self, call_id: int, action: FileAction, path: str, added: int, removed: int) -> Touch:
        place = self._place(call_id)
        return Touch(
            action=action,
            path=path,
            lines_added=added,
            lines_removed=removed,
            timestamp=place.timestamp,
            session_id=place.session_id,
            tool_use_id=place.anchor,
            prompt=self.prompt(call_id),
        )

    def command(self, row_id: int) -> str:
        place = self._place(row_id)
        return show_command(self._db, place.session_id, place.anchor)

    def prompt(self, row_id: int) -> str | None:
        """In a subagent, that is the one before the call that started it, or else its own task."""
        starting_call_id, _ = self._turns(row_ids.session_number(row_id))
        for one in filter(None, [starting_call_id, row_id]):
            _, turns = self._turns(row_ids.session_number(one))
            index = bisect_right(turns, one)
            if line := index and self._request_line(turns[index - 1]):
                return line
        return None

    def reasoning(self, call_id: int) -> str | None:
        rows = self._db.execute(
            """SELECT kind, text FROM messages WHERE id BETWEEN ? AND ? AND text <> ''
                AND +kind IN ('reply', 'thinking', 'prompt', 'command', 'task')
                AND is_sidechain = (SELECT is_sidechain FROM tool_calls WHERE id = ?2)
            ORDER BY id DESC LIMIT ?""",
            [row_ids.id_range(row_ids.session_number(call_id))[0], call_id, _MESSAGES_OF_REASONING],
        )
        said = ""
        for kind, text in rows.fetchall():
            if kind not in (MessageKind.REPLY, MessageKind.THINKING):
                break
            said = " ".join([*secrets.mask(text[-secrets.SCANNED_CHARS :]).split(), *said.split()])
            if len(said) >= _ENOUGH_REASONING:
                break
        return last_words(said, REASONING_LENGTH) or None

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

    def _request_line_at(self, row_id: int) -> str | None:
        dialogue = Dialogue(self._db, row_ids.session_number(row_id), with_rewound=True)
        request = dialogue.request_behind(row_ids.position_of(row_id))
        return request and dialogue.request_line(request, PROMPT_LENGTH)

    def _place(self, row_id: int) -> _Place:
        row = self._db.execute(
            """SELECT session_id, tool_use_id, timestamp FROM tool_calls WHERE id = ?1
            UNION ALL SELECT session_id, anchor, timestamp FROM messages WHERE id = ?1""",
            [row_id],
        ).fetchone()
        return _Place._make(row)


def show_command(db: sqlite3.Connection, session_id: str, anchor: str) -> str:
    return shlex.join(["journal", "show", sessions.short_id(db, session_id), "--around", anchor])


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
