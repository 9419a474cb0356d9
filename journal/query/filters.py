"""The ways to select sessions that all commands and pages share."""

import json
import os
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from journal import paths
from journal.agents import registry
from journal.errors import NotFoundError
from journal.projects import worktrees
from journal.query.dates import Span
from journal.store import clones, journal_agents, tags
from journal.text import clean, composed, without_surrogates

# SQL about a session called `s`.
IS_STARRED = "s.id IN (SELECT session_id FROM current_marks WHERE kind = 'star')"
IS_SHOWN = f"(NOT s.is_trivial OR {IS_STARRED})"

WHERE_PROJECTS_ARE_LISTED = "`journal stats --by project` lists them."


class Filters(NamedTuple):
    project: str | None = None  # a name, a path or an encoded folder name
    here: str | None = None  # a directory inside the project
    days: Span = Span()
    branch: str | None = None
    tags: Sequence[str] = ()
    starred: bool = False
    machine: str | None = None
    include_trivial: bool = False
    only: frozenset[str] | None = None  # the ids of the roots to choose among, if not all
    agent: str | None = None

    @property
    def selects_some(self) -> bool:
        named = (self.project, self.here, self.branch, self.tags, self.starred, self.machine)
        return any([*named, self.agent]) or self.days.is_bounded or self.only is not None

    def shows(self, is_trivial: bool, is_starred: bool) -> bool:
        return self.include_trivial or is_starred or not is_trivial


class Condition(NamedTuple):
    sql: str  # about a session called `s`
    values: list[str]


def branch_label(pattern: str) -> tuple[str, list[str]]:
    """Return SQL that tests a row of `session_labels` for such a branch, and its values."""
    pattern = without_surrogates(pattern)
    # A shell writes [!a] for what SQLite writes as [^a].
    return "kind = 'branch' AND (value = ? OR value GLOB ?)", [pattern, pattern.replace("[!", "[^")]


def selected_roots(db: sqlite3.Connection, filters: Filters) -> Condition:
    """Return a condition for the roots that pass the filters, trivial or not."""
    tests: list[str] = ["s.id = s.root_id"]
    values: list[str] = []

    def require(sql: str, *given: str) -> None:
        tests.append(sql)
        values.extend(map(without_surrogates, given))

    in_projects = """s.project_id IN (
        SELECT id FROM projects WHERE path IN (SELECT value FROM json_each(?)))"""
    if filters.project:
        projects = json.dumps([*named_paths(db, filters.project).values()])
        require(f"({in_projects} OR s.launch_dir = ?)", projects, filters.project)
    if filters.here:
        if not (found := _projects_at(db, filters.here)):
            raise NotFoundError(f"No session has worked in {filters.here}.")
        require(in_projects, json.dumps([*found.values()]))
    if filters.days.is_bounded:
        require("s.ended_at >= ? AND s.started_at < ?", filters.days.start, filters.days.end)
    if filters.branch:
        is_branch, patterns = branch_label(filters.branch)
        require(f"s.id IN (SELECT session_id FROM session_labels WHERE {is_branch})", *patterns)
    for tag in filters.tags:
        require(
            """s.id IN (SELECT session_id FROM current_marks
            WHERE kind = 'tag' AND value IN (SELECT value FROM json_each(?)))""",
            json.dumps(tags.spellings(db, tag)),
        )
    if filters.starred:
        require(IS_STARRED)
    if filters.machine:
        require(
            """s.id IN (SELECT session_id FROM sightings
            JOIN machines ON machines.id = machine_id WHERE name = ? COLLATE NOCASE)""",
            filters.machine,
        )
    if filters.agent:
        require("s.agent = ?", registry.named(filters.agent).name)
    if filters.only is not None:
        require("s.id IN (SELECT value FROM json_each(?))", json.dumps(list(filters.only)))
    return Condition(" AND ".join(tests), values)


