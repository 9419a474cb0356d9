"""A stored session's agent, kind and parent.

Three tables hold them: `archive_files`, `sightings` and `sessions`. The id is asked only for a row
from before they were stored, and where damage has taken all three.
"""

import sqlite3
from collections import Counter

from journal.agents import registry
from journal.model.kinds import SessionKind
from journal.model.sessions import SessionRef

_IN_FILES = "SELECT session_id, agent, kind, family FROM archive_files"
_IN_SIGHTINGS = "SELECT session_id, agent, kind, parent_id FROM sightings"
_IN_SESSIONS = "SELECT id, agent, replace(kind, 'history', 'main'), parent_id FROM sessions"


def from_columns(
    session_id: str, agent: str, kind: SessionKind | None, family: str | None
) -> SessionRef:
    if kind is None:
        return _from_id(session_id)
    return SessionRef(session_id, agent, kind, parent_id=None if family == session_id else family)


def get(db: sqlite3.Connection, session_id: str) -> SessionRef:
    stored = db.execute(
        f"""{_IN_FILES} WHERE session_id = ?1 AND role = 'transcript'
        UNION ALL {_IN_FILES} WHERE session_id = ?1
        UNION ALL {_IN_SIGHTINGS} WHERE session_id = ?1
        UNION ALL {_IN_SESSIONS} WHERE id = ?1 LIMIT 1""",
        [session_id],
    ).fetchone()
    return from_columns(*stored) if stored else _from_id(session_id)


def by_majority(db: sqlite3.Connection, session_id: str) -> SessionRef:
    """For a repair: return what most of the three tables say."""
    votes: Counter[SessionRef] = Counter()
    for select in (
        f"{_IN_SIGHTINGS} WHERE session_id = ?",
        f"{_IN_FILES} WHERE session_id = ?",
        f"{_IN_SESSIONS} WHERE id = ?",
    ):
        said = (from_columns(*row) for row in db.execute(select, [session_id]))
        votes.update(dict.fromkeys(said, 1))
    return votes.most_common(1)[0][0] if votes else _from_id(session_id)


def overwrite(db: sqlite3.Connection, session: SessionRef) -> None:
    """Make a session's files and sightings say this. Deriving it then corrects its row."""
    for table, column, value in (
        ("archive_files", "family", session.family_id),
        ("sightings", "parent_id", session.parent_id),
    ):
        db.execute(
            f"UPDATE {table} SET agent = ?, kind = ?, {column} = ? WHERE session_id = ?",
            [session.agent, session.kind, value, session.id],
        )


def disputed(db: sqlite3.Connection) -> list[str]:
    """List the sessions whose files and sightings disagree. No index would show such damage."""
    rows = db.execute(
        f"""SELECT session_id FROM ({_IN_FILES} UNION {_IN_SIGHTINGS})
        GROUP BY session_id HAVING count(DISTINCT agent) > 1 OR count(DISTINCT kind) > 1"""
    )
    return [session_id for (session_id,) in rows]


def excluded(db: sqlite3.Connection) -> list[SessionRef]:
    return [from_columns(*row) for row in db.execute(f"{_IN_SIGHTINGS} WHERE is_excluded")]


def every(db: sqlite3.Connection) -> list[SessionRef]:
    """List each session that has a file, a sighting, a row or a mark."""
    ids = db.execute(
        """SELECT session_id FROM archive_files UNION SELECT session_id FROM sightings
        UNION SELECT session_id FROM derivations UNION SELECT session_id FROM marks"""
    )
    return [get(db, session_id) for (session_id,) in ids.fetchall()]


def _from_id(session_id: str) -> SessionRef:
    for agent in (*registry.others(), registry.default()):
        if session := agent.session_from_id(session_id):
            return session
    return SessionRef(session_id, registry.DEFAULT)
