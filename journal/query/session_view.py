"""Loading all that is needed to show or export a session, or a range of its entries."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from journal.model.kinds import SessionKind
from journal.query import entries, redaction, safe_images, session_details, todos
from journal.query.entries import Entry, EntryChoice, Image
from journal.query.prices import PriceList
from journal.query.safe_images import SafeImage
from journal.query.session_details import Details, Request, Turn, TurnCost
from journal.query.sessions import Session
from journal.store.row_ids import MAX_POSITION

_EVERYTHING = EntryChoice()


class SessionView(NamedTuple):
    details: Details
    entries: list[Entry]
    requests: list[Request]  # of the whole session
    costs: dict[int, TurnCost]  # by the position of each turn's last entry
    last_position: int  # of the whole session
    task_names: dict[int, str]  # by the position of each call that names a task only by its key


class SessionLoader:
    def __init__(
        self,
        db: sqlite3.Connection,
        prices: PriceList,
        *,
        redact: bool = False,
        choice: EntryChoice = _EVERYTHING,
    ) -> None:
        self.db = db
        self.prices = prices
        self.redacts = redact
        self.choice = choice

    def read(self, session: Session, first: int = 0, last: int = MAX_POSITION) -> SessionView:
        """Load the session with its entries from position `first` to `last`, inclusive."""
        details = session_details.load(self.db, session, self.prices)
        loaded = list(filter(self.choice.keeps, entries.window(self.db, session.id, first, last)))
        requests = session_details.requests(self.db, session)
        turns = session_details.turns(requests)
        last_position = entries.last_position(self.db, session.id)
        ending_here = [turn for turn in turns if first <= min(turn.last, last_position) <= last]
        costs = self._turn_costs(session, ending_here, loaded)
        if self.redacts:
            details = redaction.redact_details(details)
            loaded = [redaction.redact_entry(entry, session.agent) for entry in loaded]
            requests = list(map(redaction.redact_request, requests))
        return SessionView(
            details=details,
            entries=loaded,
            requests=requests,
            costs=costs,
            last_position=last_position,
            task_names=todos.names_by_position(self.db, session),
        )

    def with_subagents(self, session: Session, include: bool) -> Iterator[SessionView]:
        """Yield the session and then, if `include` is true, each of its subagents."""
        view = self.read(session)
        yield view
        if include:
            for subagent in view.details.subagents:
                if subagent.kind == SessionKind.SUBAGENT:
                    yield self.read(subagent)

    def safe_image(self, session_id: str, image: Image) -> SafeImage | None:
        return safe_images.load(self.db, session_id, image.sha256)

    def _turn_costs(
        self, session: Session, turns: list[Turn], loaded: list[Entry]
    ) -> dict[int, TurnCost]:
        """Return each turn's cost, keyed by the position of its last loaded entry."""
        by_start = session_details.turn_costs(self.db, session.id, turns, self.prices)
        positions = [entry.position for entry in loaded]
        costs = {}
        for turn in reversed(turns):
            while positions and positions[-1] > turn.last:
                positions.pop()
            if positions and positions[-1] >= turn.first:
                costs[positions[-1]] = by_start[turn.first]
        return costs
