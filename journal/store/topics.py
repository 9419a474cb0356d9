"""Writing a session's topics: its branches, its commits, and the files that it changed."""

import sqlite3
from typing import NamedTuple

from journal import cjk
from journal.model.kinds import TopicKind
from journal.store.row_ids import id_range, row_id, sql_row_id
from journal.store.search_index import SearchIndex
from journal.text import common_length


class Topic(NamedTuple):
    kind: TopicKind
    timestamp: str | None
    anchor: str | None
    text: str


def branches(db: sqlite3.Connection, session_id: str) -> list[str]:
    sql = "SELECT value FROM session_labels WHERE session_id = ? AND kind = 'branch' ORDER BY 1"
    return [name for (name,) in db.execute(sql, [session_id])]


def commits_and_files(db: sqlite3.Connection, session_id: str, number: int) -> list[Topic]:
    """List them in the order of their calls, without those that a fork only repeats."""
    first, last = id_range(number)
    rows = db.execute(
        f"""SELECT kind, call.timestamp, tool_use_id, text FROM (
            SELECT 'commit' AS kind, {sql_row_id(":number", "position")} AS id,
                coalesce(sha || ' ', '') || subject AS text
            FROM commits WHERE session_id = :id
            UNION ALL
            SELECT 'file', min(id), coalesce(canonical_path, path) FROM touched_files
            WHERE id BETWEEN :first AND :last AND action <> 'read' AND NOT is_scratch
                AND id NOT IN (
                    SELECT id FROM tool_calls WHERE is_copy AND id BETWEEN :first AND :last
                )
            GROUP BY 3
        ) CROSS JOIN tool_calls AS call USING (id) WHERE NOT is_copy ORDER BY id, text""",
        {"id": session_id, "number": number, "first": first, "last": last},
    )
    return list(map(Topic._make, rows))


def replace(
    db: sqlite3.Connection, index: SearchIndex, session_id: str, number: int, topics: list[Topic]
) -> None:
    """A turn only adds topics as a rule, so those before the first difference are left alone."""
    stored = db.execute(
        "SELECT kind, timestamp, anchor, text FROM topics WHERE id BETWEEN ? AND ?",
        id_range(number),
    ).fetchall()
    kept = common_length(stored, topics)
    if kept < len(stored):
        index.remove("topics", *id_range(number, kept))
        db.execute("DELETE FROM topics WHERE id BETWEEN ? AND ?", id_range(number, kept))
    for new_id, topic in enumerate(topics[kept:], start=row_id(number, kept)):
        db.execute(
            """INSERT INTO topics (id, session_id, kind, timestamp, anchor, text, terms)
            VALUES (?, ?, ?, ?, ?, ?, ?)""",
            [new_id, session_id, *topic, cjk.terms(topic.text)],
        )
        index.add("topics", [new_id])
