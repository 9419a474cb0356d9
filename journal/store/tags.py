"""Tags' names, which match in any case and Unicode form, with or without a leading `#`."""

import sqlite3

from journal.errors import JournalError
from journal.text import composed, folded, without_surrogates

TAG_LENGTH = 60


def new_name(typed: str) -> str:
    name = composed(_bare(typed))
    if not 0 < len(name) <= TAG_LENGTH or not name.isprintable():
        raise JournalError(
            f"A tag is 1 to {TAG_LENGTH} printable characters, and {typed!r} is not."
        )
    return name


def spellings(db: sqlite3.Connection, typed: str, session_id: str | None = None) -> list[str]:
    """List the stored tags that `typed` stands for: one session's, or else anyone's."""
    rows = db.execute(
        """SELECT DISTINCT value FROM current_marks
        WHERE kind = 'tag' AND session_id = coalesce(?, session_id)""",
        [session_id],
    )
    return [name for (name,) in rows if folded(_bare(name)) == folded(_bare(typed))]


def _bare(name: str) -> str:
    return without_surrogates(name).lstrip("# \t").strip()
