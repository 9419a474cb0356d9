"""What stands around a session's conversation: its header, its outline and what each turn cost."""

import sqlite3
from bisect import bisect_right
from typing import NamedTuple

from journal.query import sessions
from journal.query.prices import TOKEN_SUMS, PriceList, Spend
from journal.query.sessions import Session
from journal.store.database import ROW_SPAN
from journal.store.row_ids import id_range
from journal.store.session_writer import LONG_CONTEXT_TOKENS

OPENING_CHARS = 300


class PullRequest(NamedTuple):
    url: str
    repository: str | None
    number: int | None


class Commit(NamedTuple):
    sha: str | None
    subject: str


class Document(NamedTuple):
    kind: str  # plan or tasks
    timestamp: str | None
    text: str


class Details(NamedTuple):
    session: Session
    models: list[str]
    spend: Spend  # its subagents' included
    branches: list[str]
    pull_requests: list[PullRequest]
    commits: list[Commit]
    documents: list[Document]
    subagents: list[Session]
    teammates: list[Session]
    parent: Session | None


class Turn(NamedTuple):
    """From something typed up to the next such thing."""

    first: int
    last: int
    anchor: str
    chapter: int
    kind: str
    is_rewound: bool
    opening: str


class TurnCost(NamedTuple):
    spend: Spend
    duration_ms: int | None


class Reply(NamedTuple):
    message_id: str
    position: int
    timestamp: str | None
    model: str
    stop_reason: str | None
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    cache_write_1h_tokens: int


def load(db: sqlite3.Connection, session: Session, prices: PriceList) -> Details:
    def rows(sql: str) -> sqlite3.Cursor:
        return db.execute(sql, [session.id])

    family = "(SELECT id FROM sessions WHERE id = ?1 OR root_id = ?1)"
    spend, by_model = _spent(db, session.id, prices)
    branches = rows("SELECT value FROM session_labels WHERE session_id = ? AND kind = 'branch'")
    pull_requests = rows(
        f"""SELECT url, repository, number FROM pull_requests WHERE session_id IN {family}
        GROUP BY url ORDER BY min(timestamp), url"""
    )
    commits = rows(
        f"SELECT sha, subject FROM commits WHERE session_id IN {family} ORDER BY timestamp"
    )
    documents = db.execute(
        "SELECT kind, timestamp, text FROM documents WHERE id BETWEEN ? AND ? AND kind <> 'note'",
        id_range(sessions.number(db, session.id)),
    )
    return Details(
        session,
        sorted(by_model, key=lambda model: -by_model[model]),
        spend,
        [branch for (branch,) in branches],
        [PullRequest(*row) for row in pull_requests],
        [Commit(*row) for row in commits],
        [Document(*row) for row in documents],
        sessions.subagents(db, session.id),
        sessions.teammates(db, session),
        sessions.by_ids(db, [session.parent_id or ""]).get(session.parent_id or ""),
    )


def turns(db: sqlite3.Connection, session: Session) -> list[Turn]:
    kinds = ("task", "task") if session.kind in ("subagent", "recap") else ("prompt", "command")
    rows = db.execute(
        f"""SELECT position, anchor, chapter, kind, is_rewound, substr(text, 1, {OPENING_CHARS})
        FROM messages INDEXED BY messages_kind
        WHERE kind IN (?, ?) AND id BETWEEN ? AND ? AND detail IS NULL ORDER BY id""",
        [*kinds, *id_range(sessions.number(db, session.id))],
    ).fetchall()
    ends = [row[0] - 1 for row in rows[1:]] + [ROW_SPAN - 1]
    return [
        Turn(first, last, anchor, chapter, kind, bool(is_rewound), opening)
        for (first, anchor, chapter, kind, is_rewound, opening), last in zip(
            rows, ends, strict=False
        )
    ]


def turn_costs(
    db: sqlite3.Connection, session_id: str, wanted: list[Turn], prices: PriceList
) -> dict[int, TurnCost]:
    """By each turn's first position. A subagent counts in the turn that started it."""
    if not wanted:
        return {}
    starts = [turn.first for turn in wanted]
    span = [session_id, starts[0], wanted[-1].last]
    spends = dict.fromkeys(starts, Spend())
    durations: dict[int, int] = {}

    def turn_at(position: int) -> int:
        return starts[bisect_right(starts, position) - 1]

    for position, *reply in db.execute(
        f"""SELECT position, model, timestamp,
            input_tokens + cache_read_tokens + cache_write_tokens > {LONG_CONTEXT_TOKENS},
            input_tokens, output_tokens, cache_read_tokens, cache_write_tokens,
            cache_write_1h_tokens
        FROM usage WHERE session_id = ? AND position BETWEEN ? AND ?""",
        span,
    ):
        spends[turn_at(position)] = spends[turn_at(position)].plus(prices.spend(*reply))
    base = sessions.number(db, session_id) * ROW_SPAN
    for call_id, subagent_id in db.execute(
        """SELECT min(id), subagent_id FROM subagent_calls CROSS JOIN tool_calls USING (id)
        WHERE id BETWEEN ? AND ? AND subagent_id IS NOT NULL GROUP BY subagent_id
        HAVING min(id) BETWEEN ? AND ?""",
        [base, base + ROW_SPAN - 1, base + starts[0], base + wanted[-1].last],
    ).fetchall():
        start = turn_at(call_id - base)
        spends[start] = spends[start].plus(_spent(db, subagent_id, prices)[0])
    sql = (
        "SELECT position, duration_ms FROM turns WHERE session_id = ? AND position BETWEEN ? AND ?"
    )
    for position, duration_ms in db.execute(sql, span):
        durations[turn_at(position)] = durations.get(turn_at(position), 0) + duration_ms
    return {start: TurnCost(spend, durations.get(start)) for start, spend in spends.items()}


def turn_durations(db: sqlite3.Connection, session_id: str) -> dict[int, int]:
    """By the position of each turn's last entry."""
    return dict(
        db.execute("SELECT position, duration_ms FROM turns WHERE session_id = ?", [session_id])
    )


def replies(db: sqlite3.Connection, session_id: str) -> list[Reply]:
    sql = f"SELECT {', '.join(Reply._fields)} FROM usage WHERE session_id = ? ORDER BY position"
    return [Reply(*row) for row in db.execute(sql, [session_id])]


def source_bytes(db: sqlite3.Connection, session_ids: list[str]) -> int:
    sql = """SELECT max(size) FROM archive_files
        WHERE session_id = ? AND role IN ('transcript', 'history')"""
    return sum(db.execute(sql, [session_id]).fetchone()[0] or 0 for session_id in session_ids)


def _spent(
    db: sqlite3.Connection, session_id: str, prices: PriceList
) -> tuple[Spend, dict[str, int]]:
    """In all, and the output tokens of each model."""
    total = Spend()
    by_model: dict[str, int] = {}
    for model, day, is_long, *tokens in db.execute(
        f"""SELECT model, substr(slot, 1, 10), is_long_context, {TOKEN_SUMS} FROM spending
        WHERE session IN (SELECT number FROM sessions WHERE id = ?1 OR root_id = ?1)
        GROUP BY 1, 2, 3""",
        [session_id],
    ):
        total = total.plus(prices.spend(model, day, is_long, *tokens))
        by_model[model] = by_model.get(model, 0) + tokens[1]
    return total, by_model
