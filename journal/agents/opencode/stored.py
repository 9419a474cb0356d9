"""A session as either of OpenCode's stores gives it."""

from typing import Any, NamedTuple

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


def decoded(text: str) -> dict[str, Any]:
    """What is no JSON object is kept as text."""
    return lenient_json.object_in(text) or {"undecoded": text}
