"""Finding and listing sessions."""

import json
import shlex
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from journal.agents import registry
from journal.errors import JournalError, NotFoundError
from journal.model import gaps
from journal.model.kinds import MarkKind, SessionKind, TitleSource
from journal.model.sessions import UNNAMED_HISTORY_PREFIX
from journal.query.filters import IS_SHOWN, Filters, branch_label, listed_roots, selected_roots
from journal.store import journal_agents
from journal.store.database import select_named
from journal.text import common_length, one_line, without_surrogates

SHORT_ID_LENGTH = 8
# This stands for an id wherever one is taken.
LAST = "last"
_YEAR_LENGTH = 4
_CANDIDATES_SHOWN = 10
_STARTS_WITH = "id >= ?1 AND id < ?1 || char(0x10FFFF)"


class Session(NamedTuple):
    id: str
    title: str
    kind: SessionKind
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
    title_source: TitleSource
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
    subtitle: str | None = None
    unrecorded: frozenset[str] = frozenset()  # each `Gap`
    is_agent_shown: bool = False  # the journal has more than one


class Project(NamedTuple):
    name: str
    path: str
    sessions: int
    last_active_at: str
    hidden_trivial: int  # of its sessions


class SessionCounts(NamedTuple):
    listed: int
    hidden_trivial: int


def select(db: sqlite3.Connection, clauses: str, values: Sequence[object]) -> list[Session]:
    """Load sessions by a WHERE clause and what follows it, in which the table is called `s`."""
    rows = select_named(
        db,
        f"""SELECT s.id, title, kind, name AS project, path AS project_path, started_at, ended_at,
            git_branch, user_messages, assistant_text_chars, tool_call_count, files_changed,
            active_ms, parent_id, launch_dir, launch_path, title_source, slug, machine, team,
            agent_type, is_trivial, launched_elsewhere, source_missing, agent, subtitle,
            unrecorded
        FROM sessions AS s JOIN projects ON projects.id = project_id WHERE {clauses}""",
        values,
    ).fetchall()
    marks: dict[str, dict[MarkKind, list[str]]] = defaultdict(dict)
    for session_id, kind, value in db.execute(
        """SELECT session_id, kind, value FROM current_marks
        WHERE session_id IN (SELECT value FROM json_each(?)) ORDER BY marked_at, value""",
        [json.dumps([row["id"] for row in rows])],
    ):
        marks[session_id].setdefault(kind, []).append(value)
    has_several_agents = len(journal_agents.names(db)) > 1
    return [_session(row, marks[row["id"]], has_several_agents) for row in rows]


def _session(row: sqlite3.Row, marks: dict[MarkKind, list[str]], is_agent_shown: bool) -> Session:
    columns = dict(zip(row.keys(), row, strict=True))
    for flag in ("is_trivial", "launched_elsewhere", "source_missing"):
        columns[flag] = bool(columns[flag])
    columns["unrecorded"] = gaps.parse(columns["unrecorded"])
    return Session(
        **columns,
        is_agent_shown=is_agent_shown,
        is_starred=MarkKind.STAR in marks,
        tags=tuple(sorted(marks.get(MarkKind.TAG, ()))),
        notes=tuple(marks.get(MarkKind.NOTE, ())),
    )


def by_ids(db: sqlite3.Connection, ids: Sequence[str]) -> dict[str, Session]:
    found = select(db, "s.id IN (SELECT value FROM json_each(?))", [json.dumps(list(ids))])
    return {session.id: session for session in found}


def find(db: sqlite3.Connection, wanted: str) -> Session:
    """Return the session with this id, the only one whose id starts so, or the `LAST` one.

    An agent's own id will do too, which lacks the agent's name before it.
    """
    prefix = without_surrogates(wanted).strip()
    if prefix == LAST and not by_ids(db, [LAST]):
        return last(db)
    rows = _starting(db, prefix) or [
        row for name in journal_agents.names(db) for row in _starting(db, f"{name}-{prefix}")
    ]
    if not rows or not prefix:
        raise NotFoundError(
            f"No session has an id that starts with {wanted!r}. See `journal list`."
        )
    first_id, _ = rows[0]
    if len(rows) > 1 and first_id != prefix:
        lines = [f"  {id_}  {one_line(title, 40)}" for id_, title in rows[:_CANDIDATES_SHOWN]]
        if len(rows) > _CANDIDATES_SHOWN:
            lines.append("  and more")
        raise JournalError(
            f"{prefix} fits several sessions. Type more of one:\n" + "\n".join(lines)
        )
    return select(db, "s.id = ?", [first_id])[0]


def _starting(db: sqlite3.Connection, prefix: str) -> list[tuple[str, str]]:
    sql = f"SELECT id, title FROM sessions WHERE {_STARTS_WITH} ORDER BY id LIMIT ?2"
    return db.execute(sql, [prefix, _CANDIDATES_SHOWN + 1]).fetchall()


def last(db: sqlite3.Connection, *, include_trivial: bool = False) -> Session:
    """Return the session that was worked in last. A trivial one comes after every other."""
    first_key = "" if include_trivial else f"{IS_SHOWN} DESC,"
    found = select(db, f"s.id = s.root_id ORDER BY {first_key} ended_at DESC, s.id LIMIT 1", [])
    if not found:
        raise NotFoundError("The journal has no session yet. Run `journal ingest`.")
    return found[0]


