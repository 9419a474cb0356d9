"""Where else the text of some sessions is, which `forget` must erase or own up to."""

import json
import os
import sqlite3

_NUMBERS = "(SELECT number FROM derivations WHERE session_id IN (SELECT value FROM json_each({})))"


def source_files(db: sqlite3.Connection, machine_id: str, session_ids: list[str]) -> list[str]:
    rows = db.execute(
        """SELECT DISTINCT path FROM sightings
        WHERE machine_id = ? AND session_id IN (SELECT value FROM json_each(?)) ORDER BY path""",
        [machine_id, json.dumps(session_ids)],
    )
    return [path for (path,) in rows if os.path.exists(path)]


def sessions_with_copies(db: sqlite3.Connection, session_ids: list[str]) -> list[str]:
    """Other sessions with the same records or plan, and the parents of subagents among these."""
    rows = db.execute(
        f"""SELECT session_id FROM record_keys AS ours
        CROSS JOIN record_keys AS theirs USING (key, fingerprint)
        JOIN derivations ON number = theirs.session
        WHERE ours.session IN {_NUMBERS.format("?1")} AND fingerprint
        UNION SELECT theirs.session_id FROM archive_files AS ours
        JOIN archive_files AS theirs USING (role, name)
        WHERE role = 'plan' AND ours.session_id IN (SELECT value FROM json_each(?1))
        UNION SELECT root_id FROM sessions WHERE id IN (SELECT value FROM json_each(?1))
        EXCEPT SELECT value FROM json_each(?1)""",
        [json.dumps(session_ids)],
    )
    return [session_id for (session_id,) in rows]


def own_record_keys(db: sqlite3.Connection, session_ids: list[str], going: list[str]) -> list[int]:
    """The keys of their records that no session will hold once those in `going` have gone."""
    rows = db.execute(
        f"""SELECT key FROM record_keys AS ours WHERE session IN {_NUMBERS.format("?1")}
        AND NOT EXISTS (SELECT 1 FROM record_keys
            WHERE key = ours.key AND claim < 2 AND session NOT IN {_NUMBERS.format("?2")})""",
        [json.dumps(session_ids), json.dumps(going)],
    )
    return [key for (key,) in rows]


def prompts(db: sqlite3.Connection, session_id: str) -> list[tuple[str, str]]:
    return db.execute(
        """SELECT timestamp, text FROM messages
        WHERE session_id = ? AND +kind IN ('prompt', 'command') AND timestamp IS NOT NULL""",
        [session_id],
    ).fetchall()


def history_scopes(db: sqlite3.Connection, session_id: str) -> list[str]:
    """The folders that a session was seen in, and the earlier sessions that its records name."""
    rows = db.execute(
        """SELECT substr(launch_dir, 1, 200) FROM sightings WHERE session_id = ?1
        UNION SELECT value FROM session_labels WHERE session_id = ?1 AND kind = 'origin'""",
        [session_id],
    )
    return [name for (name,) in rows]


def archived_without_rows(
    db: sqlite3.Connection, launch_dirs: set[str], going: list[str]
) -> list[str]:
    """The ids of what was archived from these folders and is no session once `going` have gone.

    A file may hold only summaries or titles, and a folder of tool results may have no transcript.
    """
    # Two dashes lead to a hidden folder, such as a project's worktrees.
    hidden = tuple(f"{folder}--" for folder in launch_dirs if folder != "-")
    rows = db.execute(
        """SELECT DISTINCT family, launch_dir FROM archive_files AS file
        JOIN sightings USING (session_id)
        WHERE family NOT IN (SELECT value FROM json_each(?1)) AND NOT EXISTS (
            SELECT 1 FROM derivations JOIN sessions USING (number)
            WHERE family = file.family AND id NOT IN (SELECT value FROM json_each(?1)))""",
        [json.dumps(going)],
    )
    return sorted(
        {id_ for id_, folder in rows if folder in launch_dirs or folder.startswith(hidden)}
    )
