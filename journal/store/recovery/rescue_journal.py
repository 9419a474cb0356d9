"""The rescue journal, which takes transcripts while the real one is too damaged to.

Nobody may read cron's mail for weeks, and agents delete their transcripts meanwhile.
"""

from pathlib import Path

from journal import files
from journal.store import database, repair_leftovers, temp_databases
from journal.store.recovery import missing_rows, page_reader
from journal.store.recovery.readable_rows import DamagedJournal
from journal.store.tables import TABLES
from journal.store.transactions import transaction


def prepare(journal: Path) -> Path:
    """Make it if it is not there, and return its path. It starts with only what was forgotten."""
    rescue = repair_leftovers.rescue_path(journal)
    if rescue.exists():
        return rescue
    with temp_databases.draft_for(rescue) as draft:
        with page_reader.opened(journal) as pages, database.connection(draft) as db:
            damaged = DamagedJournal(pages, journal)
            damaged.copy(db, [name for name, table in TABLES.items() if table.keeps_sessions_out])
            with transaction(db):
                missing_rows.restore_marks(db, damaged)
                db.execute("DELETE FROM marks WHERE kind <> 'forget'")
        if not rescue.exists():
            files.move_into_place(draft, rescue)
    return rescue
