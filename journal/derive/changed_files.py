"""Working out where the files that a session touched lie in its project, and which do not count."""

import sqlite3
from functools import cache

from journal import paths
from journal.agents.base import Agent
from journal.derive.session_row import ParsedSession
from journal.store import session_writer


def update(db: sqlite3.Connection, agent: Agent, session: ParsedSession, cwd: str | None) -> int:
    """Return how many different files it changed. Relative paths start at `cwd`."""
    project = session.project

    @cache
    def place(path: str) -> tuple[str, bool]:
        canonical = session.resolver.canonical_path(paths.join(cwd, path) if cwd else path)
        is_temporary = paths.is_temporary(canonical) and paths.below(canonical, project) is None
        return canonical, is_temporary or agent.is_own_file(canonical, session.facts.plan_slugs)

    moved, changed = {}, set()
    for one in session_writer.touched_paths(db, session.number):
        canonical, is_scratch = place(one.path)
        if (one.canonical_path, one.is_scratch) != (canonical, is_scratch):
            moved[one.path] = canonical, is_scratch
        if one.is_changed and not is_scratch:
            changed.add(canonical)
    if moved:
        session_writer.place_paths(db, session.number, moved)
    return len(changed)
