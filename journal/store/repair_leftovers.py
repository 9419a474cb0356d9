"""The files that damage leaves beside a journal: the one that was replaced, and the rescue one."""

import os
import re
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

from journal import files
from journal.errors import JournalError


def rescue_path(journal: Path) -> Path:
    return Path(f"{journal.resolve()}.rescue")


def delete_rescue(journal: Path) -> None:
    for suffix in ("", "-wal", "-shm", ".lock"):
        Path(f"{rescue_path(journal)}{suffix}").unlink(missing_ok=True)


def existing(journal: Path) -> list[Path]:
    path = journal.resolve()
    pattern = re.compile(rf"{re.escape(path.name)}\.(rescue|damaged-[\d-]+)(-wal)?")
    return [
        path.with_name(name) for name in sorted(os.listdir(path.parent)) if pattern.fullmatch(name)
    ]


def unused_name(path: Path, label: str) -> Path:
    """Return a path beside this one, such as `journal.db.damaged-20260102-030405`."""
    stamp = time.strftime("%Y%m%d-%H%M%S")
    names = (Path(f"{path}.{label}-{stamp}{f'-{n}' if n else ''}") for n in count())
    return next(name for name in names if not name.exists())


def replace_damaged(journal: Path, draft: Path) -> Path:
    """Put the draft in the journal's place, and return where the damaged file is kept.

    A crash at any point leaves the old file whole, under one name or the other.
    """
    path = journal.resolve()
    kept = unused_name(path, "damaged")
    try:
        try:
            os.link(path, kept)
        except OSError:
            # Some file systems have no links. There the journal is missing for a moment.
            os.rename(path, kept)
        # SQLite would apply the old WAL to the new file.
        with suppress(FileNotFoundError):
            if os.path.getsize(f"{path}-wal"):
                os.rename(f"{path}-wal", f"{kept}-wal")
        for suffix in ("-wal", "-shm", "-journal"):
            Path(f"{path}{suffix}").unlink(missing_ok=True)
        files.move_into_place(draft, path)
    except OSError as error:
        raise JournalError(
            f"Cannot put the repaired journal in the place of {path}: {error.strerror}. "
            "Close every program that has it open, and run this again."
        ) from error
    return kept
