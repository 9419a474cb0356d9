"""Reading calls across sessions: those that changed files, ran commands or made commits.

What a fork only repeats is left out.
"""

import json
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from journal.agents import registry
from journal.model.calls import CallKind, CallView, as_tool_input
from journal.model.kinds import FileAction
from journal.store import journal_agents, row_ids

_IN_LIST = "IN (SELECT value FROM json_each(?))"
_OWNER = """CROSS JOIN sessions AS own ON own.number = {}
    CROSS JOIN projects ON projects.id = own.project_id"""
_NOT_A_COPY = "NOT IN (SELECT id FROM tool_calls INDEXED BY tool_calls_copies WHERE is_copy)"
_FILES_OF_FAMILY = f"""(SELECT number AS member FROM sessions WHERE root_id = ?1 OR id = ?1)
    CROSS JOIN touched_files AS files ON {row_ids.sql_is_in_session("files.id", "member")}"""
IS_OWN_CHANGE = f"action <> 'read' AND NOT is_scratch AND files.id {_NOT_A_COPY}"


class Call(NamedTuple):
    id: int
    timestamp: str  # its session's start, if it has none
    root_id: str
    project_path: str

    @property
    def order(self) -> tuple[str, int]:
        return self.timestamp, self.id


class FileCall(NamedTuple):
    call: Call
    action: FileAction
    path: str
    canonical_path: str
    part: int = 0  # its index in the `files` of the call's view


class RecordedCommit(NamedTuple):
    call: Call
    finished_at: str
    sha: str | None
    subject: str


def _select(table: str) -> tuple[str, str]:
    """Return the columns of a `Call` for a table that is keyed by row id, and the joins."""
    columns = f"{table}.id, coalesce({table}.timestamp, started_at) AS at, root_id, projects.path"
    return columns, _OWNER.format(row_ids.sql_session_number(f"{table}.id"))


def file_changes(db: sqlite3.Connection, name_endings: Iterable[str]) -> list[FileCall]:
    """List the edits and writes of files whose paths end so, in order."""
    columns, joins = _select("files")
    endings = sorted(set(name_endings))
    # One look-up for each length is far quicker than one test for each name.
    lengths = sorted({len(ending) for ending in endings})
    ends_so = " OR ".join(f"substr(canonical_path, {-length}) IN endings" for length in lengths)
    rows = db.execute(
        f"""WITH endings AS MATERIALIZED (SELECT value FROM json_each(?))
        SELECT {columns}, action, files.path, coalesce(canonical_path, files.path), part
        FROM touched_files AS files {joins}
        WHERE action <> 'read' AND ({ends_so or "0"}) AND files.id {_NOT_A_COPY}
        ORDER BY at, files.id""",
        [json.dumps(endings)],
    )
    return [FileCall(Call._make(row[:4]), *row[4:]) for row in rows]


def changes_of_family(db: sqlite3.Connection, root_id: str) -> list[FileCall]:
    """List a family's edits and writes in order, without those of scratch files."""
    columns, joins = _select("files")
    rows = db.execute(
        f"""SELECT {columns}, action, files.path, coalesce(canonical_path, files.path), part
        FROM {_FILES_OF_FAMILY} {joins} WHERE {IS_OWN_CHANGE} ORDER BY at, files.id""",
        [root_id],
    )
    return [FileCall(Call._make(row[:4]), *row[4:]) for row in rows]


def paths_changed_by_family(db: sqlite3.Connection, root_id: str) -> list[tuple[str, str, int]]:
    """Give each path of `changes_of_family`, its canonical path, and how often it was changed."""
    return db.execute(
        f"""SELECT path, coalesce(canonical_path, path), count(*) FROM {_FILES_OF_FAMILY}
        WHERE {IS_OWN_CHANGE} GROUP BY 1, 2 ORDER BY min(files.id)""",
        [root_id],
    ).fetchall()


def written_paths(db: sqlite3.Connection, start: str, end: str) -> list[str]:
    """List the files that were written whole between two times."""
    rows = db.execute(
        """SELECT DISTINCT coalesce(canonical_path, path) FROM touched_files
        WHERE action = 'write' AND timestamp BETWEEN ? AND ?""",
        [start, end],
    )
    return [path for (path,) in rows]


def seen_before(db: sqlite3.Connection, change: FileCall) -> str | None:
    """Return None if the session had not touched the file. If it last read it, return that."""
    first, _ = row_ids.id_range(row_ids.session_number(change.call.id))
    row = db.execute(
        """SELECT iif(action = 'read', coalesce(output, ''), '') FROM touched_files AS files
        CROSS JOIN tool_calls USING (id)
        WHERE files.id >= ? AND files.id < ? AND path = ? ORDER BY files.id DESC LIMIT 1""",
        [first, change.call.id, change.path],
    ).fetchone()
    return str(row[0]) if row else None


def commands_of_family(db: sqlite3.Connection, root_id: str, after: str) -> list[Call]:
    columns, joins = _select("call")
    rows = db.execute(
        f"""SELECT {columns} FROM (SELECT number AS member FROM sessions WHERE root_id = ?1)
        CROSS JOIN tool_calls AS call ON {row_ids.sql_is_in_session("call.id", "member")} {joins}
        WHERE +call.name {_IN_LIST} AND at > ? AND NOT (is_copy OR is_declined) ORDER BY at""",
        [root_id, json.dumps(command_tools(db)), after],
    )
    return list(map(Call._make, rows))


