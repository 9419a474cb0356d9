"""Running an agent's reader."""

from collections.abc import Iterable, Iterator
from itertools import chain

from journal import decoding
from journal.agents.base import Agent
from journal.model.events import Bookmark, DamagedLine, Record
from journal.model.sources import Snapshot


def read(
    agent: Agent, pieces: Iterable[bytes], bookmark: Bookmark
) -> Iterator[list[Record | DamagedLine]]:
    """Call `Agent.read`, unless there is nothing to read."""
    rest = filter(None, pieces)
    first = next(rest, None)
    return agent.read(chain([first], rest), bookmark) if first else iter(())


def records(agent: Agent, pieces: Iterable[bytes]) -> Iterator[Record]:
    """Parse UTF-8 bytes, passing over damaged lines."""
    for items in read(agent, pieces, Bookmark()):
        yield from (item for item in items if isinstance(item, Record))


def records_in_snapshot(agent: Agent, snapshot: Snapshot, skippable: int = 0) -> Iterator[Record]:
    """Parse a snapshot. The records in its first `skippable` bytes may be left out."""
    offset = skippable if agent.starts_at_any_line and decoding.is_utf8(snapshot.read(0, 4)) else 0
    return records(agent, decoding.as_utf8(snapshot.stream, offset))
