"""Reading the header that says whose a transcript is."""

from journal import decoding
from journal.agents.common import lenient_json
from journal.agents.common.fields import Object
from journal.model.sources import Snapshot

# A header may hold all of a project's instructions.
_USUAL_BYTES, _MAX_BYTES = 2**16, 2**20


def object_of(snapshot: Snapshot) -> Object | None:
    """Return None while the line is being written, and an empty object if it is damaged."""
    start = snapshot.read(0, _USUAL_BYTES)
    start = start if b"\n" in start else snapshot.read(0, _MAX_BYTES)
    line, newline, _ = decoding.decode(start).partition("\n")
    if found := lenient_json.object_in(line):
        return found
    is_begun = not newline and snapshot.size < _MAX_BYTES and line[:1] in ("", "{")
    return None if is_begun else {}
