"""What a person and an agent said to each other in a session, without the machinery around it."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from journal import secrets
from journal.agents import registry
from journal.agents.base import Agent
from journal.model.kinds import Detail, MessageKind, SessionKind
from journal.outcomes import plans, requests
from journal.store import row_ids
from journal.text import one_line


class Said(NamedTuple):
    position: int
    timestamp: str | None
    anchor: str
    kind: MessageKind
    detail: Detail | None
    is_copy: bool
    text: str

    @property
    def is_request(self) -> bool:
        asks = self.kind in (MessageKind.PROMPT, MessageKind.COMMAND, MessageKind.TASK)
        return asks or self.detail == Detail.PLAN

    @property
    def starts_turn(self) -> bool:
        is_woken = self.detail == Detail.NOTIFICATION
        return is_woken or (self.is_request and self.detail != Detail.MID_TURN)


class Dialogue:
    """Rewound parts, inline subagents, thinking and the client's own commands are left out."""

    def __init__(self, db: sqlite3.Connection, number: int, *, with_rewound: bool = False) -> None:
        sql = "SELECT agent, kind FROM sessions WHERE number = ?"
        agent_name, kind = db.execute(sql, [number]).fetchone()
        self._db = db
        self.number = number
        self.agent: Agent = registry.get(agent_name)
        # In SQL, whether a message or a call is part of the dialogue.
        self.is_own = "NOT is_sidechain" if kind == SessionKind.MAIN else "1"
        if not with_rewound:
            self.is_own += " AND NOT is_rewound"

    def backwards(self, last: int = row_ids.MAX_POSITION) -> Iterator[Said]:
        """Yield from a position back to the start, reading no further than is asked for."""
        rows = self._db.execute(
            f"""SELECT position, timestamp, anchor, kind, detail, is_copy, text FROM messages
            WHERE id BETWEEN ? AND ? AND (+kind IN ('prompt', 'command', 'task', 'reply')
                OR (+kind IN ('notice', 'recap')
                    AND detail IN ('away', 'plan', 'interrupt', 'notification', 'api_error')))
                AND {self.is_own}
            ORDER BY id DESC""",
            row_ids.id_range(self.number, last=last),
        )
        for said in map(Said._make, rows):
            if said.kind != MessageKind.COMMAND or self.says_something(said):
                yield said

    def own(self) -> list[Said]:
        """Return all of it in order, without what a fork only repeats."""
        return [said for said in self.backwards() if not said.is_copy][::-1]

    def says_something(self, said: Said) -> bool:
        """Is this a request that explains the work that follows it?"""
        if said.detail == Detail.PLAN:
            return True
        return said.is_request and requests.says_something(self.agent, said.kind, said.text)

    def request_line(self, said: Said, length: int) -> str:
        """Return a request on one line, with its secrets masked."""
        text = secrets.mask(said.text[: secrets.SCANNED_CHARS])
        if said.detail == Detail.PLAN:
            text = f"Carry out the plan: {plans.name(self.agent.plan_in(text))}"
        return one_line(text, length)

    def request_behind(self, position: int) -> Said | None:
        """Return the last request before an entry that says something, or else the last one."""
        latest = None
        for said in self.backwards(position):
            if self.says_something(said):
                return said
            latest = latest or (said if said.is_request else None)
        return latest
