"""Finding damage in the archive, mending it from the source files, and saying how that went."""

import os
import sqlite3
from collections.abc import Collection, Iterable
from pathlib import Path

from journal.agents.claude_code import layout
from journal.agents.claude_code.layout import Placement
from journal.config import Config
from journal.derive import irreplaceable_rows
from journal.errors import RUN_REPAIR
from journal.ingest import prompt_history
from journal.ingest.archiving import FileArchiver
from journal.ingest.exclusion import Gate
from journal.ingest.scan import Found
from journal.progress import Progress
from journal.store import (
    archive,
    archive_repair,
    database,
    derivations,
    integrity,
    journal_state,
    observations,
    problems,
    sqlite_errors,
)
from journal.store.archive import Generation
from journal.store.archive_writer import REWRITTEN_ROLES
from journal.store.problems import Problem

# The whole archive is verified in this many days, well within the 30 that its sources last.
CYCLE_DAYS = 7
# This much takes about a tenth of a second, so a small archive is verified whole each day.
MIN_SLICE_BYTES = 64 * 2**20


class Healer:
    """Works inside the caller's transaction, and commits."""

    def __init__(self, db: sqlite3.Connection, config: Config, machine_id: str) -> None:
        self._db = db
        self._config = config
        self._machine_id = machine_id

    def check_slice(self, days: int) -> None:
        """Verify the share of the archive that is due after so many days."""
        db = self._db
        self._check_small_tables()
        stopped_at = int(journal_state.get(db, journal_state.VERIFIED_TO) or 0)
        files = sorted(archive.everything(db), key=lambda file: file.id <= stopped_at)
        allowance = max(sum(file.size for file in files) * days / CYCLE_DAYS, MIN_SLICE_BYTES)
        due = []
        for file in files:
            if allowance <= 0:
                break
            due.append(file)
            allowance -= file.size
        self.check(due)
        journal_state.put(db, journal_state.VERIFIED_TO, str(due[-1].id if due else 0))

    def check(self, files: Collection[Generation]) -> bool:
        """Verify these, and mend what can be mended. Returns whether it found new damage."""
        found = archive_repair.find_damage(self._db, files)
        damaged = [*found, *(file for file in files if file.is_damaged)]
        self._read_sources(damaged)
        self._mend({file.session_id for file in damaged})
        return bool(found)

    def mend(self, session_ids: Collection[str]) -> None:
        """Try again for those of these sessions that have damage, now that they may have more."""
        files = [file for file in archive.incomplete(self._db) if file.session_id in session_ids]
        known = problems.subjects(self._db, "damaged_archive") if files else set()
        self._read_sources([f for f in files if f.is_damaged and f.session_id not in known])
        self._mend({file.session_id for file in files})

    def accept_losses(self, files: Iterable[Generation]) -> None:
        """Keep what can be read of those that are damaged, and stop asking for the rest."""
        files = [file for file in files if file.is_damaged]
        for file in files:
            archive_repair.mend(self._db, file, accept_loss=True)
        for session_id in {file.session_id for file in files}:
            self._conclude(session_id, [])

    def _check_small_tables(self) -> None:
        db = self._db
        database.commit_so_far(db)
        with database.second_connection(db) as reader:
            if problems.subjects(db, "damaged_database") and not sqlite_errors.has_damaged_pages(
                reader
            ):
                problems.drop(db, "damaged_database", "")
            if found := integrity.of_small_tables(reader):
                problems.add_damaged_database(db, found[0])

    def _read_sources(self, damaged: list[Generation]) -> None:
        """A source that is as it was becomes a sound generation beside the damaged one."""
        db, found, histories = self._db, {}, set()
        for file in damaged:
            for seen in observations.sightings(db, file.session_id, file.role):
                is_it = seen.path.replace(os.sep, "/").endswith(f"/{file.name}")
                if seen.machine_id != self._machine_id or not (is_it and os.path.isfile(seen.path)):
                    continue
                if file.role == "history":
                    histories.add(Path(seen.path))
                else:
                    place = Placement(file.session_id, file.role, file.name, seen.launch_dir)
                    found[seen.path, place] = Found(seen.path, place, os.path.getsize(seen.path))
        if not (found or histories):
            return
        # What is being mended was archived before, whatever is excluded now.
        FileArchiver(db, Gate(db, ()), self._machine_id).run(list(found.values()), Progress())
        for path in histories:
            observations.reread_history(db)
            prompt_history.read(db, Gate(db, self._config.exclude), self._machine_id, path)

    def _mend(self, session_ids: Iterable[str]) -> None:
        db = self._db
        for session_id in sorted(session_ids):
            damaged = [file for file in archive.of_session(db, session_id) if file.is_damaged]
            try:
                for file in damaged:
                    archive_repair.mend(db, file)
                self._conclude(session_id, damaged)
            except Exception as error:
                database.start_over(db, error)
                self._report_damage(damaged, "it could not be mended")

    def _conclude(self, session_id: str, were_damaged: list[Generation]) -> None:
        db = self._db
        is_tidy = archive_repair.tidy(db, session_id)
        self._clear_made_good(session_id)
        files = archive.of_session(db, session_id)
        if damaged := [file for file in files if file.is_damaged]:
            self._report_damage(damaged, "no source has those bytes now")
            return
        was_known = session_id in problems.subjects(db, "damaged_archive")
        problems.drop(db, "damaged_archive", session_id)
        name = were_damaged[0].label() if were_damaged else f"session {session_id}"
        if not is_tidy:
            problems.add_damaged_database(db, f"{name} is mended, but a page that held it is bad")
        elif were_damaged and not was_known:
            is_whole = not any(file.is_incomplete for file in files)
            how = "is mended" if is_whole else "is mended as far as its source allows"
            message = f"The archive's copy of {name} was damaged, and {how}."
            problems.add(db, Problem("mended_archive", session_id, 0, message))
        database.commit_so_far(db)

    def _report_damage(self, damaged: list[Generation], why: str) -> None:
        for file in damaged[:1]:
            message = (
                f"The archive's copy of {file.label()} is damaged, and {why}. "
                f"What was indexed is kept. {RUN_REPAIR}"
            )
            problems.add(self._db, Problem("damaged_archive", file.session_id, 0, message))
        database.commit_so_far(self._db)

    def _clear_made_good(self, session_id: str) -> None:
        """A loss is over once its file is back to its size, with every record that has rows."""
        db = self._db
        files = archive.of_session(db, session_id)
        number = derivations.start(db, session_id).number
        for lost in (file for file in files if file.whole_size is not None and not file.is_damaged):
            is_replaced = any(_makes_good(other, lost) for other in archive.sound(files))
            has_records = lost.role in ("transcript", "history")
            if is_replaced and (
                not has_records or irreplaceable_rows.are_all_archived(db, number, files)
            ):
                archive_repair.clear_loss(db, lost)
                family = derivations.of_family(db, layout.family_of(session_id))
                readers = [one.session_id for one in family] if lost.role == "side" else []
                derivations.read_again(db, [session_id, *readers])


def _makes_good(other: Generation, lost: Generation) -> bool:
    is_later_version = lost.role in REWRITTEN_ROLES and other.modified_at > lost.modified_at
    is_same_file = (other.role, other.name) == (lost.role, lost.name)
    return is_same_file and (is_later_version or other.size >= (lost.whole_size or 0))
