"""Writing what describes a session as a whole: its row, its project and its labels."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from journal import cjk
from journal.model.kinds import LabelKind, SessionKind, TitleSource
from journal.store import session_rowids, tables
from journal.store.row_ids import id_range, sql_is_in_session
from journal.store.search_index import SearchIndex
from journal.store.tables import Owner, Stage

_FAMILY = "SELECT number FROM derivations WHERE family = :family"


class SessionRow(NamedTuple):
    id: str
    number: int
    title: str
    project_id: int
    agent: str
    kind: SessionKind
    started_at: str
    ended_at: str
    git_branch: str | None
    user_messages: int
    assistant_text_chars: int
    tool_call_count: int
    files_changed: int
    active_ms: int
    is_trivial: bool
    parent_id: str | None
    root_id: str
    launch_dir: str
    launch_path: str | None
    launched_elsewhere: bool
    title_source: TitleSource
    slug: str
    source_missing: bool
    machine: str | None
    team: str | None
    agent_type: str | None
    unrecorded: str | None
    subtitle: str | None = None


class FamilyMember(NamedTuple):
    """The columns of a stored session that depend on its family, or that its family depends on."""

    id: str
    agent: str
    kind: SessionKind
    root_id: str
    project_id: int
    launch_dir: str
    launch_path: str | None
    launched_elsewhere: bool
    tool_call_count: int


class TouchedPath(NamedTuple):
    path: str
    canonical_path: str | None
    is_scratch: bool
    is_changed: bool


class SubagentCall(NamedTuple):
    id: int
    tool_use_id: str
    description: str | None
    agent_type: str | None
    task_key: int
    agent_id: str | None
    subagent_id: str | None


def save(db: sqlite3.Connection, index: SearchIndex, session: SessionRow) -> None:
    columns = ", ".join(SessionRow._fields)
    stored = db.execute(f"SELECT {columns} FROM sessions WHERE id = ?", [session.id]).fetchone()
    if stored == session:
        return
    if stored is None or SessionRow(*stored).title != session.title:
        index.remove("sessions", session.number, session.number)
        index.add("sessions", [session.number])
    session_rowids.vacate(db, session.number)
    db.execute(
        f"REPLACE INTO sessions ({columns}, terms, rowid) VALUES ({'?, ' * len(session)}?, ?)",
        [*session, cjk.terms(session.title), session.number],
    )


def remove(db: sqlite3.Connection, index: SearchIndex, session_id: str, number: int) -> None:
    index.remove("sessions", number, number)
    for table in tables.of_stage(Stage.FINALIZED):
        if table.indexed and table.owner == Owner.ROW_ID:
            index.remove(table.name, *id_range(number))
        tables.delete_session(db, table, session_id, number)


def set_labels(
    db: sqlite3.Connection, session_id: str, labels: Iterable[tuple[LabelKind, str]]
) -> None:
    db.execute("DELETE FROM session_labels WHERE session_id = ?", [session_id])
    db.executemany(
        "INSERT OR IGNORE INTO session_labels (session_id, kind, value) VALUES (?, ?, ?)",
        [(session_id, *label) for label in labels],
    )


def project_id(db: sqlite3.Connection, path: str) -> int:
    row = db.execute("SELECT id FROM projects WHERE path = ?", [path]).fetchone()
    sql = "INSERT INTO projects (path, name) VALUES (?1, ?1) RETURNING id"
    found: int = (row or db.execute(sql, [path]).fetchone())[0]
    return found


def delete_empty_projects(db: sqlite3.Connection) -> None:
    db.execute(
        """DELETE FROM projects
        WHERE NOT EXISTS (SELECT 1 FROM sessions WHERE project_id = projects.id)"""
    )


def project_paths(db: sqlite3.Connection) -> list[str]:
    return [path for (path,) in db.execute("SELECT path FROM projects")]


def rename_projects(db: sqlite3.Connection, names_by_path: Mapping[str, str]) -> None:
    sql = "UPDATE projects SET name = ?2 WHERE path = ?1 AND name <> ?2"
    db.executemany(sql, names_by_path.items())


def touched_paths(db: sqlite3.Connection, number: int) -> list[TouchedPath]:
    rows = db.execute(
        """SELECT DISTINCT path, canonical_path, is_scratch, action <> 'read'
        FROM touched_files WHERE id BETWEEN ? AND ?""",
        id_range(number),
    )
    return list(map(TouchedPath._make, rows))


def place_paths(
    db: sqlite3.Connection, number: int, places: Mapping[str, tuple[str, bool]]
) -> None:
    """Give each of these paths of a session its `canonical_path` and `is_scratch`."""
    for table in ("files", "patch_files"):
        rows = db.execute(
            f"""SELECT rowid, path FROM {table}
            WHERE id BETWEEN ? AND ? AND path IN (SELECT value FROM json_each(?))""",
            [*id_range(number), json.dumps(list(places))],
        )
        db.executemany(
            f"UPDATE {table} SET canonical_path = ?, is_scratch = ? WHERE rowid = ?",
            [(*places[path], rowid) for rowid, path in rows],
        )


def family_members(db: sqlite3.Connection, family: str) -> dict[str, FamilyMember]:
    sql = f"SELECT {', '.join(FamilyMember._fields)} FROM sessions WHERE number IN ({_FAMILY})"
    return {one.id: one for one in map(FamilyMember._make, db.execute(sql, {"family": family}))}


def count_changed_files(db: sqlite3.Connection, family: str) -> int:
    sql = f"""SELECT count(DISTINCT canonical_path) FROM {_family_rows("touched_files")}
        WHERE action <> 'read' AND NOT is_scratch"""
    return int(db.execute(sql, {"family": family}).fetchone()[0])


def set_trivial(db: sqlite3.Connection, root_id: str, is_trivial: bool) -> None:
    sql = "UPDATE sessions SET is_trivial = ?2 WHERE root_id = ?1 AND is_trivial <> ?2"
    db.execute(sql, [root_id, is_trivial])


def subagent_calls(db: sqlite3.Connection, family: str) -> list[SubagentCall]:
    rows = db.execute(
        f"""SELECT call.id, tool_use_id, description, agent_type, task_key, agent_id, subagent_id
        FROM {_family_rows("subagent_calls")}
        CROSS JOIN tool_calls AS call ON call.id = subagent_calls.id
        ORDER BY call.session_id, call.id""",
        {"family": family},
    )
    return [SubagentCall(*row) for row in rows]


def link_subagent(db: sqlite3.Connection, call_id: int, subagent_id: str | None) -> None:
    db.execute("UPDATE tool_calls SET subagent_id = ? WHERE id = ?", [subagent_id, call_id])


def _family_rows(table: str) -> str:
    """Return SQL that joins each session of `:family` to its rows in a table keyed by row id."""
    is_members = sql_is_in_session(f"{table}.id", "member.number")
    return f"({_FAMILY}) AS member CROSS JOIN {table} ON {is_members}"
