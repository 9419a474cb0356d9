"""What ingesting and deriving one session need to know about the rows of the others."""

import json
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from journal import paths
from journal.model.kinds import Claim, LabelKind


class JournalSize(NamedTuple):
    kept: int
    trivial: int


class SummaryOf(NamedTuple):
    described_id: str
    holder_id: str  # the session whose transcript holds the summary
    text: str


class TypedPrompt(NamedTuple):
    text: str
    timestamp: str
    launch_dir: str | None


def count_sessions(db: sqlite3.Connection) -> JournalSize:
    every, trivial = db.execute(
        "SELECT count(*), count(*) FILTER (WHERE is_trivial) FROM sessions WHERE id = root_id"
    ).fetchone()
    return JournalSize(kept=every - trivial, trivial=trivial)


def summaries(db: sqlite3.Connection) -> list[SummaryOf]:
    """List the summaries whose session is known. A session's best one comes last."""
    rows = db.execute(
        f"""SELECT derivations.session_id, summaries.session_id, text FROM summaries
        CROSS JOIN record_keys ON key = leaf_key AND claim < {Claim.FORKED}
        CROSS JOIN derivations ON number = record_keys.session
        ORDER BY sequence, derivations.session_id = summaries.session_id, text"""
    )
    return list(map(SummaryOf._make, rows))


def with_labels(
    db: sqlite3.Connection, kind: LabelKind, values: Iterable[str]
) -> list[tuple[str, str]]:
    """Return each of these values with the id of each session that has it as a label."""
    return db.execute(
        """SELECT value, session_id FROM session_labels
        WHERE kind = ? AND value IN (SELECT value FROM json_each(?))""",
        [kind, json.dumps(list(values))],
    ).fetchall()


def working_in(db: sqlite3.Connection, repositories: Iterable[str]) -> set[str]:
    """Return the sessions that are filed under one of these, or that have a directory in one."""
    rows = db.execute(
        """WITH wanted AS (SELECT value FROM json_each(?))
        SELECT id FROM sessions WHERE project_id IN (SELECT id FROM projects WHERE path IN wanted)
        UNION SELECT session_id FROM session_labels
        WHERE kind = 'cwd' AND value IN (SELECT path FROM directories WHERE root IN wanted)""",
        [json.dumps(list(repositories))],
    )
    return {session_id for (session_id,) in rows}


def team_members(db: sqlite3.Connection) -> list[tuple[str, str, int, int]]:
    """List each main session of a team: the team, its id, and its start and end as epoch times."""
    return db.execute(
        """SELECT team, id, coalesce(strftime('%s', started_at), 0) + 0,
            coalesce(strftime('%s', ended_at), 0) + 0
        FROM sessions WHERE team IS NOT NULL AND id = root_id"""
    ).fetchall()


def typed_texts(db: sqlite3.Connection, session_id: str) -> list[str]:
    sql = "SELECT text FROM messages WHERE session_id = ? AND kind IN ('prompt', 'command')"
    return [text for (text,) in db.execute(sql, [session_id])]


def directories_with_plans(db: sqlite3.Connection, session_id: str | None) -> set[str]:
    """Return the launch directories and projects of sessions that name a plan, or of one."""
    rows = db.execute(
        f"""SELECT DISTINCT launch_path, path FROM session_labels AS label
        CROSS JOIN sessions ON sessions.id = session_id JOIN projects ON projects.id = project_id
        WHERE label.kind = 'plan' AND {"session_id = :id" if session_id else "1"}""",
        {"id": session_id},
    )
    return {path for row in rows for path in row if path and paths.is_absolute(path)}


def directories_of(db: sqlite3.Connection, session_id: str) -> list[str]:
    sql = "SELECT value FROM session_labels WHERE session_id = ? AND kind = 'cwd'"
    return [cwd for (cwd,) in db.execute(sql, [session_id])]


def prompts_between(
    db: sqlite3.Connection, agent: str, start: str, end: str, origin: str | None
) -> list[TypedPrompt]:
    """Return what an agent's transcripts say was typed between two times.

    With `origin`, look only in those that continue that session, and give no `launch_dir`.
    """
    continues = """sessions.id IN (
        SELECT session_id FROM session_labels WHERE kind = 'origin' AND value = :origin)"""
    rows = db.execute(
        f"""SELECT text, timestamp, iif(:origin IS NULL, launch_dir, NULL) FROM sessions
        CROSS JOIN messages ON session_id = sessions.id AND +messages.kind IN ('prompt', 'command')
        WHERE started_at <= :end AND ended_at >= :start AND timestamp BETWEEN :start AND :end
            AND sessions.kind = 'main' AND agent = :agent AND {continues if origin else "1"}""",
        {"agent": agent, "start": start, "end": end, "origin": origin},
    )
    return list(map(TypedPrompt._make, rows))
