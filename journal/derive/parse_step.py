"""One step of deriving a session: from a checkpoint, through a stretch of its archive, to a batch.

A step only reads the database, so any process can take it.
"""

import sqlite3
from datetime import datetime
from functools import cache

from msgspec import Struct, field

from journal import clock
from journal.agents.claude_code import layout, reader, sidecars
from journal.agents.claude_code.reader import Bookmark
from journal.derive import generations, irreplaceable_rows, state_cache
from journal.derive.row_builder import MAX_TEXT_BYTES
from journal.derive.session_parser import Fold, State
from journal.model.events import Record, Text
from journal.model.rows import Batch
from journal.store import archive, derivations
from journal.store.archive import Generation

# This bounds the size of a batch, and so the memory in use, however long a session is.
STEP_BYTES = 8 * 2**20
# A line of the prompt history is written when a prompt is typed, its record when it is sent.
_SAME_PROMPT_MS = 3_600_000


class Job(Struct):
    session_id: str
    number: int
    transcripts: list[Generation]  # these two have none that is known to be damaged
    history: list[Generation]
    checkpoint: bytes | None
    has_rows: bool
    may_lack_records: bool  # the archive has lost bytes of the transcript or the history
    lacks_side_file: bool


class Checkpoint(Struct):
    state: State = field(default_factory=State)
    order: list[tuple[int, int]] = []  # the id and size of each generation, in reading order
    current: int = 0  # those before this one have been read to their ends
    bookmark: Bookmark = field(default_factory=Bookmark)
    earlier_prompts: int = 0
    side_files: dict[str, tuple[int, int] | None] = {}  # each that was asked for, as it was then
    is_catching_up: bool = False  # with rows that were kept, so it passes much a second time


class Outcome(Struct):
    batch: Batch
    facts: bytes
    checkpoint: bytes | None
    bytes_read: int
    is_done: bool


def take(db: sqlite3.Connection, job: Job) -> Outcome:
    @cache
    def side_files() -> dict[str, Generation]:
        held = archive.sound(archive.of_role(db, layout.family_of(job.session_id), "side"))
        return {file.name: file for file in sorted(held, key=lambda f: (f.size, f.modified_at))}

    def version_of(name: str) -> tuple[int, int] | None:
        file = side_files().get(name)
        return (file.id, file.size) if file else None

    def read_side_file(base_name: str) -> bytes | None:
        name = f"{layout.family_of(job.session_id)}/{layout.TOOL_RESULTS_FOLDER}/{base_name}"
        point.side_files[name] = version_of(name)
        point.state.facts.side_files.add(name)
        file = side_files().get(name)
        return archive.read(db, file, 0, MAX_TEXT_BYTES + 1) if file else None

    saved = state_cache.decode(job.checkpoint, Checkpoint)
    if saved and any(version_of(name) != was for name, was in saved.side_files.items()):
        saved = None
    files = _order_after(db, saved, job.transcripts) if saved else None
    if files is None:
        saved, files = None, generations.in_reading_order(db, job.transcripts)
    earlier = _typed_earlier(db, job, files)
    if saved and saved.earlier_prompts != len(earlier):
        saved = None
    kept = None if saved else _state_of_kept_rows(db, job)
    if kept and kept.facts.is_history:
        return _from_history(db, job, kept)

    point = saved or Checkpoint(kept or State(), earlier_prompts=len(earlier))
    point.order = [(file.id, file.size) for file in files]
    point.is_catching_up |= kept is not None
    batch = Batch(job.session_id, job.number, replaces_all=job.has_rows and not (saved or kept))
    if saved and point.state.facts.started_at:
        batch.follows = point.state.cursor.position
    fold = Fold(point.state, batch, read_side_file)
    if not (saved or kept):
        for record in earlier:
            fold.add(record)
        point.state.facts.has_conversation = False
    is_done = _read_on(db, files, point, fold)
    fold.settle_names()
    if point.is_catching_up:
        batch.record_types, batch.damaged_lines = {}, {}
        point.is_catching_up = not is_done
    facts = point.state.facts
    if is_done and job.history and not facts.has_conversation:
        return _from_history(db, job, None)
    bytes_read = sum(file.size for file in files[: point.current]) + point.bookmark.offset
    return Outcome(batch, state_cache.encode(facts), state_cache.encode(point), bytes_read, is_done)


