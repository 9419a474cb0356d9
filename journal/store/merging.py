"""Copying what another journal holds besides its archived files. The other one is only read."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from journal.model.kinds import LabelKind, MarkKind
from journal.store import (
    database,
    derivations,
    journal_state,
    machines,
    row_ids,
    session_lookups,
    sightings,
    staleness,
    tables,
)
from journal.store.derivations import Derivation
from journal.store.journal_state import StateKey
from journal.store.row_writer import RowWriter
from journal.store.tables import Owner, Stage, TableKind

Row = dict[str, Any]


class Copier:
    def __init__(self, db: sqlite3.Connection, other: sqlite3.Connection) -> None:
        self._db = db
        self._other = other
        self._ours = database.with_sqlite_utils(db)
        self._theirs = database.with_sqlite_utils(other)

    def copy_marks(self, kinds: Collection[MarkKind], left_out: Collection[str]) -> list[str]:
        """Copy these kinds, except for the sessions `left_out`. Return each new mark's session."""
        table = self._ours.table("marks")
        stored = {frozenset(mark.items()) for mark in table.rows}
        new = [
            mark
            for mark in self._theirs.table("marks").rows
            if mark["kind"] in kinds
            and mark["session_id"] not in left_out
            and frozenset(mark.items()) not in stored
        ]
        table.insert_all(new, ignore=True)
        return [mark["session_id"] for mark in new]

    def copy_tombstones(self, forgotten: Collection[str]) -> None:
        """Copy what keeps the text of these sessions out of other sessions' files."""
        for name, column in (
            ("forgotten_keys", "session_id"),
            ("archive_erasures", "forgotten_id"),
        ):
            rows = (row for row in self._theirs.table(name).rows if row[column] in forgotten)
            # With `ignore`, sqlite-utils fails on a lone row that a table without rowids has.
            self._ours.table(name).insert_all(rows, replace=True)

    def copy_observations(self, left_out: Collection[str]) -> set[str]:
        """Return the sessions of which something new is known."""
        db = self._db
        our_id = machines.own_id(db)
        our_name = self._ours.table("machines").get(our_id)["name"]
        # An earlier journal of this machine, such as a backup of one that was lost, had another id.
        same_name = self._theirs.table("machines").rows_where("name = ?", [our_name])
        as_ours = {machine["id"]: our_id for machine in same_name} | {our_id: our_id}
        their_sightings = list(self._wanted_sightings(left_out, as_ours))
        wanted = {
            "sightings": their_sightings,
            "directories": self._wanted_directories(left_out, their_sightings),
        }
        new = {
            table.name: self._copy_observed(
                table.name, wanted.get(table.name, self._theirs.table(table.name).rows), as_ours
            )
            for table in tables.of_kind(TableKind.OBSERVATION)
            if table.is_merged
        }
        changed = {sighting["session_id"] for sighting in new["sightings"]}
        for machine in new["machines"]:
            seen = self._ours.table("sightings").rows_where("machine_id = ?", [machine["id"]])
            changed |= {sighting["session_id"] for sighting in seen}
        cwds = (directory["path"] for directory in new["directories"])
        return changed | {id_ for _, id_ in session_lookups.with_labels(db, LabelKind.CWD, cwds)}

    def copy_derived_rows(self, writer: RowWriter, theirs: Derivation, number: int) -> None:
        """Replace a session's rows here, where it has this `number`. The caller flushes."""
        session_id = theirs.session_id
        writer.clear(session_id, number)
        writer.flush()
        for table in tables.of_stage(*Stage):
            if not (table.is_merged and table.owner):
                continue
            # Generated columns are not listed, and cannot be written.
            columns = ", ".join(self._ours.table(table.name).columns_dict)
            values = tables.session_values(session_id, theirs.number)
            rows = list(
                self._theirs.table(table.name).rows_where(table.owner.value, values, select=columns)
            )
            for row in rows:
                if table.owner == Owner.ROW_ID:
                    row["id"] = row_ids.row_id(number, row_ids.position_of(row["id"]))
                elif table.owner == Owner.SESSION_NUMBER:
                    row["session"] = number
            if table.indexed:
                writer.index.remove(table.name, *row_ids.id_range(number))
                writer.index.add(table.name, [row["id"] for row in rows])
            tables.delete_session(self._db, table, session_id, number)
            self._ours.table(table.name).insert_all(rows, ignore=True)
        derivations.save(self._db, number, theirs.bytes_read, theirs.facts, checkpoint=None)
        staleness.on_checkpoint_invalid(self._db, session_id)

    def _wanted_sightings(self, left_out: Collection[str], ours: Collection[str]) -> Iterator[Row]:
        for row in self._theirs.table("sightings").rows_where("file_id OR NOT is_excluded"):
            if row["session_id"] not in left_out:
                if row["signature"] and row["machine_id"] in ours:
                    row["signature"] = sightings.UNSURE
                yield row | {"file_id": None, "is_excluded": 0}

    def _wanted_directories(self, left_out: Collection[str], seen: list[Row]) -> list[Row]:
        named = self._other.execute(
            """SELECT session_id, value FROM session_labels WHERE kind = 'cwd'
            UNION SELECT id, launch_path FROM sessions"""
        )
        paths = {path for session_id, path in named if session_id not in left_out}
        paths |= {sighting["launch_dir"] for sighting in seen}
        return [row for row in self._theirs.table("directories").rows if row["path"] in paths]

    def _copy_observed(self, name: str, rows: Iterable[Row], as_ours: dict[str, str]) -> list[Row]:
        """Store the rows that are news, and return them.

        A journal is the authority on its own machine. What it has heard of others only fills gaps.
        """
        their_id = journal_state.get(self._other, StateKey.MACHINE_ID)
        table = self._ours.table(name)
        key_columns = table.pks
        # The key of each of these tables starts with the machine.
        machine = key_columns[0]
        stored = {tuple(row[column] for column in key_columns): row for row in table.rows}
        new = []
        for row in rows:
            is_authority = row[machine] == their_id and their_id not in as_ours
            row[machine] = as_ours.get(row[machine], row[machine])
            key = tuple(row[column] for column in key_columns)
            if key not in stored or (is_authority and stored[key] != row):
                stored[key] = row
                new.append(row)
        table.insert_all(new, replace=True)
        return new


def forgotten_only_there(db: sqlite3.Connection, other: sqlite3.Connection) -> list[str]:
    """List the sessions held here that the other journal forgot, later than any undoing here."""
    found = []
    for session_id, marked_at in other.execute(
        "SELECT session_id, marked_at FROM current_marks WHERE kind = 'forget' ORDER BY 1"
    ):
        (is_at_stake,) = db.execute(
            """SELECT EXISTS (SELECT 1 FROM archive_files WHERE session_id = ?1 OR family = ?1)
            AND NOT EXISTS (SELECT 1 FROM marks
                WHERE session_id = ?1 AND kind = 'forget' AND NOT is_set AND marked_at > ?2)""",
            [session_id, marked_at],
        ).fetchone()
        if is_at_stake:
            found.append(session_id)
    return found