def listed_roots(db: sqlite3.Connection, filters: Filters) -> Condition:
    """Return `selected_roots` without the trivial ones, unless they were asked for."""
    sql, values = selected_roots(db, filters)
    return Condition(sql if filters.include_trivial else f"{sql} AND {IS_SHOWN}", values)


def named_paths(db: sqlite3.Connection, wanted: str) -> dict[str, str]:
    """Return the projects and clones that a name, a path or an agent's name for one refers to.

    Each comes with its project's path. There are none where `wanted` is only a folder that sessions
    were launched from.
    """
    wanted = composed(clean(without_surrogates(wanted)))
    names, known = dict(db.execute("SELECT name, path FROM projects")), _known_paths(db)
    agents = journal_agents.loaded(db)
    folded = wanted.casefold().rstrip("/")
    fitting = (
        [path for path in known if path in (wanted, names.get(wanted))]
        or [path for path in known if any(a.launch_dirs.matches(path, wanted) for a in agents)]
        or [path for path in known if paths.slashed(path).casefold().endswith(f"/{folded}")]
    )
    found = {path: known[path] for path in fitting}
    path = os.path.expanduser(wanted)
    if not found and (paths.is_absolute(path) or path.startswith(".") or os.path.isdir(path)):
        found = _projects_at(db, path if paths.is_absolute(path) else os.path.abspath(path))
    if found or db.execute("SELECT 1 FROM sessions WHERE launch_dir = ?", [wanted]).fetchone():
        return found
    import difflib

    close = difflib.get_close_matches(wanted, names, n=1)
    hint = f"Did you mean {close[0]}?" if close else WHERE_PROJECTS_ARE_LISTED
    raise NotFoundError(f"No project is called {wanted}. {hint}")


def _known_paths(db: sqlite3.Connection) -> dict[str, str]:
    """Map the path of each project, and of each of its other clones, to the project's."""
    projects = {path: path for (path,) in db.execute("SELECT path FROM projects")}
    folded = clones.folded(clones.every(db))
    return {path: project for path, project in folded.items() if project in projects} | projects


def _projects_at(db: sqlite3.Connection, directory: str) -> dict[str, str]:
    """Return the project or clone that a directory is part of, or else those below it."""
    directory, known = paths.normal(directory), _known_paths(db)
    folders = list(paths.ancestors(directory))
    if worktree := worktrees.guess_from_path(directory):
        folders.append(worktree.project)
    for folder in folders:
        if folder in known and (folder == directory or not paths.is_general(folder)):
            return {folder: known[folder]}
    below = {path: known[path] for path in known if paths.below(path, directory) is not None}
    return below or _projects_of_new_clone(db, directory)


def _projects_of_new_clone(db: sqlite3.Connection, directory: str) -> dict[str, str]:
    """No session has worked in this clone yet, but some may have in others."""
    from journal.projects import git

    repository = git.locate(directory).path
    origin = repository and git.origin(repository)
    fitting = [one for one in sorted(clones.every(db)) if origin in (one.origin, one.path)]
    return {directory: fitting[0].project_path} if fitting else {}


def forks_without_origin(db: sqlite3.Connection, filters: Filters) -> set[int]:
    """Return the numbers of forks whose origins are filtered out, so that their copies count."""
    where, values = selected_roots(db, filters)
    if not (values or filters.starred):
        return set()
    rows = db.execute(
        f"""SELECT fork.number FROM (
            SELECT DISTINCT shared.session_id AS fork_id, usage.session_id AS origin_id
            FROM shared_usage AS shared CROSS JOIN usage USING (message_id)
            WHERE fork_id <> origin_id)
        JOIN sessions AS fork ON fork.id = fork_id JOIN sessions AS origin ON origin.id = origin_id
        GROUP BY 1
        HAVING NOT max(origin.root_id IN (SELECT s.id FROM sessions AS s WHERE {where}))""",
        values,
    )
    return {number for (number,) in rows}
