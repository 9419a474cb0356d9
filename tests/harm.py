"""Damaging a journal as a disk does."""

import sqlite3
from contextlib import closing

BLOCK, PAGE = 4096, 8192


def overwrite(journal, offset, data):
    with journal.db.open("r+b") as file:
        file.seek(offset)
        file.write(data)


def read_block(journal, page, half):
    with journal.db.open("rb") as file:
        file.seek((page - 1) * PAGE + half * BLOCK)
        return file.read(BLOCK)


def zero_block(journal, page, half):
    """Pages count from 1. A page's header is in half 0, and its first rows are in half 1."""
    overwrite(journal, (page - 1) * PAGE + half * BLOCK, bytes(BLOCK))


def pages_of(journal, name, kind="%"):
    """`kind` is leaf, internal or overflow."""
    sql = "SELECT pageno FROM dbstat WHERE name = ? AND pagetype LIKE ? ORDER BY path"
    return journal.column(sql, name, kind)


def zero_leaf(journal, name, half=1):
    zero_block(journal, pages_of(journal, name, "leaf")[0], half)


def flip_bit(journal, transcript, role="transcript", chunk=0):
    """In the middle of a chunk of the first generation. SQLite sees nothing wrong."""
    with closing(sqlite3.connect(journal.db)) as db, db:
        rowid, data = db.execute(
            """SELECT archive_chunks.rowid, data FROM archive_chunks
            JOIN archive_files ON id = file_id
            WHERE session_id = ? AND role = ? AND number = ? ORDER BY id""",
            [getattr(transcript, "id", transcript), role, chunk],
        ).fetchone()
        middle = len(data) // 2
        flipped = data[:middle] + bytes([data[middle] ^ 4]) + data[middle + 1 :]
        db.execute("UPDATE archive_chunks SET data = ? WHERE rowid = ?", [flipped, rowid])


def change_behind_indexes(journal, table, assignment):
    """A value changes in the table's own page, as by a flipped bit, and its indexes do not."""
    indexes = journal.column(
        "SELECT name FROM sqlite_master WHERE type = 'index' AND tbl_name = ?", table
    )
    blocks = {
        (page - 1) * PAGE + half * BLOCK: read_block(journal, page, half)
        for index in indexes
        for page in pages_of(journal, index)
        for half in (0, 1)
    }
    journal.rows(f"UPDATE {table} SET {assignment}")
    for offset, data in blocks.items():
        overwrite(journal, offset, data)


def make_days_pass(journal, days=1):
    journal.rows(
        """UPDATE journal_state SET value = strftime('%Y-%m-%dT%H:%M:%fZ', value, ?)
        WHERE key = 'last_ingest_at'""",
        f"-{days} days",
    )


def raise_reader_version(journal):
    """As if the rows were made by an earlier release."""
    journal.rows("UPDATE journal_state SET value = '0' WHERE key = 'parser_version'")


def padded(transcript, random, size):
    """Adds about `size` bytes of calls that compress to half, and are quick to index."""
    for _ in range(max(size // 100_000, 1)):
        noise = random.randbytes(min(size, 100_000) // 2).hex()
        transcript.bash("make", f"built {len(transcript.records)}", toolUseResult=noise)
    return transcript
