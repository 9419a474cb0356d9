"""What is shown beside a session's entries: its header, its turns and what each turn cost."""

import json
import sqlite3
from bisect import bisect_right
from collections import Counter
from typing import NamedTuple

from journal.model import gaps
from journal.model.kinds import Detail, DocumentKind, Gap, RequestKind, SessionKind
from journal.query import sessions, spending
from journal.query.prices import PriceList, Spend
from journal.query.sessions import Session
from journal.store import row_ids
from journal.store.database import select_named

OPENING_CHARS = 300


class PullRequest(NamedTuple):
    url: str
    repository: str | None
    number: int | None
    title: str | None = None  # known where a session opened it


class Commit(NamedTuple):
    sha: str | None
    subject: str


class Document(NamedTuple):
    kind: DocumentKind  # never a note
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


class Request(NamedTuple):
    """A prompt, a command, a subagent's task, or a plan that was handed to the session."""

    position: int
    anchor: str
    chapter: int
    detail: Detail | None
    is_rewound: bool
    opening: str


class Turn(NamedTuple):
    """The positions from one prompt, command or task up to the next."""

    first: int
    last: int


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
    speed: str | None
    inference_geo: str | None
    web_searches: int
    extra_requests: list[dict[str, object]]


class _FamilySpend(NamedTuple):
    total: Spend
    output_tokens_by_model: Counter[str]


def load(db: sqlite3.Connection, session: Session, prices: PriceList) -> Details:
    def rows(sql: str) -> sqlite3.Cursor:
        return select_named(db, sql, [session.id])

    family = "(SELECT id FROM sessions WHERE id = ?1 OR root_id = ?1)"
    spent = _family_spend(db, session.id, prices)
    branches = rows("SELECT value FROM session_labels WHERE session_id = ? AND kind = 'branch'")
    pull_requests = rows(
        f"""SELECT url, repository, number, max(title) AS title FROM pull_requests
        WHERE session_id IN {family} GROUP BY url ORDER BY min(timestamp), url"""
    )
    commits = rows(
        f"SELECT sha, subject FROM commits WHERE session_id IN {family} ORDER BY timestamp"
    )
    documents = select_named(
        db,
        "SELECT kind, timestamp, text FROM documents WHERE id BETWEEN ? AND ? AND kind <> 'note'",
        row_ids.id_range(sessions.number(db, session.id)),
    )
    parent_id = session.parent_id or ""
    return Details(
        session=session,
        models=[model for model, _ in spent.output_tokens_by_model.most_common()],
        spend=spent.total._replace(unrecorded=session.unrecorded),
        branches=[branch for (branch,) in branches],
        pull_requests=[PullRequest(**row) for row in pull_requests],
        commits=[Commit(**row) for row in commits],
        documents=[Document(**row) for row in documents],
        subagents=sessions.subagents(db, session.id),
        teammates=sessions.teammates(db, session),
        parent=sessions.by_ids(db, [parent_id]).get(parent_id),
    )


def requests(db: sqlite3.Connection, session: Session) -> list[Request]:
    is_delegated = session.kind in (SessionKind.SUBAGENT, SessionKind.RECAP)
    kinds = "'task'" if is_delegated else "'prompt', 'command'"
    rows = db.execute(
        f"""SELECT position, anchor, chapter, detail, is_rewound, substr(text, 1, {OPENING_CHARS})
        FROM messages INDEXED BY messages_kind
        WHERE kind IN ({kinds}, 'notice') AND id BETWEEN ? AND ?
            AND (kind <> 'notice' OR detail = 'plan')
        ORDER BY id""",
        row_ids.id_range(sessions.number(db, session.id)),
    )
    return list(map(Request._make, rows))


def turns(asked: list[Request]) -> list[Turn]:
    starts = [request.position for request in asked if request.detail is None]
    ends = [start - 1 for start in starts[1:]] + [row_ids.MAX_POSITION]
    return list(map(Turn, starts, ends))


