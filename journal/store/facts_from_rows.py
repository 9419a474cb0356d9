"""What a session's rows say about it, for when its archive or its checkpoint cannot."""

import sqlite3
from collections import defaultdict
from typing import NamedTuple

from journal.model.kinds import Claim, SessionKind, TitleSource
from journal.store import tables
from journal.store.row_ids import id_range

_ENTRIES = """(
    SELECT position, chapter, timestamp, active_ms, kind, length(text) AS chars
    FROM messages WHERE id BETWEEN :first AND :last
    UNION ALL
    SELECT position, chapter, timestamp, active_ms, 'call', 0
    FROM tool_calls WHERE id BETWEEN :first AND :last)"""


class RowSummary(NamedTuple):
    rows: int
    started_at: str | None
    ended_at: str | None
    active_ms: int
    prompts: int
    reply_chars: int
    tool_calls: int
    kind: SessionKind | None
    title: str
    title_source: TitleSource | None
    branch: str | None
    cwds: dict[str, int]
    labels: dict[str, list[str]]


def record_keys(db: sqlite3.Connection, number: int) -> set[int]:
    """Leave out the keys of the originals that a fork's records name."""
    sql = f"SELECT key FROM record_keys WHERE session = ? AND claim < {Claim.FORKED}"
    return {key for (key,) in db.execute(sql, [number])}


def uuids(db: sqlite3.Connection, number: int) -> list[str]:
    sql = "SELECT uuid FROM messages WHERE id BETWEEN ? AND ? AND uuid <> ''"
    return [uuid for (uuid,) in db.execute(sql, id_range(number))]


def last_position_and_chapter(db: sqlite3.Connection, number: int) -> tuple[int, int]:
    sql = f"SELECT coalesce(max(position), 0), coalesce(max(chapter), 1) FROM {_ENTRIES}"
    last: tuple[int, int] = db.execute(sql, tables.session_values("", number)).fetchone()
    return last


def summarize(db: sqlite3.Connection, session_id: str, number: int) -> RowSummary:
    values = tables.session_values(session_id, number)
    totals = db.execute(
        f"""SELECT count(*), min(timestamp), max(timestamp), coalesce(sum(active_ms), 0),
            count(*) FILTER (WHERE kind = 'prompt'),
            coalesce(sum(chars) FILTER (WHERE kind = 'reply'), 0),
            count(*) FILTER (WHERE kind = 'call')
        FROM {_ENTRIES}""",
        values,
    ).fetchone()
    heading = db.execute(
        """SELECT kind, title, title_source, git_branch FROM sessions WHERE number = :number
        UNION ALL SELECT NULL, substr(text, 1, 16000), kind, NULL FROM messages
        WHERE id BETWEEN :first AND :last AND +kind IN ('prompt', 'task')
        UNION ALL SELECT NULL, '', NULL, NULL""",
        values,
    ).fetchone()
    cwds = db.execute(
        """SELECT cwd, count(*) FROM messages WHERE id BETWEEN :first AND :last AND cwd IS NOT NULL
        GROUP BY 1 ORDER BY min(id)""",
        values,
    )
    labels = defaultdict(list)
    for kind, value in db.execute(
        "SELECT kind, value FROM session_labels WHERE session_id = :id", values
    ):
        labels[kind].append(value)
    return RowSummary._make((*totals, *heading, dict(cwds), labels))
