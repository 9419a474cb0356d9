"""Where else the text of some sessions is, which `forget` must erase or tell the user about."""

import json
import os
import sqlite3
from typing import NamedTuple

from journal.model.kinds import Claim, FileRole

_NUMBERS = "(SELECT number FROM derivations WHERE session_id IN (SELECT value FROM json_each({})))"


class SourceFile(NamedTuple):
    path: str
    agent: str
    role: FileRole
    is_shared: bool  # with the transcripts of other sessions, as a database is


class RowlessFamily(NamedTuple):
    family_id: str
    agent: str
    launch_dir: str


def source_files(db: sqlite3.Connection, machine_id: str, ids: list[str]) -> list[SourceFile]:
    """List these sessions' files that are still on this machine's disk."""
    rows = db.execute(
        """SELECT path, agent, role, EXISTS (SELECT 1 FROM sightings AS other
            WHERE other.machine_id = ?1 AND other.path = own.path AND other.role = 'transcript'
                AND other.session_id NOT IN (SELECT value FROM json_each(?2)))
        FROM sightings AS own
        WHERE machine_id = ?1 AND session_id IN (SELECT value FROM json_each(?2))
        GROUP BY path ORDER BY path""",
        [machine_id, json.dumps(ids)],
    )
    return [file for file in map(SourceFile._make, rows) if os.path.exists(file.path)]


def sessions_with_copies(db: sqlite3.Connection, session_ids: list[str]) -> list[str]:
    """List other sessions with the same records or file, and the parents of these subagents."""
    rows = db.execute(
        f"""SELECT session_id FROM record_keys AS ours
        CROSS JOIN record_keys AS theirs USING (key, fingerprint)
        JOIN derivations ON number = theirs.session
        WHERE ours.session IN {_NUMBERS.format("?1")} AND fingerprint
        UNION SELECT theirs.session_id FROM archive_files AS ours
        JOIN archive_files AS theirs USING (role, name)
        WHERE role IN ('plan', 'task', 'paste')
            AND ours.session_id IN (SELECT value FROM json_each(?1))
        UNION SELECT root_id FROM sessions WHERE id IN (SELECT value FROM json_each(?1))
        EXCEPT SELECT value FROM json_each(?1)""",
        [json.dumps(session_ids)],
    )
    return [session_id for (session_id,) in rows]


def own_record_keys(db: sqlite3.Connection, session_ids: list[str], going: list[str]) -> list[int]:
    """Return the keys of their records that no session outside `going` holds."""
    rows = db.execute(
        f"""SELECT key FROM record_keys AS ours WHERE session IN {_NUMBERS.format("?1")}
        AND NOT EXISTS (SELECT 1 FROM record_keys
            WHERE key = ours.key AND claim < {Claim.FORKED}
                AND session NOT IN {_NUMBERS.format("?2")})""",
        [json.dumps(session_ids), json.dumps(going)],
    )
    return [key for (key,) in rows]


def prompts(db: sqlite3.Connection, session_id: str) -> list[tuple[str, str]]:
    """Return the time and the text of each thing that was typed in a session."""
    return db.execute(
        """SELECT timestamp, text FROM messages
        WHERE session_id = ? AND +kind IN ('prompt', 'command') AND timestamp IS NOT NULL""",
        [session_id],
    ).fetchall()


def launch_dirs(db: sqlite3.Connection, session_id: str) -> list[str]:
    rows = db.execute(
        "SELECT DISTINCT launch_dir FROM sightings WHERE session_id = ?", [session_id]
    )
    return [name for (name,) in rows]


def origins(db: sqlite3.Connection, session_id: str) -> list[str]:
    """List the earlier sessions that this one's records name."""
    sql = "SELECT value FROM session_labels WHERE session_id = ? AND kind = 'origin'"
    return [origin for (origin,) in db.execute(sql, [session_id])]


def archived_without_rows(db: sqlite3.Connection, going: list[str]) -> list[RowlessFamily]:
    """List what is archived and will be no session once the sessions in `going` have gone.

    A file may hold only summaries or titles, and a folder of tool results may have no transcript.
    """
    rows = db.execute(
        """SELECT DISTINCT family, file.agent, launch_dir FROM archive_files AS file
        JOIN sightings USING (session_id)
        WHERE family NOT IN (SELECT value FROM json_each(?1)) AND NOT EXISTS (
            SELECT 1 FROM derivations JOIN sessions USING (number)
            WHERE family = file.family AND id NOT IN (SELECT value FROM json_each(?1)))""",
        [json.dumps(going)],
    )
    return list(map(RowlessFamily._make, rows))
