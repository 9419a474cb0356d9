"""The secrets that ingest flagged, masked."""

import json
import sqlite3
from typing import NamedTuple

from journal.query.filters import Filters, selected_roots
from journal.store.database import select_named


class Finding(NamedTuple):
    kind: str
    masked: str
    session_id: str
    title: str
    project: str
    where: str  # a kind of message, or a tool's input or output
    anchor: str
    timestamp: str | None


def matching(db: sqlite3.Connection, filters: Filters) -> list[Finding]:
    """Return the findings of trivial sessions too, since a key can leak from a short one."""
    where, values = selected_roots(db, filters)
    return _select(db, f"{where} AND NOT coalesce(message.is_copy, call.is_copy)", values)


def in_sessions(db: sqlite3.Connection, session_ids: list[str]) -> list[Finding]:
    return _select(db, "own.id IN (SELECT value FROM json_each(?))", [json.dumps(session_ids)])


def _select(db: sqlite3.Connection, where: str, values: list[str]) -> list[Finding]:
    rows = select_named(
        db,
        f"""SELECT secrets.kind, masked, own.id AS session_id, s.title, projects.name AS project,
            coalesce(message.kind, call.name || ' ' || field) AS "where",
            coalesce(anchor, tool_use_id) AS anchor,
            coalesce(message.timestamp, call.timestamp) AS timestamp
        FROM secrets JOIN sessions AS own ON own.id = secrets.session_id
        JOIN sessions AS s ON s.id = own.root_id JOIN projects ON projects.id = s.project_id
        LEFT JOIN messages AS message USING (session_id, position)
        LEFT JOIN tool_calls AS call
            ON call.session_id = secrets.session_id AND call.position = secrets.position
        WHERE {where} ORDER BY s.started_at DESC, own.id, secrets.position, field, start""",
        values,
    )
    return [Finding(**row) for row in rows]
