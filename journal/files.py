"""Replacing a file so that it is never seen, or left, half written."""

import os
import stat
import tempfile
from pathlib import Path

from journal.errors import JournalError


def replace(path: Path, data: bytes) -> None:
    """A new file is owner-only, and an old one keeps its mode."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        handle, draft = tempfile.mkstemp(dir=path.parent, prefix=".journal-")
        try:
            with open(handle, "wb") as file:
                file.write(data)
            if path.is_file():
                os.chmod(draft, stat.S_IMODE(path.stat().st_mode))
            os.replace(draft, path)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise JournalError(f"Cannot write {path}: {error.strerror}.") from error
