"""Erasing sessions so that their text is in no byte of the journal, and keeping them out."""

import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from journal.config import Config
from journal.errors import BusyError, JournalError, NotFoundError
from journal.ingest import history, pipeline, refresh, step
from journal.ingest.settle import Settler
from journal.query import remains, sessions
from journal.query.filters import Filters
from journal.store import archive, database, derivations, erasure, marks, observations, state
from journal.store import sessions as session_rows
from journal.store.archiver import Archiver, reader
from journal.store.rows import RowWriter


class Forgotten(NamedTuple):
    forgotten: list[str]
    source_files: list[str]  # still on disk
    repeated_in: list[str]  # sessions that hold copies of its records


def forget(config: Config, session_ids: list[str]) -> Forgotten:
    # Other files may hold summaries of records that have not been read yet.
    with database.reading(config.db) as db:
        known = remains.source_files(db, state.get(db, state.MACHINE) or "", session_ids)
    if paths := [Path(path) for path in known if Path(path).stem in session_ids]:
        with suppress(BusyError):
            pipeline.ingest(config, paths, in_passing=True)

    with database.writing(config.db) as db:
        with database.transaction(db):
            machine_id = observations.this_machine(db, config.machine)
            members = _with_subagents(db, session_ids)
            outcome = Forgotten(
                session_ids,
                remains.source_files(db, machine_id, members),
                remains.repeating(db, members),
            )
            for session_id in session_ids:
                marks.record(db, session_id, "forget", "", True)
            erase(db, config, machine_id, session_ids)
        erasure.scrub(db)
    return outcome


def undo(config: Config, prefixes: list[str]) -> list[str]:
    """Let the next ingest read these sessions again, if their files are still there."""
    with database.writing(config.db) as db, database.transaction(db):
        forgotten = marks.forgotten(db)
        lifted = [_only_one(prefix, forgotten) for prefix in prefixes]
        for session_id in lifted:
            marks.record(db, session_id, "forget", "", False)
            erasure.lift(db, session_id)
    return lifted


def erase(db: sqlite3.Connection, config: Config, machine_id: str, session_ids: list[str]) -> None:
    """Delete inside the caller's transaction. The caller scrubs once that is committed."""
    # Rows that lag behind the archive would not show all that points into these sessions.
    refresh.run(db, config, machine_id, atomic=True)
    members = _with_subagents(db, session_ids)
    for session_id in session_ids:
        scopes = ["", *remains.known_as(db, session_id)]
        prompts = [
            history.prompt_key(timestamp, scope, text)
            for timestamp, text in remains.prompts(db, session_id)
            for scope in scopes
        ]
        keys = remains.own_record_keys(db, _with_subagents(db, [session_id]), members)
        erasure.remember_keys(db, session_id, [*keys, *prompts])
    numbers = {id_: derivations.start(db, id_).number for id_ in members}
    writer = RowWriter(db)
    writer.clear(numbers)
    for session_id, number in numbers.items():
        session_rows.remove(db, writer.index, session_id, number)
    erasure.delete_sessions(db, members)
    Settler(db, writer.index, config, machine_id).settle(writer.flush())
    _erase_other_history(db)
    refresh.run(db, config, machine_id, atomic=True, force=True)


def _with_subagents(db: sqlite3.Connection, session_ids: Iterable[str]) -> list[str]:
    members = set(session_ids)
    return sorted(members | {f.session_id for id_ in members for f in archive.of_family(db, id_)})


def _erase_other_history(db: sqlite3.Connection) -> None:
    for file in archive.everything(db):
        if file.role == "history":
            records = step.history_records(db, file)
            kept = [line + b"\n" for line, r in records if not history.forgotten_owner(db, r)]
            if len(kept) < len(records):
                data = b"".join(kept)
                Archiver(db).replace(file, reader(data), len(data))
                derivations.mark_stale(db, [file.session_id])


def _only_one(prefix: str, forgotten: set[str]) -> str:
    found = (
        [prefix] if prefix in forgotten else sorted(f for f in forgotten if f.startswith(prefix))
    )
    if not found or not prefix:
        raise NotFoundError(f"No forgotten session has an id that starts with {prefix!r}.")
    if len(found) > 1:
        raise JournalError(f"{prefix} fits several forgotten sessions: {', '.join(found)}.")
    return found[0]


def of_project(db: sqlite3.Connection, project: str) -> list[str]:
    """A name that fits two projects is refused: this is no place for a guess."""
    found = sessions.recent(db, Filters(project=project, include_trivial=True), limit=None)
    if len(names := sorted({session.project for session in found})) > 1:
        raise JournalError(f"{project} fits several projects: {', '.join(names)}. Name one.")
    folders = [session.launch_dir for session in found if not session.launched_elsewhere]
    return [session.id for session in found] + remains.summary_files(db, folders)
