"""Reading a session: its messages and tool calls, in order."""

import re
import sqlite3
from collections import defaultdict
from typing import NamedTuple

from journal.model.kinds import Detail, FileAction, MessageKind, Role
from journal.query import sessions
from journal.store import row_ids
from journal.store.database import select_named

_ANCHORS = (("messages", "anchor"), ("tool_calls", "tool_use_id"))


class Image(NamedTuple):
    sha256: str
    media_type: str


class Message(NamedTuple):
    position: int
    anchor: str
    timestamp: str | None
    chapter: int
    role: Role
    kind: MessageKind
    detail: Detail | None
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
    action: FileAction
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
    is_declined: bool = False  # its error is that the person refused it, or stopped it
    more_files: tuple[FileChange, ...] = ()  # those after `file`, in a patch of several


Entry = Message | ToolCall


class EntryChoice(NamedTuple):
    """What a reader wants left out of a session."""

    no_tools: bool = False
    no_thinking: bool = False

    def keeps(self, entry: Entry) -> bool:
        if isinstance(entry, ToolCall) or entry.detail == Detail.TOOL_RESULT:
            return not self.no_tools
        return not (self.no_thinking and entry.kind == MessageKind.THINKING)


class EntryLocation(NamedTuple):
    position: int
    anchor: str


class CallRef(NamedTuple):
    session_id: str
    anchor: str


def window(
    db: sqlite3.Connection, session_id: str, first: int = 0, last: int = row_ids.MAX_POSITION
) -> list[Entry]:
    """Return the entries at these positions and between them. Some positions have none."""
    span = row_ids.id_range(sessions.number(db, session_id), first, last)
    images: dict[int, tuple[Image, ...]] = defaultdict(tuple)
    for position, sha256, media_type in db.execute(
        """SELECT position, sha256, media_type FROM images
        WHERE session_id = ? AND position BETWEEN ? AND ? ORDER BY rowid""",
        [session_id, *map(row_ids.position_of, span)],
    ):
        images[position] += (Image(sha256, media_type),)
    messages = select_named(
        db,
        """SELECT position, anchor, timestamp, chapter, role, kind, detail, text, uuid, parent_uuid,
            cwd, is_copy, is_rewound, is_sidechain, is_truncated
        FROM messages WHERE id BETWEEN ? AND ?""",
        span,
    )
    found: list[Entry] = [_message(row, images[row["position"]]) for row in messages]
    calls = select_named(
        db,
        """SELECT position, tool_use_id AS anchor, call.timestamp, chapter, name, summary, input,
            output, is_error, is_declined, is_truncated, is_copy, is_rewound, is_sidechain,
            action, coalesce(canonical_path, path) AS path, lines_added, lines_removed,
            subagent_calls.id IS NOT NULL AS is_delegation, subagent_id, description, agent_type,
            tokens, duration_ms
        FROM tool_calls AS call LEFT JOIN files USING (id) LEFT JOIN subagent_calls USING (id)
        WHERE call.id BETWEEN ? AND ?""",
        span,
    )
    more_files: dict[int, tuple[FileChange, ...]] = defaultdict(tuple)
    for call_id, *change in db.execute(
        """SELECT id, action, coalesce(canonical_path, path), lines_added, lines_removed
        FROM patch_files WHERE id BETWEEN ? AND ? AND part > 0 ORDER BY id, part""",
        span,
    ):
        more_files[row_ids.position_of(call_id)] += (FileChange(*change),)
    found += [
        _tool_call(row, images[row["position"]], more_files[row["position"]]) for row in calls
    ]
    return sorted(found, key=lambda entry: entry.position)


def _message(row: sqlite3.Row, images: tuple[Image, ...]) -> Message:
    return Message(
        position=row["position"],
        anchor=row["anchor"],
        timestamp=row["timestamp"],
        chapter=row["chapter"],
        role=row["role"],
        kind=row["kind"],
        detail=row["detail"],
        text=row["text"],
        uuid=row["uuid"],
        parent_uuid=row["parent_uuid"],
        cwd=row["cwd"],
        is_copy=bool(row["is_copy"]),
        is_rewound=bool(row["is_rewound"]),
        is_sidechain=bool(row["is_sidechain"]),
        images=images,
        is_truncated=bool(row["is_truncated"]),
    )


