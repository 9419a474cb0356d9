"""Erasing sessions so that their text is in no byte of the journal, and keeping them out."""

import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from journal.agents.claude_code import layout
from journal.config import Config
from journal.derive.finalizer import Settler
from journal.errors import BusyError, JournalError, NotFoundError
from journal.ingest import deriving, pipeline, prompt_history
from journal.ingest.healing import Healer
from journal.query import forget_impact, sessions
from journal.query.filters import Filters
from journal.store import (
    archive,
    database,
    derivations,
    erasure,
    journal_state,
    marks,
    observations,
    problems,
    repair_files,
    session_writer,
    sqlite_errors,
)
from journal.store.row_writer import RowWriter
from journal.text import without_surrogates


class Forgotten(NamedTuple):
    forgotten: list[str]
    source_files: list[str]  # still on disk
    repeated_in: list[str]  # sessions that hold copies of its records
    other_copies: list[str]  # damaged and spare journals beside this one, left as they are


def forget(config: Config, session_ids: list[str]) -> Forgotten:
    # Other files may hold summaries of records that have not been read yet.
    with database.reading(config.db) as db:
        erasure.require_room_to_scrub(db, config.db)
        known = forget_impact.source_files(
            db, journal_state.get(db, journal_state.MACHINE) or "", session_ids
        )
    if paths := [Path(path) for path in known if Path(path).stem in session_ids]:
        with suppress(BusyError):
            pipeline.ingest(config, paths, background=True)

    with database.writing(config.db) as db:
        with database.transaction(db):
            machine_id = observations.this_machine(db, config.machine)
            prepare(db, config, machine_id)
            members = _with_subagents(db, session_ids)
            source_files = forget_impact.source_files(db, machine_id, members)
            repeated_in = forget_impact.sessions_with_copies(db, members)
            for session_id in session_ids:
                marks.record(db, session_id, "forget", "", True)
            erase(db, config, machine_id, session_ids)
            deriving.run(db, config, machine_id, deriving.CHANGED_ONLY, force=True)
            repeated_in += sorted(problems.subjects(db, "unscrubbed") - {"", *repeated_in})
        erasure.scrub(db)
    others = list(map(str, repair_files.existing(config.db)))
    return Forgotten(session_ids, source_files, repeated_in, others)


def undo(config: Config, prefixes: list[str]) -> list[str]:
    """Let the next ingest read these sessions again, if their files are still there."""
    with database.writing(config.db) as db, database.transaction(db):
        forgotten = marks.forgotten(db)
        lifted = [_only_one(prefix, forgotten) for prefix in prefixes]
        for session_id in lifted:
            marks.record(db, session_id, "forget", "", False)
            erasure.lift(db, session_id)
    return lifted


def prepare(db: sqlite3.Connection, config: Config, machine_id: str) -> None:
    """Call this before `erase`. It commits."""
    # The scrub at the end reads every page, and must not be what finds a bad one.
    with database.second_connection(db) as reader:
        if sqlite_errors.has_damaged_pages(reader):
            raise sqlite_errors.damaged(config.db, "it has a bad page, so nothing was forgotten")
    # Rows that lag behind the archive would not show all that points into these sessions.
    deriving.run(db, config, machine_id, deriving.CHANGED_ONLY)
    # No line can be taken out of a damaged share of the history.
    healer = Healer(db, config, machine_id)
    healer.check([file for file in archive.everything(db) if file.role == "history"])
    healer.accept_losses(f for f in archive.incomplete(db) if f.role == "history")


def erase(db: sqlite3.Connection, config: Config, machine_id: str, session_ids: list[str]) -> None:
    """Delete inside the caller's transaction. The caller then refreshes by force, and scrubs."""
    remember_keys(db, db, session_ids)
    numbers = {id_: derivations.start(db, id_).number for id_ in _with_subagents(db, session_ids)}
    writer = RowWriter(db)
    for session_id, number in numbers.items():
        writer.clear(session_id, number)
        session_writer.remove(db, writer.index, session_id, number)
    erasure.delete_sessions(db, numbers)
    Settler(db, writer.index, config, machine_id).settle(writer.flush())
    prompt_history.erase_forgotten(db)


def remember_keys(
    db: sqlite3.Connection, holder: sqlite3.Connection, session_ids: list[str]
) -> None:
    """Note in `db` what points into these sessions, going by their rows in `holder`."""
    members = _with_subagents(holder, session_ids)
    for session_id in session_ids:
        scopes = ["", *forget_impact.history_scopes(holder, session_id)]
        prompts = forget_impact.prompts(holder, session_id)
        keys = [
            prompt_history.prompt_key(at, scope, text) for at, text in prompts for scope in scopes
        ]
        keys += prompt_history.unknown_line_keys(holder, session_id, [text for _, text in prompts])
        keys += forget_impact.own_record_keys(
            holder, _with_subagents(holder, [session_id]), members
        )
        erasure.remember_keys(db, session_id, keys)


def _with_subagents(db: sqlite3.Connection, session_ids: Iterable[str]) -> list[str]:
    members = set(session_ids)
    return sorted(members | {f.session_id for id_ in members for f in archive.of_family(db, id_)})


def _only_one(prefix: str, forgotten: set[str]) -> str:
    found = (
        [prefix] if prefix in forgotten else sorted(f for f in forgotten if f.startswith(prefix))
    )
    if not found or not prefix:
        raise NotFoundError(f"No forgotten session has an id that starts with {prefix!r}.")
    if len(found) > 1:
        raise JournalError(f"{prefix} fits several forgotten sessions: {', '.join(found)}.")
    return found[0]


def find(db: sqlite3.Connection, prefix: str) -> str:
    """Also finds a session that is archived but has no row, as when it could not be indexed."""
    try:
        return sessions.find(db, prefix).id
    except NotFoundError:
        found = {
            file.session_id for file in archive.of_sessions_starting(db, without_surrogates(prefix))
        }
        if prefix and (prefix in found or len(found) == 1):
            return prefix if prefix in found else found.pop()
        raise


def of_project(db: sqlite3.Connection, project: str) -> list[str]:
    """A name that fits two projects is refused: this is no place for a guess."""
    found = sessions.recent(db, Filters(project=project, include_trivial=True), limit=None)
    if len(names := sorted({session.project for session in found})) > 1:
        raise JournalError(f"{project} fits several projects: {', '.join(names)}. Name one.")
    ids = [session.id for session in found]
    folders = {session.launch_dir for session in found if not session.launched_elsewhere}
    folders |= {layout.encode(session.project_path) for session in found}
    return ids + forget_impact.archived_without_rows(db, folders, ids)
