"""Reading source files, which another program may be writing at that moment."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from journal import clock
from journal.model.sources import Snapshot


def signature(status: os.stat_result) -> str:
    """Return a file's signature.

    The change time catches a file replaced by one of the same size and modification time.
    """
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def size_in(signature: str) -> int:
    """Return the size that a file had. A signature of any other form gives 0."""
    return _number_in(signature, 1)


def modified_in(signature: str) -> float:
    """Return when a file was last changed, in epoch seconds, or 0."""
    return _number_in(signature, 2) / 1e9


def _number_in(signature: str, index: int) -> int:
    words = signature.split()
    return int(words[index]) if len(words) == 4 and words[index].isdecimal() else 0


def is_same_file(snapshot: Snapshot, earlier_signature: str) -> bool:
    return snapshot.inode is not None and earlier_signature.startswith(f"{snapshot.inode} ")


@contextmanager
def snapshot_of_file(path: str) -> Iterator[Snapshot]:
    """Open a file without waiting, even if a named pipe has taken its place since it was listed."""
    flags = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
    with open(os.open(path, flags), "rb") as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode):
            raise FileNotFoundError(path)

        def read(start: int, size: int) -> bytes:
            file.seek(start)
            return file.read(max(min(size, status.st_size - start), 0))

        modified_at = clock.from_epoch(status.st_mtime)
        yield Snapshot(status.st_size, modified_at, signature(status), read, status.st_ino)


def is_safe_to_follow(link: str) -> bool:
    """A link to a folder above itself would bring in everything beside the source."""
    return not Path(link).parent.resolve().is_relative_to(Path(link).resolve())