def _tool_call(
    row: sqlite3.Row, images: tuple[Image, ...], more_files: tuple[FileChange, ...]
) -> ToolCall:
    file = delegation = None
    if row["action"]:
        file = FileChange(
            action=row["action"],
            path=row["path"],
            lines_added=row["lines_added"],
            lines_removed=row["lines_removed"],
        )
    if row["is_delegation"]:
        delegation = Delegation(
            subagent_id=row["subagent_id"],
            description=row["description"],
            agent_type=row["agent_type"],
            tokens=row["tokens"],
            duration_ms=row["duration_ms"],
        )
    return ToolCall(
        position=row["position"],
        anchor=row["anchor"],
        timestamp=row["timestamp"],
        chapter=row["chapter"],
        name=row["name"],
        summary=row["summary"],
        input=row["input"],
        output=row["output"],
        is_error=bool(row["is_error"]),
        is_truncated=bool(row["is_truncated"]),
        is_copy=bool(row["is_copy"]),
        is_rewound=bool(row["is_rewound"]),
        is_sidechain=bool(row["is_sidechain"]),
        images=images,
        file=file,
        delegation=delegation,
        is_declined=bool(row["is_declined"]),
        more_files=more_files,
    )


def last_position(db: sqlite3.Connection, session_id: str) -> int:
    last: int = db.execute(
        """SELECT max(coalesce((SELECT max(position) FROM messages WHERE session_id = ?1), 0),
            coalesce((SELECT max(position) FROM tool_calls WHERE session_id = ?1), 0))""",
        [session_id],
    ).fetchone()[0]
    return last


def position_of(db: sqlite3.Connection, session_id: str, anchor: str) -> int | None:
    span = row_ids.id_range(sessions.number(db, session_id))
    for table, column in _ANCHORS:
        sql = f"SELECT position FROM {table} WHERE id BETWEEN ? AND ? AND {column} = ?"
        if row := db.execute(sql, [*span, anchor]).fetchone():
            return int(row[0])
    return None


def first_with(db: sqlite3.Connection, session_id: str, text: str) -> EntryLocation | None:
    """Find the first entry that has `text`, whatever its case and spacing."""
    words = text.split()
    if not words:
        return None
    pattern = re.compile(r"\s+".join(map(re.escape, words)), re.IGNORECASE)
    # LIKE passes over most rows far sooner than the pattern would.
    like_pattern = "%".join(["", *re.findall("[A-Za-z0-9]+", text)[:8], ""])
    first, last = row_ids.id_range(sessions.number(db, session_id))
    found = None
    for select in (
        "SELECT id, anchor, text AS content FROM messages",
        """SELECT id, tool_use_id, input_text || char(10) || coalesce(output, '') AS content
        FROM tool_calls""",
    ):
        sql = f"{select} WHERE id BETWEEN ? AND ? AND content LIKE ? ORDER BY id"
        for row_id, anchor, content in db.execute(sql, [first, last, like_pattern]):
            if pattern.search(content):
                last, found = row_id, EntryLocation(row_ids.position_of(row_id), anchor)
                break
    return found


def call_that_started(db: sqlite3.Connection, subagent_id: str) -> CallRef | None:
    sql = "SELECT session_id, tool_use_id FROM tool_calls WHERE subagent_id = ? ORDER BY id"
    row = db.execute(sql, [subagent_id]).fetchone()
    return CallRef(*row) if row else None


def image_data(db: sqlite3.Connection, session_id: str, sha256: str) -> bytes | None:
    sql = "SELECT data FROM images WHERE session_id = ? AND sha256 = ?"
    row = db.execute(sql, [session_id, sha256]).fetchone()
    return row[0] if row else None