def turn_costs(
    db: sqlite3.Connection, session_id: str, wanted: list[Turn], prices: PriceList
) -> dict[int, TurnCost]:
    """Return costs by each turn's first position. A subagent counts in the turn that started it."""
    if not wanted:
        return {}
    starts = [turn.first for turn in wanted]
    span = [session_id, starts[0], wanted[-1].last]
    unrecorded = _unrecorded_by_turn(db, session_id)
    spends = dict.fromkeys(starts, Spend(unrecorded=unrecorded))
    durations: dict[int, int] = {}

    def turn_at(position: int) -> int:
        return starts[bisect_right(starts, position) - 1]

    billed = spending.by_position(db, prices, session_id, starts[0], wanted[-1].last)
    for request in (one for one in billed if not one.is_sum):
        start = turn_at(request.position)
        spends[start] = spends[start].plus(prices.spend(request.tariff, request.used))
    number = sessions.number(db, session_id)
    for call_id, subagent_id in db.execute(
        """SELECT min(id), subagent_id FROM subagent_calls CROSS JOIN tool_calls USING (id)
        WHERE id BETWEEN ? AND ? AND subagent_id IS NOT NULL GROUP BY subagent_id
        HAVING min(id) BETWEEN ? AND ?""",
        [*row_ids.id_range(number), *row_ids.id_range(number, starts[0], wanted[-1].last)],
    ).fetchall():
        start = turn_at(row_ids.position_of(call_id))
        spends[start] = spends[start].plus(_family_spend(db, subagent_id, prices).total)
    sql = (
        "SELECT position, duration_ms FROM turns WHERE session_id = ? AND position BETWEEN ? AND ?"
    )
    for position, duration_ms in db.execute(sql, span):
        durations[turn_at(position)] = durations.get(turn_at(position), 0) + duration_ms
    return {start: TurnCost(spend, durations.get(start)) for start, spend in spends.items()}


def _unrecorded_by_turn(db: sqlite3.Connection, session_id: str) -> frozenset[str]:
    """Input that is known only as a sum for the session is not known for any one turn."""
    stored, has_sum = db.execute(
        f"""SELECT unrecorded, EXISTS (SELECT 1 FROM usage
            WHERE session_id = ?1 AND stop_reason = '{RequestKind.SUM}')
        FROM sessions WHERE id = ?1""",
        [session_id],
    ).fetchone()
    return gaps.parse(stored) | ({Gap.INPUT_TOKENS} if has_sum else set())


def turn_durations(db: sqlite3.Connection, session_id: str) -> dict[int, int]:
    """Return durations in ms, by the position of each turn's last entry."""
    return dict(
        db.execute("SELECT position, duration_ms FROM turns WHERE session_id = ?", [session_id])
    )


def replies(db: sqlite3.Connection, session_id: str) -> list[Reply]:
    sql = f"SELECT {', '.join(Reply._fields)} FROM usage WHERE session_id = ? ORDER BY position"
    rows = db.execute(sql, [session_id])
    return [Reply._make([*row, json.loads(extra or "[]")]) for *row, extra in rows]


def source_bytes(db: sqlite3.Connection, session_ids: list[str]) -> int:
    sql = """SELECT max(size) FROM archive_files
        WHERE session_id = ? AND role IN ('transcript', 'history')"""
    return sum(db.execute(sql, [session_id]).fetchone()[0] or 0 for session_id in session_ids)


def _family_spend(db: sqlite3.Connection, session_id: str, prices: PriceList) -> _FamilySpend:
    """Add up what a session spent, with its subagents if it is a root."""
    total = Spend()
    by_model: Counter[str] = Counter()
    in_family = "session IN (SELECT number FROM sessions WHERE id = ?1 OR root_id = ?1)"
    for spent in spending.by_day(db, prices, in_family, [session_id]):
        total = total.plus(prices.spend(spent.tariff, spent.used))
        by_model[spent.tariff.model] += spent.used.output_tokens
    return _FamilySpend(total, by_model)
