"""One step of deriving a session: from a checkpoint, through a stretch of its archive, to a batch.

A step only reads the database, so any process can take it.
"""

import sqlite3
from collections.abc import Iterator
from datetime import datetime
from itertools import chain

import msgspec
from msgspec import Struct, field

from journal import clock
from journal.ingest.calls import MAX_OUTPUT_BYTES
from journal.ingest.fold import Fold, State
from journal.store import archive, derivations
from journal.store.archive import Generation
from journal.store.batch import Batch
from journal.transcript import layout, lines, reader, sidecars
from journal.transcript.events import Record, Text
from journal.transcript.reader import Bookmark

# This bounds the size of a batch, and so the memory in use, however long a session is.
STEP_BYTES = 8 * 2**20
# A line of the prompt history is written when a prompt is typed, its record when it is sent.
_SAME_PROMPT_MS = 3_600_000


class Job(Struct):
    session_id: str
    number: int
    transcripts: list[Generation]  # in reading order
    history: Generation | None
    checkpoint: bytes | None
    has_rows: bool


class Checkpoint(Struct):
    state: State = field(default_factory=State)
    finished: list[tuple[int, int]] = []  # the id and size of each generation read to its end
    current_id: int | None = None
    earlier_prompts: int = 0
    bookmark: Bookmark = field(default_factory=Bookmark)
    side_files: dict[str, tuple[int, int] | None] = {}  # each that was asked for, as it was then


class Outcome(Struct):
    batch: Batch
    facts: bytes
    checkpoint: bytes | None
    bytes_read: int
    is_done: bool


def take(db: sqlite3.Connection, job: Job) -> Outcome:
    saved = msgspec.msgpack.decode(job.checkpoint, type=Checkpoint) if job.checkpoint else None
    earlier = _typed_earlier(db, job)
    if saved and not (saved.earlier_prompts == len(earlier) and _still_holds(db, saved, job)):
        saved = None
    point = saved or Checkpoint(earlier_prompts=len(earlier))
    batch = Batch(job.session_id, job.number, replaces_all=job.has_rows and saved is None)

    if point.state.facts.started_at:
        batch.follows = point.state.cursor.position

    def read_side_file(name: str) -> bytes | None:
        file = _side_file(db, job.session_id, name)
        point.side_files[name] = (file.id, file.size) if file else None
        return archive.read(db, file, 0, MAX_OUTPUT_BYTES + 1) if file else None

    fold = Fold(point.state, batch, read_side_file)
    if saved is None:
        for record in earlier:
            fold.add(record)
        point.state.facts.has_conversation = False
    is_done = _read_on(db, job, point, fold)
    fold.settle_names()
    facts, checkpoint = point.state.facts, msgspec.msgpack.encode(point)
    bytes_read = sum(size for _, size in point.finished) + point.bookmark.offset
    if is_done and job.history and not facts.has_conversation:
        return _from_history(db, job, job.history)
    return Outcome(batch, msgspec.msgpack.encode(facts), checkpoint, bytes_read, is_done)


def in_reading_order(db: sqlite3.Connection, files: list[Generation]) -> list[Generation]:
    """Generations by the times in them, so that the order they were met in makes no difference."""

    def times(file: Generation) -> tuple[list[str], str, int]:
        found = (item for item in reader.read(text_of(db, file)) if isinstance(item, Record))
        # The tilde sorts after any time: a stub or a cut copy comes after the whole.
        return (
            [*filter(None, (item.timestamp for item in found)), "~"],
            file.modified_at,
            -file.size,
        )

    return sorted(files, key=times) if len(files) > 1 else files


def text_of(db: sqlite3.Connection, file: Generation, start: int = 0) -> Iterator[bytes]:
    """A transcript as UTF-8, from `start` in that form."""
    chunks = archive.stream(db, file)
    first = next(chunks, b"")
    chunks = chain([first], chunks)
    if lines.is_utf16(first):
        chunks = lines.from_utf16(chunks)
    elif start >= len(first):
        chunks, start = archive.stream(db, file, start), 0
    for chunk in chunks:
        yield chunk[start:]
        start = max(start - len(chunk), 0)