def views(db: sqlite3.Connection, call_ids: Iterable[int]) -> dict[int, CallView]:
    rows = db.execute(
        f"""SELECT call.id, agent, name, input FROM tool_calls AS call
        CROSS JOIN sessions ON number = {row_ids.sql_session_number("call.id")}
        WHERE call.id {_IN_LIST}""",
        [json.dumps(list(call_ids))],
    )
    return {id_: view_of(agent, name, text) for id_, agent, name, text in rows}


def view_of(agent: str, tool: str, stored_input: str) -> CallView:
    return registry.get(agent).describe(tool, as_tool_input(json.loads(stored_input)))


def has_worked(
    db: sqlite3.Connection,
    agent: str,
    view: CallView,
    call_id: int,
    *,
    has_result: bool,
    is_error: bool,
) -> bool | None:
    """Say whether a call worked. None if that is not known."""
    if is_error:
        return False
    if has_result and view.may_outlast_result:
        (output,) = db.execute("SELECT output FROM tool_calls WHERE id = ?", [call_id]).fetchone()
        return registry.get(agent).has_succeeded(output)
    return True if has_result and not view.is_background else None


def command_tools(db: sqlite3.Connection) -> list[str]:
    """Name the tools in the journal that some agent runs shell commands with."""
    names = db.execute(
        """WITH RECURSIVE names (name) AS (SELECT min(name) FROM tool_calls UNION ALL
            SELECT (SELECT min(name) FROM tool_calls WHERE name > names.name)
            FROM names WHERE name IS NOT NULL)
        SELECT name FROM names WHERE name IS NOT NULL"""
    )
    agents = journal_agents.loaded(db)
    return [
        name
        for (name,) in names
        if any(agent.describe(name, {}).kind == CallKind.COMMAND for agent in agents)
    ]


def commands_naming(
    db: sqlite3.Connection, phrases: Iterable[str], start: str, end: str, also: str = ""
) -> list[Call]:
    """List the shell commands between two times that have one of the phrases, and `also`."""
    query = f"({' OR '.join(map(_phrase, phrases))})" + (f" AND {_phrase(also)}" if also else "")
    columns, joins = _select("call")
    rows = db.execute(
        f"""SELECT {columns} FROM tool_calls AS call INDEXED BY tool_calls_name {joins}
        WHERE call.name {_IN_LIST} AND is_error IN (0, 1) AND is_copy = 0
            AND call.timestamp BETWEEN ? AND ?
            AND +call.id IN (SELECT rowid FROM tool_calls_fts WHERE input_text MATCH ?)
            AND NOT is_declined
        ORDER BY at, call.id""",
        [json.dumps(command_tools(db)), start, end, query],
    )
    return list(map(Call._make, rows))


def replies_naming(
    db: sqlite3.Connection, words: str, start: str, end: str
) -> list[tuple[Call, str]]:
    """List the replies between two times that have these words, each with its text."""
    columns, joins = _select("messages")
    rows = db.execute(
        f"""SELECT {columns}, messages.text FROM messages_fts
        CROSS JOIN messages ON messages.id = messages_fts.rowid {joins}
        WHERE messages_fts MATCH ? AND messages.kind = 'reply' AND NOT is_copy
            AND messages.timestamp BETWEEN ? AND ? ORDER BY at""",
        [_phrase(words), start, end],
    )
    return [(Call._make(row[:4]), row[4]) for row in rows]


def commits_like(db: sqlite3.Connection, sha: str, subjects: Iterable[str]) -> list[RecordedCommit]:
    """List the commits with one of these subjects, or whose hash agrees as far as both go."""
    same_hash = "substr(sha, 1, length(?1)) = substr(?1, 1, length(sha)) AND ?1 <> ''"
    test = f"({same_hash}) OR subject {_IN_LIST}"
    return _commits(db, test, [sha, json.dumps(list(subjects))])


def commits_of_project(db: sqlite3.Connection, project_path: str) -> list[RecordedCommit]:
    return _commits(db, "projects.path = ?", [project_path])


def opened_pull_request(db: sqlite3.Connection, number: int) -> list[tuple[Call, str | None]]:
    """List the calls that opened a pull request with this number, each with its repository."""
    columns, joins = _select("call")
    rows = db.execute(
        f"""SELECT {columns}, repository FROM pull_requests AS it
        CROSS JOIN tool_calls AS call USING (session_id, position) {joins}
        WHERE it.number = ? AND it.title IS NOT NULL AND NOT is_copy""",
        [number],
    )
    return [(Call._make(row[:4]), row[4]) for row in rows]


def _commits(db: sqlite3.Connection, test: str, values: list[str]) -> list[RecordedCommit]:
    columns, joins = _select("call")
    rows = db.execute(
        f"""SELECT {columns}, coalesce(it.timestamp, ended_at), sha, subject FROM commits AS it
        CROSS JOIN tool_calls AS call USING (session_id, position) {joins}
        WHERE ({test}) AND NOT is_copy ORDER BY at, call.id""",
        values,
    )
    return [RecordedCommit(Call._make(row[:4]), *row[4:]) for row in rows]


def _phrase(words: str) -> str:
    return '"{}"'.format(words.replace('"', " "))
