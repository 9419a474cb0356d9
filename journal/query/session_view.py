"""A session, or a stretch of one, gathered for reading and, on request, with its secrets masked."""

import json
import sqlite3
from collections.abc import Iterator
from typing import Any, NamedTuple

from journal import secrets
from journal.agents.claude_code import tools
from journal.query import entries, session_details
from journal.query.entries import Entry, Image, Message
from journal.query.prices import PriceList
from journal.query.session_details import Details, Turn, TurnCost
from journal.query.sessions import Session
from journal.store.database import ROW_SPAN
from journal.text import one_line

# How a file of each raster format starts. What a transcript says that an image is, is not trusted.
_RASTER_FORMATS = ((b"\x89PNG\r\n\x1a\n", "png"), (b"\xff\xd8\xff", "jpeg"), (b"GIF8", "gif"))


class SessionView(NamedTuple):
    details: Details
    entries: list[Entry]
    turns: list[Turn]  # of the whole session
    costs: dict[int, TurnCost]  # by the position of the entry that each turn ends with
    last_position: int


class Raster(NamedTuple):
    name: str
    media_type: str
    data: bytes


class SessionLoader:
    def __init__(self, db: sqlite3.Connection, prices: PriceList, *, redact: bool = False) -> None:
        self.db = db
        self.prices = prices
        self.redacts = redact

    def read(self, session: Session, first: int = 0, last: int = ROW_SPAN - 1) -> SessionView:
        db = self.db
        details = session_details.load(db, session, self.prices)
        found = entries.window(db, session.id, first, last)
        turns = session_details.turns(db, session)
        end = entries.last_position(db, session.id)
        ending = [turn for turn in turns if first <= min(turn.last, end) <= last]
        by_start = session_details.turn_costs(db, session.id, ending, self.prices)
        positions, costs = [entry.position for entry in found], {}
        for turn in reversed(ending):
            while positions and positions[-1] > turn.last:
                positions.pop()
            if positions and positions[-1] >= turn.first:
                costs[positions[-1]] = by_start[turn.first]
        if self.redacts:
            details, found = _masked(details), [masked_entry(entry) for entry in found]
            turns = [_masked_turn(turn) for turn in turns]
        return SessionView(details, found, turns, costs, end)

    def with_subagents(self, session: Session, include: bool) -> Iterator[SessionView]:
        yield (reading := self.read(session))
        for subagent in reading.details.subagents if include else ():
            if subagent.kind == "subagent":
                yield self.read(subagent)

    def raster(self, session_id: str, image: Image) -> Raster | None:
        return raster(self.db, session_id, image.sha256)


def raster(db: sqlite3.Connection, session_id: str, sha256: str) -> Raster | None:
    """None for anything else, such as an SVG, which could hold a script."""
    data = entries.image_data(db, session_id, sha256) or b""
    kind = next((name for start, name in _RASTER_FORMATS if data.startswith(start)), None)
    if data[:4] == b"RIFF" and data[8:12] == b"WEBP":
        kind = "webp"
    if kind is None:
        return None
    return Raster(f"{sha256[:16]}.{kind.replace('jpeg', 'jpg')}", f"image/{kind}", data)


def masked_entry(entry: Entry) -> Entry:
    if isinstance(entry, Message):
        return entry._replace(text=secrets.mask(entry.text))
    fields = json.loads(entry.input)
    masked = _masked(fields)
    if masked != fields and isinstance(masked, dict):
        # An older release's summary has the secret on one line, where it may not look like one.
        subject = tools.subject(masked) or json.dumps(masked, ensure_ascii=False)
        entry = entry._replace(summary=one_line(subject, tools.SUMMARY_LENGTH))
    given = json.dumps(masked, ensure_ascii=False)
    return _masked(entry._replace(input=""))._replace(input=given)  # type: ignore[no-any-return]


def _masked_turn(turn: Turn) -> Turn:
    """An opening is cut, and the stump of a key would pass for a word."""
    masked = secrets.mask(turn.opening)
    is_cut = len(turn.opening) >= session_details.OPENING_CHARS
    return turn._replace(opening=masked.rpartition(" ")[0] if is_cut else masked)


def _masked(value: Any, key: str = "") -> Any:
    if isinstance(value, str):
        # The key may be all that marks the value as a secret.
        before, after = (f'{key}="', '"') if key else ("", "")
        return secrets.mask(before + value + after, len(before), len(before) + len(value))
    if isinstance(value, dict):
        return {secrets.mask(name): _masked(item, name) for name, item in value.items()}
    if not isinstance(value, list | tuple):
        return value
    return getattr(value, "_make", type(value))(_masked(item, key) for item in value)