def _still_holds(db: sqlite3.Connection, point: Checkpoint, job: Job) -> bool:
    done = len(point.finished)
    sides = ((_side_file(db, job.session_id, name), was) for name, was in point.side_files.items())
    return (
        [(file.id, file.size) for file in job.transcripts[:done]] == point.finished
        and [file.id for file in job.transcripts[done : done + 1]] == [point.current_id]
        and all(((file.id, file.size) if file else None) == was for file, was in sides)
    )


def _read_on(db: sqlite3.Connection, job: Job, point: Checkpoint, fold: Fold) -> bool:
    """Returns whether it got to the end."""
    for file in job.transcripts[len(point.finished) :]:
        point.current_id = file.id
        bookmark = point.bookmark
        stop = bookmark.offset + STEP_BYTES
        for items in reader.read_lines(text_of(db, file, bookmark.offset), bookmark):
            for item in items:
                fold.add(item)
            if bookmark.offset >= stop:
                return False
        if file is not job.transcripts[-1]:
            point.finished.append((file.id, file.size))
            point.bookmark = Bookmark()
            fold.start_generation()
    return True


def _side_file(db: sqlite3.Connection, session_id: str, name: str) -> Generation | None:
    family = layout.family_of(session_id)
    held = archive.of_file(db, family, "side", f"{family}/{layout.TOOL_RESULTS_FOLDER}/{name}")
    return max(held, key=lambda file: (file.size, file.modified_at), default=None)


def history_records(db: sqlite3.Connection, file: Generation) -> list[tuple[bytes, Record]]:
    return sidecars.history_records(archive.whole(db, file))


def _in_time_order(db: sqlite3.Connection, history: Generation) -> list[Record]:
    records = (record for _, record in history_records(db, history))
    return sorted(records, key=lambda record: (record.timestamp, record.identity))


def _typed_earlier(db: sqlite3.Connection, job: Job) -> list[Record]:
    """The history from before a transcript begins, as where all that is left of it is a stub."""
    if not (job.history and job.transcripts):
        return []
    items = reader.read(text_of(db, job.transcripts[0]))
    start = next((item.epoch_ms for item in items if isinstance(item, Record) and item.epoch_ms), 0)
    return [
        one for one in _in_time_order(db, job.history) if one.epoch_ms < start - _SAME_PROMPT_MS
    ]


def _from_history(db: sqlite3.Connection, job: Job, file: Generation) -> Outcome:
    state = State()
    state.facts.is_history = True
    batch = Batch(job.session_id, job.number, replaces_all=job.has_rows)
    fold = Fold(state, batch, lambda name: None)
    records = _in_time_order(db, file)
    is_named = not job.session_id.startswith(layout.UNNAMED_HISTORY_PREFIX)
    elsewhere = records and derivations.prompts_between(
        db,
        clock.from_epoch((records[0].epoch_ms - _SAME_PROMPT_MS) / 1000),
        clock.from_epoch((records[-1].epoch_ms + _SAME_PROMPT_MS) / 1000),
        origin=job.session_id if is_named else None,
    )
    for record in records:
        if not any(_is_same_prompt(record, *prompt) for prompt in elsewhere or ()):
            fold.add(record)
    return Outcome(batch, msgspec.msgpack.encode(state.facts), None, 0, True)


def _is_same_prompt(record: Record, text: str, timestamp: str, launch_dir: str | None) -> bool:
    return (
        any(isinstance(event, Text) and event.text == text for event in record.events)
        and abs(datetime.fromisoformat(timestamp).timestamp() * 1000 - record.epoch_ms)
        <= _SAME_PROMPT_MS
        and (not (record.cwd and launch_dir) or layout.encodes_to(record.cwd, launch_dir))
    )
