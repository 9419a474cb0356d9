"""Writing an OpenCode session as JSON lines for the archive: a header, and each message.

The lines are made so that a session that goes on only adds to them. Otherwise every step of a turn
would start a generation.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from journal import clock
from journal.agents.common import file_patterns, times
from journal.agents.common.fields import value_at
from journal.agents.common.prefixed_agent import checked_id
from journal.agents.opencode import AGENT, DATABASES, STORAGE_FOLDER, database, json_storage
from journal.agents.opencode.stored import Listed
from journal.model.keys import key_of
from journal.model.kinds import FileRole
from journal.model.sources import Snapshot, Source, Unit, Unreadable

# A reply that is still being written waits. After this long without a change, it was cut off.
_QUIET_MS = 5 * 60 * 1000
_BUSY = " busy"


def discover(source: Source) -> Iterator[Unit | Unreadable]:
    found = list(_in_databases(source))
    taken = {one.id for one in found if isinstance(one, Listed)}
    found += json_storage.sessions(source.path / STORAGE_FOLDER, taken)
    parents = {one.id: one.parent_id for one in found if isinstance(one, Listed)}
    for one in found:
        if isinstance(one, Unreadable):
            yield one
        elif checked_id(one.id):
            is_busy = 0 <= time.time() * 1000 - one.updated_ms < _QUIET_MS
            yield Unit(
                one.path,
                AGENT.session(one.id, checked_id(_main_session(one.id, parents))),
                FileRole.TRANSCRIPT,
                name=f"{one.id}.jsonl",
                signature=f"{one.updated_ms} {key_of(one.state)}{_BUSY if is_busy else ''}",
                size=one.size,
                shares_path=True,
            )


@contextmanager
def snapshot(unit: Unit) -> Iterator[Snapshot]:
    store = json_storage if unit.path.endswith(".json") else database
    stored = store.load(unit.path, AGENT.own_id(unit.session.id))
    if stored is None:
        raise FileNotFoundError(unit.path)
    messages = list(map(_without_diffs, stored.messages))
    if unit.signature.endswith(_BUSY) and messages and _is_unfinished(messages[-1]):
        messages.pop()
    data = msgspec.json.Encoder().encode_lines([{"session": stored.header}, *messages])
    modified_at, _ = times.parse_time(int(unit.signature.split()[0]))
    yield Snapshot.of_bytes(data, modified_at or clock.now(), unit.signature)


def _in_databases(source: Source) -> Iterator[Listed | Unreadable]:
    rest, name = ([], "*") if source.is_file else ([DATABASES], "*.db")
    for one in file_patterns.walk(str(source.path), rest, name):
        try:
            yield from [one] if isinstance(one, Unreadable) else database.sessions(one.path)
        except sqlite3.Error as error:
            yield Unreadable(one.path, str(error))


def _main_session(own_id: str, parents: dict[str, str]) -> str:
    """Return the id at the top of its line of parents, which may be one that has gone."""
    line = [own_id]
    while (parent := parents.get(line[-1])) and parent not in line:
        line.append(parent)
    return line[-1]


def _without_diffs(message: dict[str, Any]) -> dict[str, Any]:
    """After every step, OpenCode works out anew a summary of the turn's edits, on its prompt."""
    if message.get("role") == "user":
        message.pop("summary", None)
    return message


def _is_unfinished(message: dict[str, Any]) -> bool:
    is_reply = "assistant" in (message.get("role"), message.get("type"))
    return is_reply and not value_at(message, "time", "completed")
