"""Counting once the records and replies that several sessions hold, as a fork and its origin do.

The session with the lowest claim owns one, and a tie goes to the smallest id. Each function that
changes rows returns the ids of their sessions.
"""

import json
import sqlite3
from collections import defaultdict
from itertools import chain, groupby
from operator import itemgetter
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
    speed: str | None
    inference_geo: str | None
    web_searches: int
    extra_requests: str | None


# These rows are so small that a statement for each would take twice as long.
_KEYS_PER_INSERT = 200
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


class RecordKeys:
    """Collects changes to `record_keys`, to make them in bulk.

    Keys are hashes, so inserting them as they come, or deleting one session's, is slow.
    """

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._added: dict[int, list[RecordKeyRow]] = defaultdict(list)  # by session number
        self._removed: set[int] = set()

    def add(self, batch: Batch) -> None:
        self._added[batch.number] += batch.keys

    def remove_session(self, number: int) -> None:
        self._added.pop(number, None)
        self._removed.add(number)

    def flush(self) -> set[str]:
        db, contested = self._db, self._delete_removed()
        rows = [(*astuple(row), number) for number, keys in self._added.items() for row in keys]
        rows.sort(key=itemgetter(0))
        one = f"({'?, ' * len(RecordKeyRow.__struct_fields__)}?)"
        for start in range(0, len(rows), _KEYS_PER_INSERT):
            some = rows[start : start + _KEYS_PER_INSERT]
            db.execute(
                f"INSERT OR IGNORE INTO record_keys ({_KEY_COLUMNS}) "
                f"VALUES {', '.join([one] * len(some))}",
                list(chain.from_iterable(some)),
            )
        with_rows = [row.key for keys in self._added.values() for row in keys if row.fingerprint]
        contested += _held_by_at_least(db, 2, with_rows)
        self._added.clear()
        return _choose_record_owners(db, contested)

    def _delete_removed(self) -> list[int]:
        """Return those of the keys that another session still holds."""
        if not self._removed:
            return []
        deleted = self._db.execute(
            """DELETE FROM record_keys WHERE session IN (SELECT value FROM json_each(?))
            RETURNING key""",
            [json.dumps(list(self._removed))],
        )
        self._removed.clear()
        return _held_by_at_least(self._db, 1, [key for (key,) in deleted])


def add_usage(db: sqlite3.Connection, batch: Batch) -> set[str]:
    """The batch's own session is among those returned if a reply that it had before has grown."""
    if not batch.usage:
        return set()
    stored = db.execute(
        """SELECT message_id, session_id <> ? OR EXISTS (
            SELECT 1 FROM shared_usage WHERE message_id = usage.message_id)
        FROM usage WHERE message_id IN (SELECT value FROM json_each(?))""",
        [batch.session_id, json.dumps(list(batch.usage))],
    ).fetchall()
    shared = {message_id for message_id, is_shared in stored if is_shared}
    grown = {batch.session_id} if len(stored) > len(shared) else set()
    replies = {id_: (*astuple(row), batch.session_id) for id_, row in batch.usage.items()}
    own = [reply for id_, reply in replies.items() if id_ not in shared]
    db.executemany(_ADD_USAGE.format(table="usage"), own)
    if not shared:
        return grown
    db.executemany(
        f"INSERT OR IGNORE INTO shared_usage ({_REPLY_COLUMNS}) {_SELECT_REPLY}",
        [[id_] for id_ in shared],
    )
    db.executemany(_ADD_USAGE.format(table="shared_usage"), [replies[id_] for id_ in shared])
    return grown | _choose_reply_owners(db, shared)


def remove_session(db: sqlite3.Connection, session_id: str) -> set[str]:
    """Withdraw a session's claims to replies. Those that it holds summaries of change too."""
    described = db.execute(
        """SELECT derivations.session_id FROM summaries
        CROSS JOIN record_keys ON key = leaf_key JOIN derivations ON number = record_keys.session
        WHERE summaries.session_id = ?""",
        [session_id],
    )
    changed = {id_ for (id_,) in described}
    db.execute("DELETE FROM usage WHERE session_id = ?", [session_id])
    replies = db.execute(
        "DELETE FROM shared_usage WHERE session_id = ? RETURNING message_id", [session_id]
    ).fetchall()
    return changed | _choose_reply_owners(db, {message_id for (message_id,) in replies})


def _held_by_at_least(db: sqlite3.Connection, sessions: int, keys: list[int]) -> list[int]:
    rows = db.execute(
        """SELECT key FROM record_keys WHERE key IN (SELECT value FROM json_each(?))
        GROUP BY key HAVING count(*) >= ?""",
        [json.dumps(keys), sessions],
    )
    return [key for (key,) in rows]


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
