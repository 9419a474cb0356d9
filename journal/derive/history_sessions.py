"""Deriving rows from the prompt history, for prompts that no transcript holds."""

import sqlite3
from datetime import datetime

from journal import clock
from journal.agents import registry
from journal.agents.capabilities import LaunchDirs
from journal.derive import checkpoint_codec, transcript_reader
from journal.derive.session_parser import ParserState, SessionParser
from journal.derive.step_types import Job, StepResult
from journal.model.events import Record, Text
from journal.model.rows import Batch
from journal.model.sessions import UNNAMED_HISTORY_PREFIX
from journal.store import session_lookups
from journal.store.archive import Generation
from journal.store.session_lookups import TypedPrompt

# A line of the history is written when a prompt is typed, and its record when the prompt is sent.
_SAME_PROMPT_MS = 3_600_000


def prompts_before(
    db: sqlite3.Connection, history: list[Record], transcripts: list[Generation]
) -> list[Record]:
    """Return the history from before a transcript begins, as when only a stub of it is left."""
    if not (history and transcripts):
        return []
    times = (record.epoch_ms for record in transcript_reader.records(db, transcripts[0]))
    start = next(filter(None, times), 0)
    return [one for one in history if one.epoch_ms < start - _SAME_PROMPT_MS]


def parse(db: sqlite3.Connection, job: Job, kept: ParserState | None) -> StepResult:
    """Derive a session of prompts only. `kept` is the state after its irreplaceable rows."""
    state = kept or ParserState()
    state.facts.is_history = True
    batch = Batch(job.session.id, job.number, replaces_all=job.has_rows and not kept)
    parser = SessionParser(job.session, state, batch, read_side_file=lambda name: None)
    records = in_time_order(db, job)
    state.facts.pastes = pastes_in(records)
    in_transcripts = _typed_meanwhile(db, job, records) if records else []
    launch_dirs = registry.get(job.session.agent).launch_dirs
    for record in records:
        if not any(_is_same_prompt(record, prompt, launch_dirs) for prompt in in_transcripts):
            parser.add(record)
    return StepResult(
        batch, checkpoint_codec.encode(state.facts), checkpoint=None, bytes_read=0, is_last=True
    )


def pastes_in(history: list[Record]) -> set[str]:
    return {name for record in history for name in record.pastes}


def in_time_order(db: sqlite3.Connection, job: Job) -> list[Record]:
    records = (record for file in job.history for record in transcript_reader.records(db, file))
    return sorted(records, key=lambda record: (record.timestamp, record.identity))


def _typed_meanwhile(db: sqlite3.Connection, job: Job, records: list[Record]) -> list[TypedPrompt]:
    session = job.session
    return session_lookups.prompts_between(
        db,
        session.agent,
        start=clock.from_epoch((records[0].epoch_ms - _SAME_PROMPT_MS) / 1000),
        end=clock.from_epoch((records[-1].epoch_ms + _SAME_PROMPT_MS) / 1000),
        origin=None if session.id.startswith(UNNAMED_HISTORY_PREFIX) else session.id,
    )


def _is_respaced(record: Record, text: str, sent: str) -> bool:
    """A transcript puts blank lines around a long paste."""
    return bool(record.pastes) and "".join(text.split()) == "".join(sent.split())


def _is_same_prompt(record: Record, prompt: TypedPrompt, launch_dirs: LaunchDirs) -> bool:
    texts = (event.text for event in record.events if isinstance(event, Text))
    if not any(one == prompt.text or _is_respaced(record, one, prompt.text) for one in texts):
        return False
    if record.cwd and prompt.launch_dir and not launch_dirs.matches(record.cwd, prompt.launch_dir):
        return False
    sent_ms = datetime.fromisoformat(prompt.timestamp).timestamp() * 1000
    return abs(sent_ms - record.epoch_ms) <= _SAME_PROMPT_MS
