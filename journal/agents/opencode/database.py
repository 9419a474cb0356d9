"""Reading OpenCode's database. It holds login tokens too, so only these tables are ever named."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from journal.agents.opencode.stored import Listed, Stored, decoded, part

# For each version, newest first: its table of sessions, and the tables of what they hold.
_LAYOUTS = {"session_v2": ("session_message",), "session": ("message", "part")}
# The other columns change on every turn, or are no part of the conversation.
_HEADER = (
    *("id", "parent_id", "fork_session_id", "project_id", "slug"),
    *("directory", "title", "version", "time_created"),
)
_BYTES_PER_ROW = 2000
_WAIT_SECONDS = 2


def is_own(path: Path) -> bool:
    with suppress(OSError, sqlite3.Error), _opened(str(path)) as db:
        return bool(_layouts(db))
    return False


def sessions(path: str) -> list[Listed]:
    """Rows change in place, and a session's own time may lag behind theirs."""
    found: dict[str, Listed] = {}
    with _opened(path) as db:
        if not (layouts := _layouts(db)) and _tables(db):
            raise sqlite3.DatabaseError("its tables are in a layout that journal does not know")
        for table in layouts:
            held = [_counts(db, inner) for inner in _LAYOUTS[table]]
            sql = f"SELECT id, parent_id, time_updated, title FROM {table}"
            for own_id, parent_id, updated, title in db.execute(sql):
                if own_id in held[0] and own_id not in found:
                    counts = [one.get(own_id, (0, 0, 0)) for one in held]
                    found[own_id] = Listed(
                        path,
                        str(own_id),
                        str(parent_id or ""),
                        state=repr((table, updated, title, counts)),
                        updated_ms=max(latest for _, latest, _ in counts),
                        size=sum(rows for rows, _, _ in counts) * _BYTES_PER_ROW,
                    )
    return list(found.values())


def load(path: str, session_id: str) -> Stored | None:
    with _opened(path) as db:
        db.row_factory = sqlite3.Row
        for table in _layouts(db):
            row = db.execute(f"SELECT * FROM {table} WHERE id = ?", [session_id]).fetchone()
            read = _messages if table == "session" else _messages_of_v2
            if row and (messages := read(db, session_id)):
                columns = dict(row)
                header = {name: _plain(columns[name]) for name in _HEADER if name in columns}
                return Stored(header, messages)
    return None


@contextmanager
def _opened(path: str) -> Iterator[sqlite3.Connection]:
    """All that is read through one connection is of one moment."""
    address = f"{Path(path).as_uri()}?mode=ro"
    with closing(sqlite3.connect(address, uri=True, timeout=_WAIT_SECONDS)) as db:
        db.text_factory = lambda data: data.decode(errors="replace")
        db.execute("BEGIN")
        yield db


def _tables(db: sqlite3.Connection) -> set[str]:
    return {row[0] for row in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def _layouts(db: sqlite3.Connection) -> list[str]:
    tables = _tables(db)
    return [table for table, inner in _LAYOUTS.items() if {table, *inner} <= tables]


def _counts(db: sqlite3.Connection, table: str) -> dict[str, tuple[int, int, int]]:
    rows = db.execute(
        f"""SELECT session_id, count(*), CAST(coalesce(max(time_updated), 0) AS INTEGER),
            CAST(total(time_updated % 1000000) AS INTEGER)
        FROM {table} GROUP BY 1"""
    )
    return {session_id: (count, latest, total) for session_id, count, latest, total in rows}


def _messages(db: sqlite3.Connection, session_id: str) -> list[dict[str, object]]:
    parts = defaultdict(list)
    sql = "SELECT id, message_id, CAST(data AS BLOB) FROM part WHERE session_id = ? ORDER BY id"
    for part_id, message_id, data in db.execute(sql, [session_id]):
        parts[message_id].append(part(_plain(part_id), data or b""))
    rows = db.execute(
        "SELECT id, CAST(data AS BLOB) FROM message WHERE session_id = ? ORDER BY time_created, id",
        [session_id],
    )
    return [{"id": _plain(id_), **decoded(data or b""), "parts": parts[id_]} for id_, data in rows]


def _messages_of_v2(db: sqlite3.Connection, session_id: str) -> list[dict[str, object]]:
    rows = db.execute(
        """SELECT id, type, CAST(data AS BLOB) FROM session_message
        WHERE session_id = ? ORDER BY seq""",
        [session_id],
    )
    return [
        {"id": _plain(id_), "type": _plain(kind), **decoded(data or b"")}
        for id_, kind, data in rows
    ]


def _plain(value: object) -> object:
    return value.decode(errors="replace") if isinstance(value, bytes) else value
