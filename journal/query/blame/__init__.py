"""The sessions behind a file, a folder, some lines or a commit.

Git is read only for lines and commits. Where it cannot be, the answer says why, and has what the
journal alone knows.
"""

import os
import re
import sqlite3
from collections.abc import Mapping

from journal import files
from journal.errors import JournalError
from journal.query.blame import of_file, source
from journal.query.blame.results import Answer
from journal.query.blame.source import NoSuchLinesError
from journal.query.filters import Filters
from journal.text import count, without_surrogates

# A compiler or an editor may put a column after the line, and a forge writes `#L12-L20`.
WITH_LINES = re.compile(
    r"(?s)(?P<file>.+?)(?::L?|#L)(?P<first>\d{1,9})(?:[-,]L?(?P<last>\d{1,9})|:\d+)?:?"
)


def ask(
    db: sqlite3.Connection,
    aliases: Mapping[str, str],
    filters: Filters,
    *,
    path: str | None = None,
    commit: str | None = None,
    only_edits: bool = False,
    limit: int,
) -> Answer:
    """`path` may end in `:LINE` or `:START-END`. With `commit`, it says which repository."""
    path = path and path.replace("\0", "")
    if commit is not None:
        from journal.query.blame import of_commit

        return of_commit.answer(db, aliases, commit, path, filters, limit)
    if not path:
        raise JournalError("Name a file, a folder, FILE:LINE or a commit.")
    notices: list[str] = []
    if (target := WITH_LINES.fullmatch(path)) and not _is_a_name(db, aliases, path):
        first, last = int(target["first"]), int(target["last"] or target["first"])
        if not 1 <= first <= last:
            raise JournalError(f"{path} names no line. Count from 1, as in FILE:12 or FILE:12-20.")
        path = target["file"]
        try:
            return _of_lines(db, aliases, filters, path, range(first - 1, last), limit)
        except NoSuchLinesError as error:
            notices.append(str(error))
    found = of_file.answer(db, aliases, without_surrogates(path), filters, limit, only_edits)
    return found._replace(notices=notices)


def _of_lines(
    db: sqlite3.Connection,
    aliases: Mapping[str, str],
    filters: Filters,
    typed: str,
    lines: range,
    limit: int,
) -> Answer:
    from journal.query.blame import of_lines

    path = source.on_disk(db, aliases, filters, typed)
    text = source.read(path, typed)
    there = lines[: max(len(text.exact) - lines.start, 0)]
    too_short = f"{typed} has only {count(len(text.exact), 'line')}."
    if not there:
        raise NoSuchLinesError(too_short)
    found = of_lines.answer(db, aliases, path, text, there, filters, limit)
    return found if there == lines else found._replace(notices=[too_short, *found.notices])


def _is_a_name(db: sqlite3.Connection, aliases: Mapping[str, str], typed: str) -> bool:
    """Does a file's name really end like a line number?"""
    if os.path.lexists(files.as_on_disk(str(files.absolute(typed)))):
        return True
    stored = without_surrogates(typed)
    return bool(of_file.touching_rows(db, aliases, stored, Filters(), may_be_folder=False))
