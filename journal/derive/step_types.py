"""What goes to a parse step and what comes back, perhaps between processes."""

from msgspec import Struct

from journal.model.rows import Batch
from journal.model.sessions import SessionRef
from journal.store.archive import Generation


class Job(Struct):
    session: SessionRef
    number: int
    transcripts: list[Generation]  # these two have none that is known to be damaged
    history: list[Generation]
    checkpoint: bytes | None
    has_rows: bool
    may_lack_records: bool  # the archive has lost bytes of the transcript or the history
    lacks_side_file: bool


class StepResult(Struct):
    batch: Batch
    facts: bytes
    checkpoint: bytes | None
    bytes_read: int
    is_last: bool
