"""One step of deriving a session: from a checkpoint, through a stretch of its archive, to a batch.

A step only reads the database, so any process can run it.
"""

import sqlite3
from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct, field

from journal.agents import registry
from journal.agents.common import run_reader
from journal.agents.common.line_reader import Items
from journal.derive import checkpoint_codec, history_sessions, irreplaceable_rows, transcript_reader
from journal.derive.row_builder import MAX_TEXT_BYTES
from journal.derive.session_parser import ParserState, SessionParser
from journal.derive.step_types import Job, StepResult
from journal.model.events import Bookmark
from journal.model.keys import key_of
from journal.model.kinds import FileRole
from journal.model.rows import Batch
from journal.store import archive
from journal.store.archive import Generation

# This bounds the size of a batch, and so the memory in use, however long a session is.
STEP_BYTES = 8 * 2**20
_RUN_BYTES = 2**20

# A generation's id and size.
_Version = tuple[int, int]


class Checkpoint(Struct):
    state: ParserState = field(default_factory=ParserState)
    order: list[_Version] = []  # the transcript's generations, in reading order
    current: int = 0  # those before this one have been read to their ends
    bookmark: Bookmark = field(default_factory=Bookmark)
    earlier_prompts: int = 0  # a hash of those taken from the prompt history
    side_files: dict[str, _Version | None] = {}  # each that was asked for, as it was then
    is_catching_up: bool = False  # it is reading records that have rows, and must not count them


def run(db: sqlite3.Connection, job: Job) -> StepResult:
    side_files = _SideFiles(db, job.session.family_id)
    saved = checkpoint_codec.decode(job.checkpoint, Checkpoint)
    if saved and any(side_files.version(name) != was for name, was in saved.side_files.items()):
        saved = None
    files = _order_after(db, saved, job.transcripts) if saved else None
    if files is None:
        saved, files = None, transcript_reader.in_reading_order(db, job.transcripts)
    history = history_sessions.in_time_order(db, job)
    earlier = history_sessions.prompts_before(db, history, files)
    earlier_key = key_of(repr([record.events for record in earlier]))
    if saved and saved.earlier_prompts != earlier_key:
        saved = None
    kept = None if saved else _state_after_irreplaceable_rows(db, job)
    if kept and kept.facts.is_history:
        return history_sessions.parse(db, job, kept)

    is_from_start = not (saved or kept)
    point = saved or Checkpoint(kept or ParserState(), earlier_prompts=earlier_key)
    point.order = [(file.id, file.size) for file in files]
    point.is_catching_up |= kept is not None
    facts = point.state.facts
    facts.pastes = history_sessions.pastes_in(history)
    batch = Batch(job.session.id, job.number, replaces_all=job.has_rows and is_from_start)
    if saved and facts.started_at:
        batch.follows = point.state.cursor.position
    parser = SessionParser(job.session, point.state, batch, lambda at: side_files.read(at, point))
    if is_from_start:
        for record in earlier:
            parser.add(record)
        facts.has_conversation = False
    is_last = _parse_some(db, files, point, parser)
    parser.complete_facts()
    if point.is_catching_up:
        batch.record_types, batch.damaged_lines = {}, {}
        point.is_catching_up = not is_last
    if is_last and job.history and not facts.has_conversation:
        return history_sessions.parse(db, job, kept=None)
    return StepResult(
        batch,
        facts=checkpoint_codec.encode(facts),
        checkpoint=checkpoint_codec.encode(point),
        bytes_read=sum(file.size for file in files[: point.current]) + point.bookmark.offset,
        is_last=is_last,
    )


class _SideFiles:
    """The longest generation of each of a family's side files."""

    def __init__(self, db: sqlite3.Connection, family_id: str) -> None:
        self._db = db
        self._family_id = family_id

    @cached_property
    def _by_name(self) -> dict[str, Generation]:
        files = archive.undamaged(archive.of_role(self._db, self._family_id, FileRole.SIDE))
        return {file.name: file for file in sorted(files, key=lambda f: (f.size, f.modified_at))}

    def version(self, name: str) -> _Version | None:
        file = self._by_name.get(name)
        return (file.id, file.size) if file else None

    def read(self, side_file: str, point: Checkpoint) -> bytes | None:
        """Read one, and note in the checkpoint that the rows now depend on it."""
        name = f"{self._family_id}/{side_file}"
        point.side_files[name] = self.version(name)
        point.state.facts.side_files.add(name)
        file = self._by_name.get(name)
        return archive.read(self._db, file, 0, MAX_TEXT_BYTES + 1) if file else None


def _order_after(
    db: sqlite3.Connection, point: Checkpoint, transcripts: list[Generation]
) -> list[Generation] | None:
    """Put the generations in reading order, if that begins with what the checkpoint has read."""
    new = {file.id: file for file in transcripts}
    known = [new.pop(file_id) for file_id, _ in point.order if file_id in new]
    versions = [(file.id, file.size) for file in known]
    if not known or len(known) < len(point.order):
        return None
    if versions[: point.current] != point.order[: point.current]:
        return None
    if versions == point.order and not new:
        return known
    finished, current = known[: point.current], known[point.current]
    rest = transcript_reader.in_reading_order(db, [*known[point.current :], *new.values()])
    if rest[0] != current or (
        finished and transcript_reader.comes_before(db, current, finished[-1])
    ):
        return None
    return finished + rest


def _state_after_irreplaceable_rows(db: sqlite3.Connection, job: Job) -> ParserState | None:
    """Return None where the archive can give all of the session's rows again."""
    if not (job.has_rows and (job.may_lack_records or job.lacks_side_file)):
        return None
    files = job.transcripts + job.history
    if not job.lacks_side_file and irreplaceable_rows.are_all_archived(db, job.number, files):
        return None
    state = irreplaceable_rows.parser_state(db, job.session.id, job.number)
    # A transcript that turns up always takes the place of prompts from the history.
    return None if state.facts.is_history and job.transcripts else state


def _parse_some(
    db: sqlite3.Connection, files: list[Generation], point: Checkpoint, parser: SessionParser
) -> bool:
    """Parse about `STEP_BYTES`, moving the checkpoint on. Return whether that reached the end."""
    allowance = STEP_BYTES
    for file in files[point.current :]:
        bookmark = point.bookmark
        stop = bookmark.offset + allowance
        pieces = transcript_reader.utf8_bytes(db, file, bookmark.offset)
        reading = run_reader.read(registry.get(file.agent), pieces, bookmark)
        for items in _in_runs(reading, bookmark, stop):
            for item in items:
                parser.add(item)
            if bookmark.offset >= stop:
                return False
        if file is not files[-1]:
            allowance = stop - bookmark.offset
            point.current += 1
            point.bookmark = transcript_reader.start_after(db, file, files[point.current])
            parser.start_generation()
    return True


def _in_runs(reading: Iterator[Items], bookmark: Bookmark, stop: int) -> Iterator[Items]:
    """Join what a reader yields. Reading many records and then parsing many is a tenth quicker."""
    run: Items = []
    end = min(bookmark.offset + _RUN_BYTES, stop)
    for items in reading:
        run += items
        if bookmark.offset >= end:
            yield run
            run, end = [], min(bookmark.offset + _RUN_BYTES, stop)
    if run:
        yield run
