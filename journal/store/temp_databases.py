"""Drafts: hidden temporary databases, beside the file that they will replace.

Each is locked while its process lives, so the next process can delete those that a kill has left.
"""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from journal.errors import BusyError, JournalError
from journal.store import lock

_DRAFT = re.compile(r"(\..+\.draft-[0-9a-f]{12})-maker\.lock")
_SUFFIXES = ("", "-wal", "-shm", "-journal", ".lock")


@contextmanager
def draft_for(target: Path) -> Iterator[Path]:
    """Make an empty, owner-only file. It is deleted afterwards, unless it has been moved."""
    draft = target.with_name(f".{target.name[:50]}.draft-{os.urandom(6).hex()}")
    clear_abandoned(target.parent)
    try:
        with lock.held(Path(f"{draft}-maker")):
            os.close(os.open(draft, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
            yield draft
    finally:
        _delete(draft)


def clear_abandoned(folder: Path) -> None:
    for draft in _in_folder(folder):
        if _is_abandoned(draft):
            _delete(draft)


def is_being_replaced(target: Path) -> bool:
    path = target.resolve()
    own = (d for d in _in_folder(path.parent) if d.name.startswith(f".{path.name[:50]}.draft-"))
    return not all(map(_is_abandoned, own))


def require_space(folder: Path, needed: float, purpose: str) -> None:
    if (free := shutil.disk_usage(folder).free) < needed:
        raise JournalError(
            f"{purpose} needs {needed / 1e6:,.1f} MB of free space in {folder}, "
            f"which has {free / 1e6:,.1f} MB."
        )


def _in_folder(folder: Path) -> list[Path]:
    try:
        names = os.listdir(folder)
    except OSError:
        return []
    return [folder / match[1] for match in map(_DRAFT.fullmatch, names) if match]


def _is_abandoned(draft: Path) -> bool:
    with suppress(BusyError), lock.held(Path(f"{draft}-maker"), 0):
        return True
    return False


def _delete(draft: Path) -> None:
    for suffix in (*_SUFFIXES, "-maker.lock"):
        with suppress(OSError):
            os.unlink(f"{draft}{suffix}")
