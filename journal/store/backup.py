"""A consistent copy of a journal, taken while others go on using it."""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from journal.errors import JournalError
from journal.store import database, state


def write(journal: Path, target: Path, *, overwrite: bool = False) -> None:
    """`target` appears whole or not at all."""
    if target.is_dir():
        raise JournalError(f"{target} is a folder. Name the file to write.")
    own = [
        f"{journal.resolve()}{suffix}"
        for suffix in ("", "-wal", "-shm", "-journal", ".lock", ".token")
    ]
    if str(target.resolve()) in own:
        raise JournalError(f"{target} is the journal itself. Name another file.")
    if os.path.lexists(target) and not overwrite:
        raise JournalError(f"{target} exists. Name another file, or pass --force to replace it.")
    if os.path.exists(f"{target}-wal"):
        raise JournalError(f"{target} is a database in use. Name another file.")
    with database.reading(journal) as db:
        try:
            handle, draft = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
        except OSError as error:
            raise JournalError(f"Cannot write in {target.parent}: {error.strerror}.") from error
        os.close(handle)
        try:
            with closing(sqlite3.connect(draft)) as copy:
                db.backup(copy)
                with copy:
                    state.put(copy, state.IS_BACKUP)
                # One file, which opens from a read-only disk too.
                copy.execute("PRAGMA journal_mode = DELETE")
            os.replace(draft, target)
        except sqlite3.OperationalError as error:
            raise JournalError(f"Cannot write {target}: {error}.") from error
        finally:
            Path(draft).unlink(missing_ok=True)
