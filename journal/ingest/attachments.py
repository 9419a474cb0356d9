"""Finding the plans, tasks and pastes that have changed. Only the rows say whose each is."""

import os
import sqlite3
from collections.abc import Iterable

from journal.agents import registry
from journal.agents.capabilities import TeamMember
from journal.model.kinds import FileRole, LabelKind
from journal.model.sources import Source, Unit
from journal.store import derivations, session_lookups, session_refs, sightings
from journal.text import without_surrogates


def changed(db: sqlite3.Connection, machine_id: str, source: Source) -> list[Unit]:
    attachments = registry.get(source.agent).attachments() if source.attachment_folders else None
    if attachments is None:
        return []
    units = list(attachments.discover(source, _DerivedSessions(db)))
    seen: set[tuple[str, str, str]] = set()
    for folder in {os.path.join(os.path.dirname(unit.path), "") for unit in units}:
        seen |= sightings.states_under(db, machine_id, without_surrogates(folder))
    return [
        unit
        for unit in units
        if (without_surrogates(unit.path), unit.session.id, unit.signature) not in seen
    ]


def erase_forgotten_pastes(db: sqlite3.Connection, archived: list[Unit]) -> None:
    """Only with its paste can a line of history be known as a forgotten session's."""
    from journal.store import erasure

    holders = {unit.session for unit in archived if unit.role == FileRole.PASTE}
    if holders and erasure.has_keys(db):
        from journal.ingest import forgotten_history

        forgotten_history.erase_from_archive(db, holders)


class _DerivedSessions:
    """The journal's side of `KnownSessions`."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._ids: set[str] = set()
        self._has_hidden: bool | None = None

    def ids(self) -> set[str]:
        self._ids = self._ids or derivations.session_ids(self._db)
        return self._ids

    def with_labels(self, kind: LabelKind, values: Iterable[str]) -> list[tuple[str, str]]:
        return session_lookups.with_labels(self._db, kind, values)

    def team_members(self) -> list[TeamMember]:
        return list(map(TeamMember._make, session_lookups.team_members(self._db)))

    def has_hidden(self) -> bool:
        if self._has_hidden is None:
            from journal.store import marks

            self._has_hidden = bool(marks.forgotten(self._db) or session_refs.excluded(self._db))
        return self._has_hidden

    def directories_with_plans(self, family_id: str | None) -> set[str]:
        return session_lookups.directories_with_plans(self._db, family_id)