def find_root(db: sqlite3.Connection, wanted: str) -> Session:
    """Find a session as `find` does, and return the root of its family."""
    session_id = find(db, wanted).id
    return select(db, "s.id = (SELECT root_id FROM sessions WHERE id = ?)", [session_id])[0]


def number(db: sqlite3.Connection, session_id: str) -> int:
    found: int = db.execute("SELECT number FROM sessions WHERE id = ?", [session_id]).fetchone()[0]
    return found


def id_of(db: sqlite3.Connection, session_number: int) -> str:
    sql = "SELECT id FROM sessions WHERE number = ?"
    return str(db.execute(sql, [session_number]).fetchone()[0])


def matched_branch(db: sqlite3.Connection, session: Session, pattern: str | None) -> str | None:
    """Return the session's last branch, unless it is an earlier one that `pattern` asks for."""
    if not pattern:
        return session.git_branch
    is_branch, patterns = branch_label(pattern)
    row = db.execute(
        f"""SELECT value FROM session_labels WHERE session_id = ? AND {is_branch}
        ORDER BY value IS NOT ?, value""",
        [session.id, *patterns, session.git_branch],
    ).fetchone()
    return str(row[0]) if row else session.git_branch


def short_id(db: sqlite3.Connection, session_id: str) -> str:
    """Return the start of an id, long enough to be told from every other."""
    agent, before, after = db.execute(
        """SELECT (SELECT agent FROM sessions WHERE id = ?1),
            (SELECT max(id) FROM sessions WHERE id < ?1),
            (SELECT min(id) FROM sessions WHERE id > ?1)""",
        [session_id],
    ).fetchone()
    shared = max(common_length(session_id, other or "") for other in (before, after))
    usual = _prefix_length(session_id, agent or registry.DEFAULT) + SHORT_ID_LENGTH
    # An id that is cut at a separator reads better without it.
    return session_id[: max(usual, shared + 1)].rstrip("@")


def show_command(db: sqlite3.Connection, session_id: str, around: str) -> str:
    """Return the command that opens a session at an anchor, or at some text."""
    return shlex.join(["journal", "show", short_id(db, session_id), "--around", around])


def _prefix_length(session_id: str, agent: str) -> int:
    """Return how much of an id's start is common to so many ids that it tells nothing."""
    if session_id.startswith(UNNAMED_HISTORY_PREFIX):
        return len(UNNAMED_HISTORY_PREFIX) + _YEAR_LENGTH
    try:
        prefixes = registry.get(agent).id_prefixes
    except JournalError:
        return 0  # The sessions of an agent that only a later release knows can still be listed.
    return next((len(prefix) for prefix in prefixes if session_id.startswith(prefix)), 0)


def recent(
    db: sqlite3.Connection, filters: Filters, limit: int | None, offset: int = 0
) -> list[Session]:
    sql, values = listed_roots(db, filters)
    paging = [-1 if limit is None else limit, offset]
    return select(db, f"{sql} ORDER BY started_at DESC, s.id LIMIT ? OFFSET ?", [*values, *paging])


def count(db: sqlite3.Connection, filters: Filters) -> SessionCounts:
    """Count the roots that pass the filters."""
    sql, values = selected_roots(db, filters)
    every, shown = db.execute(
        f"""SELECT count(*), count(*) FILTER (WHERE {IS_SHOWN})
        FROM sessions AS s WHERE {sql}""",
        values,
    ).fetchone()
    listed = every if filters.include_trivial else shown
    return SessionCounts(listed, hidden_trivial=every - listed)


def subagents(db: sqlite3.Connection, session_id: str) -> list[Session]:
    return select(db, "root_id = ?1 AND s.id <> ?1 ORDER BY started_at, s.id", [session_id])


def teammates(db: sqlite3.Connection, session: Session) -> list[Session]:
    if session.team is None:
        return []
    return select(db, "team = ? AND s.id <> ? ORDER BY started_at", [session.team, session.id])


def ids_starting(db: sqlite3.Connection, prefix: str, limit: int) -> list[tuple[str, str]]:
    """Return ids and their titles, latest first. Subagents need a prefix of two characters."""
    return db.execute(
        f"""SELECT id, title FROM sessions WHERE {_STARTS_WITH} AND (id = root_id OR length(?1) > 1)
        ORDER BY started_at DESC LIMIT ?2""",
        [prefix, limit],
    ).fetchall()


def projects(db: sqlite3.Connection, filters: Filters | None = None) -> list[Project]:
    filters = filters or Filters()
    where, values = selected_roots(db, filters)
    rows = select_named(
        db,
        f"""SELECT name, path, count(*) AS sessions, max(ended_at) AS last_active_at,
            count(*) FILTER (WHERE NOT (? OR {IS_SHOWN})) AS hidden_trivial
        FROM sessions AS s JOIN projects ON projects.id = project_id
        WHERE {where} GROUP BY project_id ORDER BY name COLLATE NOCASE""",
        [filters.include_trivial, *values],
    )
    return [Project(**row) for row in rows]
