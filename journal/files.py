"""Paths on this machine, and writing a file so that it is never seen, or left, half written."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from journal.errors import JournalError
from journal.text import composed


def absolute(path: str | Path, base: Path | None = None) -> Path:
    """Expand `~`, and resolve a relative path against `base` or else the current directory."""
    return Path(os.path.abspath(os.path.join(base or "", os.path.expanduser(path))))


def as_on_disk(path: str) -> str:
    """Return the spelling that a path has here, if the disk has it in another Unicode form."""
    if path.isascii() or os.path.lexists(path):
        return path
    folder, name = os.path.split(path)
    if folder == path:
        return path
    folder = as_on_disk(folder)
    with suppress(OSError, ValueError):
        name = next((one for one in os.listdir(folder) if composed(one) == composed(name)), name)
    return os.path.join(folder, name)


def identity(path: Path) -> Path:
    """Return what all spellings of a path share, through any links and in any Unicode form."""
    return Path(composed(os.path.realpath(as_on_disk(str(path)))))


def is_same(one: Path, other: Path) -> bool:
    return identity(one) == identity(other)


def replace(path: Path, data: bytes) -> None:
    """Write a file, whether or not it exists."""
    write(path, [data], overwrite=True)


def write(path: Path, pieces: Iterable[bytes], *, overwrite: bool) -> bool:
    """Write a file atomically. Return False if it exists and `overwrite` is off.

    A new file and its new folders are owner-only. A file that is overwritten keeps its mode.
    """
    import tempfile

    try:
        for folder in reversed(path.parents):
            if not folder.exists():
                folder.mkdir(mode=0o700, exist_ok=True)
        handle, temporary = tempfile.mkstemp(dir=path.parent, prefix=".journal-")
        try:
            with open(handle, "wb") as file:
                file.writelines(pieces)
            if not overwrite:
                return _move_if_absent(temporary, path)
            if path.is_file():
                os.chmod(temporary, stat.S_IMODE(path.stat().st_mode))
            os.replace(temporary, path)
            return True
        finally:
            Path(temporary).unlink(missing_ok=True)
    except OSError as error:
        raise JournalError(f"Cannot write {path}: {error.strerror}.") from error


def move_into_place(finished: Path, target: Path) -> None:
    """Rename a closed file, so that a power cut leaves either the old one or all of the new one."""
    with finished.open("rb+") as file:
        os.fsync(file.fileno())
    os.replace(finished, target)


def _move_if_absent(temporary: str, path: Path) -> bool:
    try:
        # Unlike a rename, a link fails where something has taken the name meanwhile.
        os.link(temporary, path)
    except FileExistsError:
        return False
    except OSError:
        # Some file systems have no links.
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
        os.replace(temporary, path)
    return True
