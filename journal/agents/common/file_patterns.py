"""Listing the files that fit a pattern such as `sessions/*/*.jsonl`, and touching no others."""

import os
import stat
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from journal.model.sources import Unreadable


class Found(NamedTuple):
    path: str
    status: os.stat_result


def rest_after(path: Path, pattern: str) -> Iterator[tuple[Path, list[str]]]:
    """For each way in which a path may be on a pattern's way, yield its top and what is left."""
    parts = pattern.split("/")
    for depth in range(min(len(parts), len(path.parts) - 1) + 1):
        if all(map(fnmatchcase, path.parts[len(path.parts) - depth :], parts)):
            yield path.parents[depth - 1] if depth else path, parts[depth:]


def walk(path: str, rest: Sequence[str], name_pattern: str) -> Iterator[Found | Unreadable]:
    """Follow the rest of a pattern down from a path. `name_pattern` is its last part."""
    try:
        if not rest:
            # A link must not bring in another kind of file, such as a login.
            name = os.path.basename(os.path.realpath(path) if os.path.islink(path) else path)
            if fnmatchcase(name, name_pattern) and stat.S_ISREG((status := os.stat(path)).st_mode):
                yield Found(path, status)
            return
        is_literal = not set(rest[0]) & set("*?[")
        names = [rest[0]] if is_literal else sorted(os.listdir(path))
    except (FileNotFoundError, NotADirectoryError):
        return
    except OSError as error:
        yield Unreadable(path, error.strerror or str(error))
        return
    for name in names:
        # Copying from macOS leaves a hidden twin beside each file.
        if fnmatchcase(name, rest[0]) and not name.startswith("._"):
            yield from walk(os.path.join(path, name), rest[1:], name_pattern)
