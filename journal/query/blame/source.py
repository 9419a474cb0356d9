"""Finding and reading the file on this disk whose lines are asked about."""

import os
import sqlite3
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from journal import decoding, files, secrets
from journal.errors import JournalError
from journal.query.blame import of_file
from journal.query.filters import Filters
from journal.text import without_surrogates

if TYPE_CHECKING:
    from journal.tracing.text import Text

_MAX_FILE_BYTES = 20 * 2**20
_LINES_LISTED = 5000


class NoSuchLinesError(JournalError):
    pass


class Listing(NamedTuple):
    path: Path
    length: int  # in lines
    lines: list[tuple[int, str]]  # the first of them, each with its number


def of_touched_file(
    db: sqlite3.Connection, aliases: Mapping[str, str], typed: str
) -> Listing | None:
    """Return None unless this is a text file on this disk that a session has read or changed."""
    rows = of_file.touching_rows(db, aliases, typed, Filters(), may_be_folder=False)
    try:
        path = _only_one({files.as_on_disk(row["path"]) for row in rows}, typed)
        text = read(path, typed)
    except NoSuchLinesError:
        return None
    length = len(text.exact)
    return Listing(path, length, masked_lines(text, range(min(length, _LINES_LISTED))))


def on_disk(
    db: sqlite3.Connection, aliases: Mapping[str, str], filters: Filters, typed: str
) -> Path:
    """Find the file as it was typed, or else the only one that the journal knows by that ending."""
    found = {files.as_on_disk(str(files.absolute(typed)))}
    if not any(map(os.path.lexists, found)):
        stored = without_surrogates(typed)
        rows = of_file.touching_rows(db, aliases, stored, filters, may_be_folder=False)
        found = {files.as_on_disk(path) for path in {row["path"] for row in rows}}
    return _only_one(found, typed)


def read(path: Path, typed: str) -> "Text":
    from journal.tracing.text import Text

    try:
        if path.stat().st_size > _MAX_FILE_BYTES:
            raise NoSuchLinesError(f"{typed} is too large for its lines to be traced.")
        text = Text(decoding.decode(path.read_bytes()))
    except OSError as error:
        raise NoSuchLinesError(f"Cannot read {typed}: {error.strerror}.") from error
    if "\0" in text.raw:
        raise NoSuchLinesError(f"{typed} is not a text file.")
    return text


def masked_lines(text: "Text", lines: range) -> list[tuple[int, str]]:
    """A line may be part of a key that is known only by the lines around it."""
    every = text.raw_lines
    start = sum(len(line) + 1 for line in every[: lines.start])
    end = start + len("\n".join(every[lines.start : lines.stop]))
    first = max(start - secrets.SCANNED_CHARS, 0)
    around = text.raw[first : end + secrets.SCANNED_CHARS]
    shown = secrets.mask(around, start - first, end - first, keeps_lines=True).split("\n")
    return [(line + 1, own.rstrip()) for line, own in zip(lines, shown, strict=False)]


def _only_one(candidates: set[str], typed: str) -> Path:
    there = sorted(path for path in candidates if os.path.isabs(path) and os.path.isfile(path))
    if there[1:]:
        raise NoSuchLinesError(f"{typed} fits several files, such as {there[0]} and {there[1]}.")
    if not there:
        raise NoSuchLinesError(f"There is no file {typed} here to take lines from.")
    return Path(os.path.realpath(there[0]))
