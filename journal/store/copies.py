"""Counting once what several sessions hold.

The holder with the lowest claim owns a record or a reply, and a tie goes to the smallest session
id. Each function returns the ids of the sessions whose rows it changed.
"""

import json
import sqlite3
from collections import defaultdict
from itertools import groupby

from msgspec.structs import astuple

from journal.store.batch import Batch
from journal.store.database import ROW_SPAN

_REPLY_COLUMNS = """model, stop_reason, input_tokens, output_tokens, cache_read_tokens,
    cache_write_tokens, cache_write_1h_tokens"""
# Of the lines of one reply, the one with the most output tokens has its true usage.
_ADD_USAGE = f"""
    INSERT INTO {{table}} (message_id, position, timestamp, claim, {_REPLY_COLUMNS}, session_id)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET ({_REPLY_COLUMNS}) = (?5, ?6, ?7, ?8, ?9, ?10, ?11)
    WHERE excluded.output_tokens >= output_tokens
"""


def prepare(db: sqlite3.Connection) -> None:
    """Keys are hashes. They wait here so that they can go into their table in order."""
    db.execute(
        """CREATE TEMP TABLE IF NOT EXISTS new_keys
        (key, sequence, claim, position, row_count, fingerprint, session)"""
    )


def add_keys(db: sqlite3.Connection, batch: Batch) -> None:
    db.executemany(
        f"INSERT INTO new_keys VALUES (?, ?, ?, ?, ?, ?, {batch.number:d})",
        map(astuple, batch.keys),
    )


def settle_new_keys(db: sqlite3.Connection) -> set[str]:
    db.execute(
        """INSERT OR IGNORE INTO record_keys
        SELECT key, session, sequence, claim, position, row_count, fingerprint
        FROM new_keys ORDER BY key, rowid"""
    )
    shared = db.execute(
        """SELECT DISTINCT key FROM new_keys AS new WHERE fingerprint AND EXISTS (
            SELECT 1 FROM record_keys WHERE key = new.key AND session <> new.session)"""
    ).fetchall()
    db.execute("DELETE FROM new_keys")
    return _settle_records(db, [key for (key,) in shared])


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
        "INSERT OR IGNORE INTO shared_usage SELECT * FROM usage WHERE message_id = ?",
        [(message_id,) for message_id in shared],
    )
    db.executemany(_ADD_USAGE.format(table="shared_usage"), [r for r in replies if r[0] in shared])
    return _settle_replies(db, shared)


def remove(db: sqlite3.Connection, sessions: dict[str, int]) -> set[str]:
    """Withdraw the claims of these sessions, and the summaries that they hold of others."""
    ids, numbers = json.dumps(list(sessions)), json.dumps(list(sessions.values()))
    changed = settle_new_keys(db)
    described = db.execute(
        """SELECT derivations.session_id FROM summaries
        JOIN record_keys ON key = leaf_key JOIN derivations ON number = record_keys.session
        WHERE summaries.session_id IN (SELECT value FROM json_each(?))""",
        [ids],
    )
    changed |= {session_id for (session_id,) in described}
    keys = db.execute(
        "DELETE FROM record_keys WHERE session IN (SELECT value FROM json_each(?)) RETURNING key",
        [numbers],
    ).fetchall()
    db.execute("DELETE FROM usage WHERE session_id IN (SELECT value FROM json_each(?))", [ids])
    replies = db.execute(
        """DELETE FROM shared_usage WHERE session_id IN (SELECT value FROM json_each(?))
        RETURNING message_id""",
        [ids],
    ).fetchall()
    changed |= _settle_records(db, [key for (key,) in keys])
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
            f"""SELECT message_id, session_id, position, timestamp, claim, {_REPLY_COLUMNS}
            FROM shared_usage WHERE message_id = ? ORDER BY claim, session_id""",
            [message_id],
        ).fetchall()
        if not accounts:
            continue
        # A fork taken in the middle of a reply has only its early, too low, count.
        fullest = max(accounts, key=lambda account: account[8])
        settled = accounts[0][:5] + fullest[5:]
        before = db.execute("SELECT * FROM usage WHERE message_id = ?", [message_id]).fetchone()
        if before != settled:
            db.execute("REPLACE INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", settled)
            changed |= {owner[1] for owner in (before, settled) if owner}
        if len(accounts) == 1:
            db.execute("DELETE FROM shared_usage WHERE message_id = ?", [message_id])
    return changed
