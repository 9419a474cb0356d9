"""Reading a session: its messages and tool calls, in order."""

import re
import sqlite3
from collections import defaultdict
from typing import NamedTuple

from journal.query import sessions
from journal.store.database import ROW_SPAN
from journal.store.row_ids import id_range

_ANCHORS = (("messages", "anchor"), ("tool_calls", "tool_use_id"))


class Image(NamedTuple):
    sha256: str
    media_type: str


class Message(NamedTuple):
    position: int
    anchor: str
    timestamp: str | None
    chapter: int
    role: str
    kind: str
    detail: str | None
    text: str
    uuid: str | None
    parent_uuid: str | None
    cwd: str | None
    is_copy: bool
    is_rewound: bool
    is_sidechain: bool
    images: tuple[Image, ...]
    is_truncated: bool = False


class FileChange(NamedTuple):
    action: str
    path: str  # as in the project itself, where the call was made in a worktree
    lines_added: int
    lines_removed: int


class Delegation(NamedTuple):
    subagent_id: str | None
    description: str | None
    agent_type: str | None
    tokens: int | None
    duration_ms: int | None


class ToolCall(NamedTuple):
    position: int
    anchor: str  # the call's tool_use_id
    timestamp: str | None
    chapter: int
    name: str
    summary: str
    input: str  # JSON
    output: str | None
    is_error: bool
    is_truncated: bool
    is_copy: bool
    is_rewound: bool
    is_sidechain: bool
    images: tuple[Image, ...]
    file: FileChange | None
    delegation: Delegation | None


Entry = Message | ToolCall


def window(
    db: sqlite3.Connection, session_id: str, first: int = 0, last: int = ROW_SPAN
) -> list[Entry]:
    """The entries at these positions and between them. Some positions have none."""
    base = sessions.number(db, session_id) * ROW_SPAN
    first, last = min(max(first, 0), ROW_SPAN - 1), max(min(last, ROW_SPAN - 1), 0)
    span = (base + first, base + last)
    images: dict[int, tuple[Image, ...]] = defaultdict(tuple)
    for position, *image in db.execute(
        """SELECT position, sha256, media_type FROM images
        WHERE session_id = ? AND position BETWEEN ? AND ? ORDER BY rowid""",
        [session_id, first, last],
    ):
        images[position] += (Image(*image),)
    messages = db.execute(
        """SELECT position, anchor, timestamp, chapter, role, kind, detail, text, uuid, parent_uuid,
            cwd, is_copy, is_rewound, is_sidechain, is_truncated
        FROM messages WHERE id BETWEEN ? AND ?""",
        span,
    )
    found: list[Entry] = [
        Message._make((*row[:11], *map(bool, row[11:14]), images[row[0]], bool(row[14])))
        for row in messages
    ]
    for row in db.execute(
        """SELECT position, tool_use_id, call.timestamp, chapter, name, summary, input, output,
            is_error, is_truncated, is_copy, is_rewound, is_sidechain,
            action, coalesce(canonical_path, path), lines_added, lines_removed,
            job.id, subagent_id, description, agent_type, tokens, duration_ms
        FROM tool_calls AS call
        LEFT JOIN files USING (id) LEFT JOIN subagent_calls AS job USING (id)
        WHERE call.id BETWEEN ? AND ?""",
        span,
    ):
        file = FileChange(*row[13:17]) if row[13] else None
        job = Delegation(*row[18:]) if row[17] else None
        found.append(ToolCall._make((*row[:8], *map(bool, row[8:13]), images[row[0]], file, job)))
    return sorted(found, key=lambda entry: entry.position)


def last_position(db: sqlite3.Connection, session_id: str) -> int:
    last: int = db.execute(
        """SELECT max(coalesce((SELECT max(position) FROM messages WHERE session_id = ?1), 0),
            coalesce((SELECT max(position) FROM tool_calls WHERE session_id = ?1), 0))""",
        [session_id],
    ).fetchone()[0]
    return last


def position_of(db: sqlite3.Connection, session_id: str, anchor: str) -> int | None:
    span = id_range(sessions.number(db, session_id))
    for table, column in _ANCHORS:
        sql = f"SELECT position FROM {table} WHERE id BETWEEN ? AND ? AND {column} = ?"
        if row := db.execute(sql, [*span, anchor]).fetchone():
            return int(row[0])
    return None


def first_with(db: sqlite3.Connection, session_id: str, text: str) -> tuple[int, str] | None:
    """The position and anchor of the first entry with `text`, whatever its case and spacing."""
    words = text.split()
    if not words:
        return None
    pattern = re.compile(r"\s+".join(map(re.escape, words)), re.IGNORECASE)
    # LIKE passes over most rows far sooner than the pattern would.
    roughly = "%".join(["", *re.findall("[A-Za-z0-9]+", text)[:8], ""])
    first, last = id_range(sessions.number(db, session_id))
    found = None
    for select in (
        "SELECT id, anchor, text AS held FROM messages",
        """SELECT id, tool_use_id, input_text || char(10) || coalesce(output, '') AS held
        FROM tool_calls""",
    ):
        sql = f"{select} WHERE id BETWEEN ? AND ? AND held LIKE ? ORDER BY id"
        for row_id, anchor, held in db.execute(sql, [first, last, roughly]):
            if pattern.search(held):
                last, found = row_id, (row_id % ROW_SPAN, anchor)
                break
    return found


def call_that_started(db: sqlite3.Connection, subagent_id: str) -> tuple[str, str] | None:
    """Its session and its anchor."""
    sql = "SELECT session_id, tool_use_id FROM tool_calls WHERE subagent_id = ? ORDER BY id"
    found: tuple[str, str] | None = db.execute(sql, [subagent_id]).fetchone()
    return found


def image_data(db: sqlite3.Connection, session_id: str, sha256: str) -> bytes | None:
    sql = "SELECT data FROM images WHERE session_id = ? AND sha256 = ?"
    row = db.execute(sql, [session_id, sha256]).fetchone()
    return row[0] if row else None
