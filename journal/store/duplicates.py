"""Counting once the records and replies that several sessions hold, as a fork and its origin do.

The session with the lowest claim owns one, and a tie goes to the smallest id. Each function that
changes rows returns the ids of their sessions.
"""

import json
import sqlite3
from collections import defaultdict
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import astuple

from journal.model.rows import Batch, RecordKeyRow, UsageRow
from journal.store.row_ids import id_range


class _Holder(NamedTuple):
    key: int
    fingerprint: int
    session_id: str
    session: int
    position: int
    row_count: int


class _Reply(NamedTuple):
    """A row of `usage`, or one session's version of it in `shared_usage`."""

    message_id: str
    session_id: str
    position: int
    timestamp: str | None
    claim: int
    model: str
    stop_reason: str | None
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    cache_write_1h_tokens: int


_KEY_COLUMNS = ", ".join([*RecordKeyRow.__struct_fields__, "session"])
_REPLY_COLUMNS = ", ".join(_Reply._fields)
# What the API said of a reply, as opposed to where a session has it.
_API_FIELDS = _Reply._fields[_Reply._fields.index("model") :]
_SELECT_REPLY = f"SELECT {_REPLY_COLUMNS} FROM usage WHERE message_id = ?"
# Of the lines of one reply, the one with the most output tokens has its true usage.
_ADD_USAGE = f"""
    INSERT INTO {{table}} ({", ".join(UsageRow.__struct_fields__)}, session_id)
    VALUES ({"?, " * len(UsageRow.__struct_fields__)}?)
    ON CONFLICT DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in _API_FIELDS)}
    WHERE excluded.output_tokens >= output_tokens
"""


def create_temp_tables(db: sqlite3.Connection) -> None:
    """New keys wait in one, to be inserted in order. Sessions whose keys must go wait in the other.

    Keys are hashes, so inserting them as they come, or deleting one session's, is slow.
    """
    db.execute(f"CREATE TEMP TABLE IF NOT EXISTS new_keys ({_KEY_COLUMNS})")
    db.execute("CREATE TEMP TABLE IF NOT EXISTS removed_sessions (session INTEGER PRIMARY KEY)")


def queue_keys(db: sqlite3.Connection, batch: Batch) -> None:
    placeholders = "?, " * len(RecordKeyRow.__struct_fields__)
    db.executemany(
        f"INSERT INTO new_keys ({_KEY_COLUMNS}) VALUES ({placeholders}{batch.number:d})",
        map(astuple, batch.keys),
    )


def flush_keys(db: sqlite3.Connection) -> set[str]:
    released = _delete_removed_keys(db)
    db.execute(
        f"""INSERT OR IGNORE INTO record_keys ({_KEY_COLUMNS})
        SELECT {_KEY_COLUMNS} FROM new_keys ORDER BY key, rowid"""
    )
    shared = db.execute(
        """SELECT DISTINCT key FROM new_keys AS new WHERE fingerprint AND EXISTS (
            SELECT 1 FROM record_keys WHERE key = new.key AND session <> new.session)"""
    ).fetchall()
    db.execute("DELETE FROM new_keys")
    return _choose_record_owners(db, released + [key for (key,) in shared])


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
    replies = {id_: (*astuple(row), batch.session_id) for id_, row in batch.usage.items()}
    own = [reply for id_, reply in replies.items() if id_ not in shared]
    db.executemany(_ADD_USAGE.format(table="usage"), own)
    if not shared:
        return set()
    db.executemany(
        f"INSERT OR IGNORE INTO shared_usage ({_REPLY_COLUMNS}) {_SELECT_REPLY}",
        [[id_] for id_ in shared],
    )
    db.executemany(_ADD_USAGE.format(table="shared_usage"), [replies[id_] for id_ in shared])
    return _choose_reply_owners(db, shared)


def remove_session(db: sqlite3.Connection, session_id: str, number: int) -> set[str]:
    """Withdraw a session's claims. The sessions that it holds summaries of count as changed too.

    Call `flush_keys` first if the session has keys queued, and afterwards in any case.
    """
    described = db.execute(
        """SELECT derivations.session_id FROM summaries
        CROSS JOIN record_keys ON key = leaf_key JOIN derivations ON number = record_keys.session
        WHERE summaries.session_id = ?""",
        [session_id],
    )
    changed = {id_ for (id_,) in described}
    db.execute("INSERT OR IGNORE INTO removed_sessions (session) VALUES (?)", [number])
    db.execute("DELETE FROM usage WHERE session_id = ?", [session_id])
    replies = db.execute(
        "DELETE FROM shared_usage WHERE session_id = ? RETURNING message_id", [session_id]
    ).fetchall()
    return changed | _choose_reply_owners(db, {message_id for (message_id,) in replies})


def _delete_removed_keys(db: sqlite3.Connection) -> list[int]:
    """Return those of the keys that another session still holds."""
    if not db.execute("SELECT 1 FROM removed_sessions").fetchone():
        return []
    deleted = db.execute("DELETE FROM record_keys WHERE session IN removed_sessions RETURNING key")
    keys = json.dumps([key for (key,) in deleted])
    db.execute("DELETE FROM removed_sessions")
    sql = "SELECT DISTINCT key FROM record_keys WHERE key IN (SELECT value FROM json_each(?))"
    return [key for (key,) in db.execute(sql, [keys])]


def _choose_record_owners(db: sqlite3.Connection, keys: list[int]) -> set[str]:
    rows = db.execute(
        f"""SELECT {", ".join(_Holder._fields)}
        FROM record_keys JOIN derivations ON number = session
        WHERE key IN (SELECT value FROM json_each(?))
        ORDER BY key, fingerprint, claim, session_id""",
        [json.dumps(keys)],
    )
    updates = defaultdict(list)
    for _, holders in groupby(map(_Holder._make, rows), lambda one: (one.key, one.fingerprint)):
        for rank, holder in enumerate(holders):
            if holder.row_count:
                last = holder.position + holder.row_count - 1
                ids = id_range(holder.session, holder.position, last)
                updates[holder.session_id].append((rank > 0, *ids))
    changed = set()
    for table in ("messages", "tool_calls"):
        sql = f"UPDATE {table} SET is_copy = ?1 WHERE id BETWEEN ?2 AND ?3 AND is_copy <> ?1"
        changed |= {id_ for id_, spans in updates.items() if db.executemany(sql, spans).rowcount}
    return changed


def _choose_reply_owners(db: sqlite3.Connection, message_ids: set[str]) -> set[str]:
    changed = set()
    for message_id in message_ids:
        rows = db.execute(
            f"""SELECT {_REPLY_COLUMNS} FROM shared_usage
            WHERE message_id = ? ORDER BY claim, session_id""",
            [message_id],
        )
        versions = list(map(_Reply._make, rows))
        if not versions:
            continue
        # A fork taken in the middle of a reply has only its early count, which is too low.
        fullest = max(versions, key=lambda version: version.output_tokens)
        reply = versions[0]._replace(**{name: getattr(fullest, name) for name in _API_FIELDS})
        before = db.execute(_SELECT_REPLY, [message_id]).fetchone()
        if before != reply:
            placeholders = ", ".join("?" * len(reply))
            db.execute(f"REPLACE INTO usage ({_REPLY_COLUMNS}) VALUES ({placeholders})", reply)
            changed.add(reply.session_id)
            if before:
                changed.add(_Reply._make(before).session_id)
        if len(versions) == 1:
            db.execute("DELETE FROM shared_usage WHERE message_id = ?", [message_id])
    return changed
