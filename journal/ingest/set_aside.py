"""Giving back to its session a set-aside transcript that an earlier release stored as a session."""

import sqlite3

from journal.agents import registry
from journal.config import Config
from journal.derive import removal
from journal.model.sessions import SessionRef
from journal.store import archive, erasure, marks, sightings, sqlite_errors, staleness
from journal.store.archive import Generation
from journal.store.archive_writer import ArchiveWriter
from journal.store.transactions import Attempt


def original_of(session: SessionRef) -> SessionRef:
    if not registry.knows(session.agent):
        return session
    return session._replace(id=registry.get(session.agent).original_name(session.id))


def as_original(file: Generation) -> Generation:
    """Describe a file as it is filed once its session has been joined to the original."""
    session = original_of(file.session)
    if session == file.session:
        return file
    name = registry.get(file.agent).original_name(file.name)
    return file._replace(session_id=session.id, family=session.family_id, name=name)


def join_originals(db: sqlite3.Connection, config: Config, machine_id: str) -> None:
    """One that has lost bytes, or whose original is forgotten, stays a session of its own."""
    with Attempt(db) as listing:
        stored, forgotten = {file.session for file in archive.everything(db)}, marks.forgotten(db)
    for copy in () if listing.error else sorted(stored):
        original = original_of(copy)
        if original == copy or original.id in forgotten:
            continue
        with Attempt(db) as attempt:
            files = archive.of_session(db, copy.id)
            if not any(file.is_incomplete for file in files):
                _move(db, files, copy, original)
                removal.remove_sessions(db, config, machine_id, [copy])
        if attempt.error and not sqlite_errors.is_damage(attempt.error):
            raise attempt.error


def _move(
    db: sqlite3.Connection, files: list[Generation], copy: SessionRef, original: SessionRef
) -> None:
    for file in files:
        added = ArchiveWriter(db).add(as_original(file).key, archive.snapshot(db, file))
        sightings.move_to_generation(db, copy.id, file.id, added.file_id)
    sightings.move_to_session(db, copy.id, original.id)
    erasure.move_erasures(db, copy.id, original.id)
    marks.copy_current(db, copy.id, original.id)
    staleness.on_checkpoint_invalid(db, original.id)
