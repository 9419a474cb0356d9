"""Finding and listing sessions."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from journal.errors import JournalError, NotFoundError
from journal.model.sessions import Launch
from journal.query import filters as filtering
from journal.query.filters import Filters
from journal.text import one_line, without_surrogates

SHORT_ID_LENGTH = 8
_CANDIDATES_SHOWN = 10
_STARTS_WITH = "id >= ?1 AND id < ?1 || char(0x10FFFF)"


class Session(NamedTuple):
    id: str
    title: str
    kind: str
    project: str
    project_path: str
    started_at: str
    ended_at: str
    git_branch: str | None
    user_messages: int
    assistant_text_chars: int
    tool_call_count: int
    files_changed: int
    active_ms: int
    parent_id: str | None
    launch_dir: str
    launch_path: str | None
    title_source: str
    slug: str
    machine: str | None
    team: str | None
    agent_type: str | None
    is_trivial: bool
    launched_elsewhere: bool
    source_missing: bool
    is_starred: bool
    tags: tuple[str, ...]
    notes: tuple[str, ...]
    agent: str

    @property
    def launch(self) -> Launch:
        return Launch(self.id, self.project_path, self.launch_dir, self.launch_path)


class Project(NamedTuple):
    name: str
    path: str
    sessions: int
    last_active_at: str


def select(db: sqlite3.Connection, clauses: str, values: Sequence[object]) -> list[Session]:
    """Sessions, as `s`, by a WHERE clause and what follows it."""
    rows = db.execute(
        f"""SELECT s.id, title, kind, name, path, started_at, ended_at, git_branch, user_messages,
            assistant_text_chars, tool_call_count, files_changed, active_ms, parent_id, launch_dir,
            launch_path, title_source, slug, machine, team, agent_type,
            is_trivial, launched_elsewhere, source_missing, agent
        FROM sessions AS s JOIN projects ON projects.id = project_id WHERE {clauses}""",
        values,
    ).fetchall()
    marks: dict[tuple[str, str], list[str]] = defaultdict(list)
    for session_id, kind, value in db.execute(
        """SELECT session_id, kind, value FROM current_marks
        WHERE session_id IN (SELECT value FROM json_each(?)) ORDER BY marked_at, value""",
        [json.dumps([row[0] for row in rows])],
    ):
        marks[session_id, kind].append(value)
    return [
        Session._make(
            (
                *row[:-4],
                *map(bool, row[-4:-1]),
                (row[0], "star") in marks,
                tuple(sorted(marks.get((row[0], "tag"), ()))),
                tuple(marks.get((row[0], "note"), ())),
                row[-1],
            )
        )
        for row in rows
    ]


def by_ids(db: sqlite3.Connection, ids: Sequence[str]) -> dict[str, Session]:
    found = select(db, "s.id IN (SELECT value FROM json_each(?))", [json.dumps(list(ids))])
    return {session.id: session for session in found}


def find(db: sqlite3.Connection, wanted: str) -> Session:
    """The session with this id, or the only one whose id starts so."""
    prefix = without_surrogates(wanted).strip()
    rows = db.execute(
        f"SELECT id, title FROM sessions WHERE {_STARTS_WITH} ORDER BY id LIMIT ?2",
        [prefix, _CANDIDATES_SHOWN + 1],
    ).fetchall()
    if not rows or not prefix:
        raise NotFoundError(
            f"No session has an id that starts with {wanted!r}. See `journal list`."
        )
    if len(rows) > 1 and rows[0][0] != prefix:
        lines = [f"  {id_}  {one_line(title, 40)}" for id_, title in rows[:_CANDIDATES_SHOWN]]
        lines += ["  and more"] * (len(rows) > _CANDIDATES_SHOWN)
        raise JournalError(
            f"{prefix} fits several sessions. Type more of one:\n" + "\n".join(lines)
        )
    return select(db, "s.id = ?", [rows[0][0]])[0]


def find_root(db: sqlite3.Connection, wanted: str) -> Session:
    """The same, but for a subagent the session that it is listed under."""
    return select(db, "s.id = (SELECT root_id FROM sessions WHERE id = ?)", [find(db, wanted).id])[
        0
    ]


def number(db: sqlite3.Connection, session_id: str) -> int:
    found: int = db.execute("SELECT number FROM sessions WHERE id = ?", [session_id]).fetchone()[0]
    return found


def short_id(db: sqlite3.Connection, session_id: str) -> str:
    """The start of an id, long enough to be told from every other."""
    neighbours = db.execute(
        """SELECT (SELECT max(id) FROM sessions WHERE id < ?1),
            (SELECT min(id) FROM sessions WHERE id > ?1)""",
        [session_id],
    ).fetchone()
    shared = max(len(list(takewhile(bool, map(eq, session_id, n or "")))) for n in neighbours)
    label = next((len(p) for p in ("agent-", "history-2026") if session_id[:6] == p[:6]), 0)
    return session_id[: max(label + SHORT_ID_LENGTH, shared + 1)].rstrip("@")


def recent(
    db: sqlite3.Connection, filters: Filters, limit: int | None = 10, offset: int = 0
) -> list[Session]:
    sql, values = filtering.listed_roots(db, filters)
    paging = [-1 if limit is None else limit, offset]
    return select(db, f"{sql} ORDER BY started_at DESC, s.id LIMIT ? OFFSET ?", [*values, *paging])


def count(db: sqlite3.Connection, filters: Filters) -> tuple[int, int]:
    """How many sessions pass and are listed, and how many more are hidden as trivial."""
    sql, values = filtering.selected_roots(db, filters)
    every, shown = db.execute(
        f"""SELECT count(*), count(*) FILTER (WHERE {filtering.IS_SHOWN})
        FROM sessions AS s WHERE {sql}""",
        values,
    ).fetchone()
    return (every, 0) if filters.include_trivial else (shown, every - shown)


def subagents(db: sqlite3.Connection, session_id: str) -> list[Session]:
    return select(db, "root_id = ?1 AND s.id <> ?1 ORDER BY started_at, s.id", [session_id])


def teammates(db: sqlite3.Connection, session: Session) -> list[Session]:
    if session.team is None:
        return []
    return select(db, "team = ? AND s.id <> ? ORDER BY started_at", [session.team, session.id])


def ids_starting(db: sqlite3.Connection, prefix: str, limit: int) -> list[tuple[str, str]]:
    """Ids with their titles, latest first. Subagents come up only once asked for."""
    return db.execute(
        f"""SELECT id, title FROM sessions WHERE {_STARTS_WITH} AND (id = root_id OR length(?1) > 1)
        ORDER BY started_at DESC LIMIT ?2""",
        [prefix, limit],
    ).fetchall()


def projects(db: sqlite3.Connection) -> list[Project]:
    rows = db.execute(
        """SELECT name, path, count(*), max(ended_at) FROM sessions
        JOIN projects ON projects.id = project_id
        WHERE sessions.id = root_id GROUP BY project_id ORDER BY name COLLATE NOCASE"""
    )
    return [Project(*row) for row in rows]
