"""The spare journal that takes transcripts while the real one is too damaged to.

Nobody may read cron's mail for weeks, and Claude Code deletes transcripts meanwhile.
"""

from pathlib import Path

from journal.store import database, drafts, leftovers, pages, reconstruction
from journal.store.salvage import Wreck


def prepare(journal: Path) -> Path:
    """Make it if it is not there. It starts out knowing only what to keep out."""
    spare = leftovers.rescue_path(journal)
    if spare.exists():
        return spare
    with drafts.beside(spare) as draft:
        with pages.opened(journal) as file, database.connection(draft) as db:
            wreck = Wreck(file, journal)
            wreck.copy(db, ["marks", "forgotten_keys", "archive_erasures"])
            with database.transaction(db):
                reconstruction.restore_marks(db, wreck)
                db.execute("DELETE FROM marks WHERE kind <> 'forget'")
        if not spare.exists():
            drafts.put_in_place(draft, spare)
    return spare
