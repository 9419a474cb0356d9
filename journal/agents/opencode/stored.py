"""A session as either of OpenCode's stores gives it."""

from typing import Any, NamedTuple

import msgspec

from journal.agents.common import lenient_json
from journal.agents.common.fields import Object


class Listed(NamedTuple):
    path: str
    id: str
    parent_id: str
    state: str  # different whenever its rows are
    updated_ms: int
    size: int  # an estimate


class Stored(NamedTuple):
    header: Object
    messages: list[dict[str, Any]]  # in order, each with its `id`, and in 1.x with its `parts`


def decoded(data: bytes) -> dict[str, Any]:
    """What is no JSON object is kept as text."""
    return lenient_json.parse(data, dict[str, Any]) or {"undecoded": data.decode(errors="replace")}


def part(part_id: object, data: bytes) -> dict[str, Any]:
    """Parts are most of a session, so their JSON is passed on without being decoded."""
    try:
        return {"id": part_id, "data": msgspec.Raw(msgspec.json.format(data, indent=-1))}
    except (msgspec.DecodeError, RecursionError):
        return {"id": part_id, "data": decoded(data)}
