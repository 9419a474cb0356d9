"""The machines whose sessions a journal holds."""

import os
import sqlite3

from journal.store import journal_state
from journal.store.journal_state import StateKey


def this_machine(db: sqlite3.Connection, name: str | None) -> str:
    """Return the id of the machine that this journal is on. It is random: host names change."""
    machine_id = journal_state.get(db, StateKey.MACHINE_ID)
    if machine_id is None or journal_state.get(db, StateKey.IS_BACKUP):
        import platform

        name = name or platform.node().partition(".")[0] or "unknown"
        # A backup that is put to use may have been carried to another machine.
        sql = "SELECT 1 FROM machines WHERE id = ? AND name = ?"
        if machine_id is None or not db.execute(sql, [machine_id, name]).fetchone():
            machine_id = os.urandom(8).hex()
        journal_state.put(db, StateKey.MACHINE_ID, machine_id)
        journal_state.delete(db, StateKey.IS_BACKUP)
    if name:
        db.execute("INSERT OR REPLACE INTO machines (id, name) VALUES (?, ?)", [machine_id, name])
    return machine_id


def own_id(db: sqlite3.Connection) -> str:
    """Return the id of the machine that last wrote the journal, or "" if none has."""
    return journal_state.get(db, StateKey.MACHINE_ID) or ""


def former_ids(db: sqlite3.Connection, machine_id: str) -> list[str]:
    """Return the ids that this machine had under other names: only one disk gives a signature."""
    rows = db.execute(
        """SELECT id FROM machines WHERE id <> ?1 AND EXISTS (
            SELECT 1 FROM sightings AS theirs JOIN sightings AS ours USING (path, session_id)
            WHERE theirs.machine_id = machines.id AND ours.machine_id = ?1
                AND theirs.signature = ours.signature AND length(ours.signature) > 1)""",
        [machine_id],
    )
    return [former for (former,) in rows]
