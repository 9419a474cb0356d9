"""The spare journal that takes transcripts while the real one is too damaged to.

Nobody may read cron's mail for weeks, and Claude Code deletes transcripts meanwhile.
"""

from pathlib import Path

from journal.store import database, repair_files, temp_databases
from journal.store.recovery import page_reader, reconstruction
from journal.store.recovery.salvage import Wreck


def prepare(journal: Path) -> Path:
    """Make it if it is not there. It starts out knowing only what to keep out."""
    spare = repair_files.rescue_path(journal)
    if spare.exists():
        return spare
    with temp_databases.beside(spare) as draft:
        with page_reader.opened(journal) as file, database.connection(draft) as db:
            wreck = Wreck(file, journal)
            wreck.copy(db, ["marks", "forgotten_keys", "archive_erasures"])
            with database.transaction(db):
                reconstruction.restore_marks(db, wreck)
                db.execute("DELETE FROM marks WHERE kind <> 'forget'")
        if not spare.exists():
            temp_databases.put_in_place(draft, spare)
    return spare
