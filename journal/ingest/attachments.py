"""Finding the plans, tasks and pastes that have changed. Only the rows say whose each is."""

import os
import sqlite3
from collections.abc import Iterable

from journal.agents import registry
from journal.model.kinds import LabelKind
from journal.model.sources import Source, Unit
from journal.store import derivations, session_lookups, sightings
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


class _DerivedSessions:
    """The journal's side of `KnownSessions`."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def ids(self) -> set[str]:
        return derivations.session_ids(self._db)

    def with_labels(self, kind: LabelKind, values: Iterable[str]) -> list[tuple[str, str]]:
        return session_lookups.with_labels(self._db, kind, values)

    def in_teams(self, names: Iterable[str]) -> list[tuple[str, str]]:
        return session_lookups.latest_members(self._db, names)

    def directories_with_plans(self, family_id: str | None) -> set[str]:
        return session_lookups.directories_with_plans(self._db, family_id)
