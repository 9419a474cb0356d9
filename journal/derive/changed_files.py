"""Working out where the files that a session touched lie in its project, and which do not count."""

import sqlite3
from functools import cache

from journal import paths
from journal.agents.base import Agent
from journal.derive.session_row import ParsedSession
from journal.model.kinds import FileAction
from journal.store import session_writer


def update(db: sqlite3.Connection, agent: Agent, session: ParsedSession, cwd: str | None) -> int:
    """Return how many different files it changed. Relative paths start at `cwd`."""
    project = session.project

    @cache
    def place(path: str) -> tuple[str, bool]:
        canonical = session.resolver.canonical_path(paths.join(cwd, path) if cwd else path)
        is_temporary = paths.is_temporary(canonical) and paths.below(canonical, project) is None
        return canonical, is_temporary or agent.is_own_file(canonical, session.facts.plan_slugs)

    moved, changed = [], set()
    for call in session_writer.touched_files(db, session.number):
        canonical, is_scratch = place(call.path)
        if (call.canonical_path, call.is_scratch) != (canonical, is_scratch):
            moved.append(call._replace(canonical_path=canonical, is_scratch=is_scratch))
        if call.action != FileAction.READ and not is_scratch:
            changed.add(canonical)
    session_writer.update_touched_files(db, moved)
    return len(changed)
