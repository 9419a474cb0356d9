"""Paths as transcripts record them: text from any system, never resolved against this one."""

import ntpath
import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache

from journal.text import composed

# Folders that hold unrelated things, so that working in one says nothing about what is below it.
_GENERAL_FOLDER = r"""(?xi)
    / | [a-z]:/? | /mnt/[a-z] | //[^/]+/[^/]+/?
  | (/private)? (/tmp | /var/tmp | /var/folders/[^/]+/[^/]+/T | /var/root) | /dev/shm | /root
  | [a-z]: (/Windows)? /Temp
  | ( [a-z]: | /mnt/[a-z] | /[a-z] | /var | /usr | /export | //[^/]+/[^/]+ )?
    /(home|Users) ( /[^/]+ (/AppData/Local/Temp)? )?
"""
_TEMPORARY = r"""(?xi)
    ( (/private)? (/tmp | /var/tmp | /var/folders/[^/]+/[^/]+/T) | /dev/shm
    | [a-z]: (/Windows)? /Temp | .* /AppData/Local/Temp ) (/|$)
"""
_LONG_PATH_MARK = "\\\\?\\"


def is_windows(path: str) -> bool:
    return path[1:3] in (":\\", ":/", ":") or path.startswith("\\\\")


def is_absolute(path: str) -> bool:
    return path.startswith("/") or is_windows(path)


def normal(path: str) -> str:
    """Give a path one spelling: no dots, no trailing separator, a capital drive letter, NFC."""
    path = composed(path)
    if path[2:3] == ":" and re.match(r"/[A-Za-z]:(?:/|$)", path):
        path = path[1:]  # a Windows path as a file URL has it
    if is_windows(path):
        if path.startswith(_LONG_PATH_MARK):
            path = re.sub(r"(?i)^UNC\\", r"\\\\", path.removeprefix(_LONG_PATH_MARK))
        # The separator makes `C:` the top of its drive.
        path = ntpath.normpath(f"{path}\\")
        return path[0].upper() + path[1:]
    return posixpath.normpath(path)


def slashed(path: str) -> str:
    return path.replace("\\", "/") if is_windows(path) else path


def join(folder: str, relative: str) -> str:
    return normal((ntpath if is_windows(folder) else posixpath).join(folder, relative))


def ancestors(path: str) -> Iterator[str]:
    """Yield the path itself, then each folder above it."""
    dirname = ntpath.dirname if is_windows(path) else posixpath.dirname
    while path:
        yield path
        if (above := dirname(path)) == path:
            return
        path = above


def below(path: str, folder: str) -> str | None:
    """Return the part of `path` under `folder`, with slashes, or None if it lies elsewhere."""
    if folder[:1] == "/" == path[:1] and not path.startswith(folder.rstrip("/")):
        return None
    inner, outer = slashed(path) + "/", slashed(folder).rstrip("/") + "/"
    start = inner[: len(outer)]
    if start == outer or (is_windows(folder) and start.lower() == outer.lower()):
        return inner[len(outer) :].strip("/")
    return None


def parts(path: str) -> list[str]:
    return [part for part in slashed(path).split("/") if part]


def name(path: str) -> str:
    """Return the last part, or "" for the top."""
    return "".join(parts(path)[-1:])


@lru_cache(maxsize=4096)
def is_general(path: str) -> bool:
    """Is this `/`, a drive, a temp root or shaped like a home folder?"""
    return re.fullmatch(_GENERAL_FOLDER, slashed(path)) is not None


def is_temporary(path: str) -> bool:
    """Is this a system's folder for temporary files, or something in one?"""
    return re.match(_TEMPORARY, slashed(path)) is not None
