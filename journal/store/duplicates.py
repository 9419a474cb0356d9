"""Counting once what several sessions hold.

The holder with the lowest claim owns a record or a reply, and a tie goes to the smallest session
id. Each function returns the ids of the sessions whose rows it changed.
"""

import json
import sqlite3
from collections import defaultdict
from itertools import groupby

from msgspec.structs import astuple

from journal.model.rows import Batch
from journal.store.database import ROW_SPAN

_REPLY_COLUMNS = """model, stop_reason, input_tokens, output_tokens, cache_read_tokens,
    cache_write_tokens, cache_write_1h_tokens"""
_USAGE_COLUMNS = f"message_id, session_id, position, timestamp, claim, {_REPLY_COLUMNS}"
_USAGE_OF_REPLY = f"SELECT {_USAGE_COLUMNS} FROM usage WHERE message_id = ?"
# Of the lines of one reply, the one with the most output tokens has its true usage.
_ADD_USAGE = f"""
    INSERT INTO {{table}} (message_id, position, timestamp, claim, {_REPLY_COLUMNS}, session_id)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET ({_REPLY_COLUMNS}) = (?5, ?6, ?7, ?8, ?9, ?10, ?11)
    WHERE excluded.output_tokens >= output_tokens
"""


def prepare(db: sqlite3.Connection) -> None:
    """Keys are hashes. They wait here so that they can go into their table in order.

    Taking a session's keys out means reading that whole table, so that waits too.
    """
    db.execute(
        """CREATE TEMP TABLE IF NOT EXISTS new_keys
        (key, sequence, claim, position, row_count, fingerprint, session)"""
    )
    db.execute("CREATE TEMP TABLE IF NOT EXISTS withdrawn (session INTEGER PRIMARY KEY)")


def add_keys(db: sqlite3.Connection, batch: Batch) -> None:
    db.executemany(
        f"INSERT INTO new_keys VALUES (?, ?, ?, ?, ?, ?, {batch.number:d})",
        map(astuple, batch.keys),
    )


def settle_keys(db: sqlite3.Connection) -> set[str]:
    released = _take_out_withdrawn(db)
    db.execute(
        """INSERT OR IGNORE INTO record_keys
            (key, session, sequence, claim, position, row_count, fingerprint)
        SELECT key, session, sequence, claim, position, row_count, fingerprint
        FROM new_keys ORDER BY key, rowid"""
    )
    shared = db.execute(
        """SELECT DISTINCT key FROM new_keys AS new WHERE fingerprint AND EXISTS (
            SELECT 1 FROM record_keys WHERE key = new.key AND session <> new.session)"""
    ).fetchall()
    db.execute("DELETE FROM new_keys")
    return _settle_records(db, [key for (key,) in [*released, *shared]])


def _take_out_withdrawn(db: sqlite3.Connection) -> list[tuple[int]]:
    """Returns those of the keys that another session holds too."""
    if not db.execute("SELECT 1 FROM withdrawn").fetchone():
        return []
    gone = db.execute("DELETE FROM record_keys WHERE session IN withdrawn RETURNING key").fetchall()
    db.execute("DELETE FROM withdrawn")
    return db.execute(
        "SELECT DISTINCT key FROM record_keys WHERE key IN (SELECT value FROM json_each(?))",
        [json.dumps([key for (key,) in gone])],
    ).fetchall()


def add_usage(db: sqlite3.Connection, batch: Batch) -> set[str]:
    if not batch.usage:
        return set()
    rows = db.execute(
        """SELECT message_id FROM usage
        WHERE message_id IN (SELECT value FROM json_each(?)) AND (session_id <> ? OR EXISTS (
            SELECT 1 FROM shared_usage WHERE message_id = usage.message_id))""",
        [json.dumps(list(batch.usage)), batch.session_id],
    )
    shared = {message_id for (message_id,) in rows}
    replies = [(*astuple(row), batch.session_id) for row in batch.usage.values()]
    db.executemany(_ADD_USAGE.format(table="usage"), [r for r in replies if r[0] not in shared])
    if not shared:
        return set()
    db.executemany(
        f"INSERT OR IGNORE INTO shared_usage ({_USAGE_COLUMNS}) {_USAGE_OF_REPLY}",
        [(message_id,) for message_id in shared],
    )
    db.executemany(_ADD_USAGE.format(table="shared_usage"), [r for r in replies if r[0] in shared])
    return _settle_replies(db, shared)


def remove(db: sqlite3.Connection, session_id: str, number: int) -> set[str]:
    """Withdraw the claims of a session, and the summaries that it holds of others.

    Call `settle_keys` first if the session has keys that wait, and afterwards in any case.
    """
    described = db.execute(
        """SELECT derivations.session_id FROM summaries
        CROSS JOIN record_keys ON key = leaf_key JOIN derivations ON number = record_keys.session
        WHERE summaries.session_id = ?""",
        [session_id],
    )
    changed = {one for (one,) in described}
    db.execute("INSERT OR IGNORE INTO withdrawn VALUES (?)", [number])
    db.execute("DELETE FROM usage WHERE session_id = ?", [session_id])
    replies = db.execute(
        "DELETE FROM shared_usage WHERE session_id = ? RETURNING message_id", [session_id]
    ).fetchall()
    return changed | _settle_replies(db, {message_id for (message_id,) in replies})


def _settle_records(db: sqlite3.Connection, keys: list[int]) -> set[str]:
    holders = db.execute(
        """SELECT key, fingerprint, session_id, session, position, row_count
        FROM record_keys JOIN derivations ON number = session
        WHERE key IN (SELECT value FROM json_each(?))
        ORDER BY key, fingerprint, claim, session_id""",
        [json.dumps(keys)],
    ).fetchall()
    updates = defaultdict(list)
    for _, group in groupby(holders, key=lambda holder: holder[:2]):
        for rank, (_, _, session_id, number, position, row_count) in enumerate(group):
            first = number * ROW_SPAN + position
            updates[session_id].append((rank > 0, first, first + row_count - 1))
    changed = set()
    for table in ("messages", "tool_calls"):
        sql = f"UPDATE {table} SET is_copy = ?1 WHERE id BETWEEN ?2 AND ?3 AND is_copy <> ?1"
        changed |= {id_ for id_, spans in updates.items() if db.executemany(sql, spans).rowcount}
    return changed


def _settle_replies(db: sqlite3.Connection, message_ids: set[str]) -> set[str]:
    changed = set()
    for message_id in message_ids:
        accounts = db.execute(
            f"""SELECT {_USAGE_COLUMNS}
            FROM shared_usage WHERE message_id = ? ORDER BY claim, session_id""",
            [message_id],
        ).fetchall()
        if not accounts:
            continue
        # A fork taken in the middle of a reply has only its early, too low, count.
        fullest = max(accounts, key=lambda account: account[8])
        settled = accounts[0][:5] + fullest[5:]
        before = db.execute(_USAGE_OF_REPLY, [message_id]).fetchone()
        if before != settled:
            marks = ", ".join("?" * len(settled))
            db.execute(f"REPLACE INTO usage ({_USAGE_COLUMNS}) VALUES ({marks})", settled)
            changed |= {owner[1] for owner in (before, settled) if owner}
        if len(accounts) == 1:
            db.execute("DELETE FROM shared_usage WHERE message_id = ?", [message_id])
    return changed
