"""Erasing sessions so that their text is in no byte of the journal, and keeping them out."""

import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from journal.agents import registry
from journal.config import Config
from journal.derive import removal
from journal.errors import BusyError, JournalError, NotFoundError
from journal.ingest import deriving, forgotten_history, pipeline, set_aside, sources
from journal.ingest.healing import Healer
from journal.model.kinds import FileRole, MarkKind, ProblemKind
from journal.query import filters, forget_impact, sessions
from journal.query.filters import Filters
from journal.query.forget_impact import RowlessFamily, SourceFile
from journal.query.sessions import Session
from journal.store import (
    archive,
    database,
    erasure,
    machines,
    marks,
    problems,
    repair_leftovers,
    session_lookups,
    session_refs,
    sqlite_errors,
    transactions,
)
from journal.store.transactions import transaction
from journal.text import one_line, without_surrogates


class Forgotten(NamedTuple):
    forgotten: list[str]
    shared_files: list[str]  # source files that hold other sessions too
    source_files: list[str]  # still on disk
    repeated_in: list[str]  # sessions that hold copies of its records
    other_copies: list[str]  # damaged and rescue journals beside this one, which are not changed


def forget(config: Config, session_ids: list[str]) -> Forgotten:
    with database.reading(config.db) as db:
        erasure.require_room_to_scrub(db, config.db)
        machine_id = machines.own_id(db)
        on_disk = forget_impact.source_files(db, machine_id, session_ids)
    # Other files may hold summaries of records that have not been read yet.
    if transcripts := [Path(file.path) for file in on_disk if _can_be_ingested_alone(file)]:
        with suppress(BusyError):
            pipeline.ingest(config, transcripts, background=True)
    with database.writing(config.db) as db:
        with transaction(db):
            machine_id = machines.this_machine(db, config.machine)
            prepare(db, config, machine_id)
            members = _with_subagents(db, session_ids)
            on_disk = forget_impact.source_files(db, machine_id, members)
            repeated_in = forget_impact.sessions_with_copies(db, members)
            for session_id in session_ids:
                marks.record(db, session_id, MarkKind.FORGET)
            erase(db, config, machine_id, session_ids)
            deriving.derive_stale(db, config, machine_id, deriving.CHANGED_ONLY, force=True)
            repeated_in += sorted(
                problems.subjects(db, ProblemKind.UNSCRUBBED) - {"", *repeated_in}
            )
        erasure.scrub(db)
    return Forgotten(
        forgotten=session_ids,
        source_files=[file.path for file in on_disk if not file.is_shared],
        shared_files=[file.path for file in on_disk if file.is_shared],
        repeated_in=repeated_in,
        other_copies=list(map(str, repair_leftovers.existing(config.db))),
    )


def undo(config: Config, prefixes: list[str]) -> list[str]:
    """Let the next ingest read these sessions again, if their files are still there."""
    with database.writing(config.db) as db, transaction(db):
        forgotten = marks.forgotten(db)
        last = {sessions.LAST: marks.last_forgotten(db) or sessions.LAST}
        session_ids = [_find_forgotten(last.get(one, one), forgotten) for one in prefixes]
        for session_id in session_ids:
            marks.record(db, session_id, MarkKind.FORGET, is_set=False)
            erasure.delete_tombstones(db, session_id)
    return session_ids


def prepare(db: sqlite3.Connection, config: Config, machine_id: str) -> None:
    """Get the journal into a state in which `erase` can do all of its work."""
    # The scrub at the end reads every page, and must not be what finds a bad one.
    with transactions.second_connection(db) as reader:
        if sqlite_errors.has_damaged_pages(reader):
            raise sqlite_errors.damaged(config.db, "it has a bad page, so nothing was forgotten")
    # Rows that lag behind the archive would not show all that points into these sessions.
    deriving.derive_stale(db, config, machine_id, deriving.CHANGED_ONLY)
    # No line can be taken out of a damaged file of the prompt history.
    healer = Healer(db, config, machine_id)
    healer.check([file for file in archive.everything(db) if file.role == FileRole.HISTORY])
    healer.accept_losses(file for file in archive.incomplete(db) if file.role == FileRole.HISTORY)


def erase(db: sqlite3.Connection, config: Config, machine_id: str, session_ids: list[str]) -> None:
    """Delete these families. The caller then derives what is stale, with `force`, and scrubs."""
    remember_keys(db, db, session_ids)
    members = [session_refs.get(db, id_) for id_ in _with_subagents(db, session_ids)]
    removal.remove_sessions(db, config, machine_id, members)
    removal.remove_unused_directories(db, config, machine_id)
    erasure.schedule_scrub(db)
    forgotten_history.erase_from_archive(db)