def _order_after(
    db: sqlite3.Connection, point: Checkpoint, held: list[Generation]
) -> list[Generation] | None:
    """The generations in reading order, if that begins with what the checkpoint has read."""
    by_id = {file.id: file for file in held}
    files = [by_id.pop(file_id) for file_id, _ in point.order if file_id in by_id]
    now = [(file.id, file.size) for file in files]
    if (
        not now
        or len(now) < len(point.order)
        or now[: point.current] != point.order[: point.current]
    ):
        return None
    if now == point.order and not by_id:
        return files
    finished, current = files[: point.current], files[point.current]
    rest = generations.in_reading_order(db, [*files[point.current :], *by_id.values()])
    if rest[0] != current or (finished and generations.comes_before(db, current, finished[-1])):
        return None
    return finished + rest


def _state_of_kept_rows(db: sqlite3.Connection, job: Job) -> State | None:
    """None where the archive can give all of the rows again."""
    if not (job.has_rows and (job.may_lack_records or job.lacks_side_file)):
        return None
    files = job.transcripts + job.history
    if not job.lacks_side_file and irreplaceable_rows.are_all_archived(db, job.number, files):
        return None
    state = irreplaceable_rows.state(db, job.session_id, job.number)
    # As ever, a transcript that turns up takes the place of the prompts.
    return None if state.facts.is_history and job.transcripts else state


def _read_on(
    db: sqlite3.Connection, files: list[Generation], point: Checkpoint, fold: Fold
) -> bool:
    """Returns whether it got to the end."""
    allowance = STEP_BYTES
    for file in files[point.current :]:
        bookmark = point.bookmark
        stop = bookmark.offset + allowance
        for items in reader.read_lines(generations.text_of(db, file, bookmark.offset), bookmark):
            for item in items:
                fold.add(item)
            if bookmark.offset >= stop:
                return False
        if file is not files[-1]:
            allowance = stop - bookmark.offset
            point.current += 1
            point.bookmark = generations.start_after(db, file, files[point.current])
            fold.start_generation()
    return True


def _in_time_order(db: sqlite3.Connection, history: list[Generation]) -> list[Record]:
    found = (
        one for file in history for _, one in sidecars.history_records(archive.whole(db, file))
    )
    return sorted(found, key=lambda record: (record.timestamp, record.identity))


def _typed_earlier(db: sqlite3.Connection, job: Job, files: list[Generation]) -> list[Record]:
    """The history from before a transcript begins, as where all that is left of it is a stub."""
    if not (job.history and files):
        return []
    start = next((one.epoch_ms for one in generations.records(db, files[0]) if one.epoch_ms), 0)
    return [
        one for one in _in_time_order(db, job.history) if one.epoch_ms < start - _SAME_PROMPT_MS
    ]


def _from_history(db: sqlite3.Connection, job: Job, kept: State | None) -> Outcome:
    state = kept or State()
    state.facts.is_history = True
    batch = Batch(job.session_id, job.number, replaces_all=job.has_rows and not kept)
    fold = Fold(state, batch, lambda name: None)
    records = _in_time_order(db, job.history)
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
    return Outcome(batch, state_cache.encode(state.facts), None, 0, True)


def _is_same_prompt(record: Record, text: str, timestamp: str, launch_dir: str | None) -> bool:
    return (
        any(isinstance(event, Text) and event.text == text for event in record.events)
        and abs(datetime.fromisoformat(timestamp).timestamp() * 1000 - record.epoch_ms)
        <= _SAME_PROMPT_MS
        and (not (record.cwd and launch_dir) or layout.encodes_to(record.cwd, launch_dir))
    )