def remember_keys(
    db: sqlite3.Connection, holder: sqlite3.Connection, session_ids: list[str]
) -> None:
    """Store in `db` hashes of what points into these sessions, going by their rows in `holder`."""
    going = _with_subagents(holder, session_ids)
    for session_id in session_ids:
        launch_dirs = registry.get(session_refs.get(holder, session_id).agent).launch_dirs
        # Encoding a long name again takes off its hash, which a line of history does not have.
        folders = map(launch_dirs.encode, forget_impact.launch_dirs(holder, session_id))
        scopes = ["", *folders, *forget_impact.origins(holder, session_id)]
        prompts = forget_impact.prompts(holder, session_id)
        keys = [
            forgotten_history.prompt_key(timestamp, scope, spelling)
            for timestamp, text in prompts
            for spelling in forgotten_history.spellings(text)
            for scope in scopes
        ]
        keys += forgotten_history.unknown_line_keys(holder, session_id, [t for _, t in prompts])
        keys += forget_impact.own_record_keys(holder, _with_subagents(holder, [session_id]), going)
        erasure.remember_keys(db, session_id, keys)


def find(db: sqlite3.Connection, prefix: str) -> str:
    """Find a session's id, even if it is archived but has no row, as when its parse failed."""
    try:
        session = sessions.find(db, prefix)
    except NotFoundError:
        found = {
            file.session_id for file in archive.of_sessions_starting(db, without_surrogates(prefix))
        }
        if prefix and (prefix in found or len(found) == 1):
            return prefix if prefix in found else found.pop()
        raise
    if prefix.strip() == sessions.LAST != session.id:
        _require_no_later_session(db, session)
    return session.id


def _require_no_later_session(db: sqlite3.Connection, last: Session) -> None:
    """`last` passes over trivial sessions, and one of those may be what should be erased."""
    latest = sessions.last(db, include_trivial=True)
    if latest.id != last.id:
        trivial, other = (
            f"{sessions.short_id(db, one.id)} ({one_line(one.title, 40)})" for one in (latest, last)
        )
        raise JournalError(
            f"`last` could mean the trivial session {trivial}, or {other} before it. Give the id."
        )


def of_project(db: sqlite3.Connection, project: str) -> list[str]:
    """List the ids to forget for a project. A name that fits two projects is refused."""
    found = sessions.recent(db, Filters(project=project, include_trivial=True), limit=None)
    if len(names := sorted({session.project for session in found})) > 1:
        raise JournalError(f"{project} fits several projects: {', '.join(names)}. Name one.")
    # The name of one clone does not stand for the others here, as it does in a filter.
    named = filters.named_paths(db, project)
    if named and named.keys().isdisjoint(named.values()):
        clone, *others = sorted(named)
        if others:
            raise JournalError(f"{project} fits several clones: {clone}, {others[0]}. Name one.")
        theirs = session_lookups.working_in(db, [clone])
        found = [one._replace(project_path=clone) for one in found if one.id in theirs]
    ids = [session.id for session in found]
    rowless = forget_impact.archived_without_rows(db, ids)
    return ids + sorted({one.family_id for one in rowless if _was_launched_among(one, found)})


def _can_be_ingested_alone(file: SourceFile) -> bool:
    source = sources.try_resolve(Path(file.path)) if file.role == FileRole.TRANSCRIPT else None
    return source is not None and source.agent == file.agent


def _was_launched_among(family: RowlessFamily, project: list[Session]) -> bool:
    launch_dirs = registry.get(family.agent).launch_dirs
    folders = {launch_dirs.encode(path) for path in {session.project_path for session in project}}
    folders |= {
        s.launch_dir for s in project if s.agent == family.agent and not s.launched_elsewhere
    }
    return any(
        family.launch_dir == folder or launch_dirs.is_in_hidden_folder(family.launch_dir, folder)
        for folder in filter(None, folders)
    )


def _with_subagents(db: sqlite3.Connection, session_ids: Iterable[str]) -> list[str]:
    """Set-aside copies that no ingest has joined to their originals yet count too."""
    members = set(session_ids)
    similar = (f.session for id_ in members for f in archive.of_sessions_starting(db, id_))
    members |= {one.id for one in similar if set_aside.original_of(one).id in members}
    return sorted(members | {f.session_id for id_ in members for f in archive.of_family(db, id_)})


def _find_forgotten(prefix: str, forgotten: set[str]) -> str:
    found = (
        [prefix] if prefix in forgotten else sorted(f for f in forgotten if f.startswith(prefix))
    )
    if not found or not prefix:
        raise NotFoundError(f"No forgotten session has an id that starts with {prefix!r}.")
    if len(found) > 1:
        raise JournalError(f"{prefix} fits several forgotten sessions: {', '.join(found)}.")
    return found[0]
