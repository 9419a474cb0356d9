"""Finding the sessions behind a commit."""

import os
import re
import sqlite3
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress

from journal import files, paths
from journal.errors import GitError
from journal.projects.repository import Commit, Repository
from journal.query import sessions
from journal.query.blame.calls import Calls, allowed_roots, summary
from journal.query.blame.results import Answer, Blame, Touch
from journal.query.filters import Filters, named_paths
from journal.store import call_history, clones
from journal.tracing import commit_sessions
from journal.tracing.commit_clues import MADE_IT
from journal.tracing.commit_sessions import Contribution
from journal.tracing.period import Period
from journal.tracing.workspace import Workspace

HASH = r"[0-9a-f]{7,64}"


def answer(
    db: sqlite3.Connection,
    aliases: Mapping[str, str],
    revision: str,
    path: str | None,
    filters: Filters,
    limit: int,
) -> Answer:
    """`path` is in the repository. Without it, that is the filters' project or the current one."""
    allowed, calls = allowed_roots(db, filters), Calls(db)
    try:
        repository = Repository(_directory(db, path, filters))
        commit = repository.commit(revision)
    except GitError as error:
        return Answer(_by_hash(db, calls, revision.lower(), allowed)[:limit], [str(error)])
    try:
        until = Period.of(commit.authored_at, commit.committed_at).end
        workspace = Workspace(db, aliases, repository, until)
        traced = commit_sessions.of(workspace, commit)
    except GitError as error:
        found = _by_hash(db, calls, commit.sha, allowed)
        return Answer(found[:limit], [str(error)], commit=summary(commit))
    chosen = [one for one in traced.contributions if one.root_id in allowed]
    roots, found = sessions.by_ids(db, [one.root_id for one in chosen]), []
    for one in chosen[:limit]:
        touches = _touches(calls, repository, one)
        main = _main_call(touches) or one.clues[0].call.id
        evidence = traced.evidence(one)
        found.append(calls.blame(roots[one.root_id], list(touches.values()), evidence, main))
    notices = _notices(repository, commit, len(traced.contributions) - len(chosen))
    for path in sorted({one.session.project_path for one in found} & workspace.checkouts.guessed):
        notices.append(f"{path} is taken to be this repository by its name alone.")
    return Answer(found, notices, len(chosen) > limit, summary(commit))


def in_any_repository(
    db: sqlite3.Connection, aliases: Mapping[str, str], sha: str, filters: Filters, limit: int
) -> Answer:
    """Look for a commit in each project and clone on this disk, the likeliest first."""
    projects = sorted(sessions.projects(db), key=lambda one: one.last_active_at, reverse=True)
    recorded = call_history.commits_like(db, sha, ())
    roots = [*(one.call.project_path for one in recorded), *(one.path for one in projects)]
    places = (clone for root in roots for clone in (root, *clones.in_each(db, root)))
    for place in map(files.as_on_disk, dict.fromkeys(places)):
        if os.path.isabs(place) and os.path.exists(os.path.join(place, ".git")):
            with suppress(GitError):
                Repository(place).commit(sha)
                return answer(db, aliases, sha, place, filters, limit)
    found = _by_hash(db, Calls(db), sha, allowed_roots(db, filters))
    filtered_out = len({one.call.root_id for one in recorded}) - len(found)
    return Answer(found[:limit], _filter_notices(filtered_out), has_more=len(found) > limit)


def _directory(db: sqlite3.Connection, path: str | None, filters: Filters) -> str:
    if path:
        place = files.as_on_disk(str(files.absolute(path)))
        return next(filter(os.path.isdir, paths.ancestors(place)), place)
    here = os.getcwd()
    named = named_paths(db, filters.project) if filters.project else {}
    own = [files.as_on_disk(clone) for one in named for clone in (one, *clones.in_each(db, one))]
    if any(paths.below(here, one) is not None for one in own):
        return here
    return next((one for one in own if os.path.isabs(one) and os.path.isdir(one)), here)


def _by_hash(db: sqlite3.Connection, calls: Calls, sha: str, allowed: set[str]) -> list[Blame]:
    """Git may have printed the hash in a session, even if no repository has that commit now."""
    recorded = call_history.commits_like(db, sha, ()) if re.fullmatch(HASH, sha) else []
    made = {one.call.root_id: one.call.id for one in recorded if one.call.root_id in allowed}
    roots = sessions.by_ids(db, list(made))
    return [calls.blame(roots[id_], [], [MADE_IT], call_id) for id_, call_id in made.items()]


def _touches(
    calls: Calls, repository: Repository, one: Contribution
) -> dict[tuple[int, str], Touch]:
    """Give one touch for each call and file, in order."""
    touches: dict[tuple[int, str], Touch] = {}
    for edit, added, removed, _ in sorted(one.credits, key=lambda it: it.edit.call.order):
        if earlier := touches.get((edit.call.id, edit.name)):
            added, removed = added + earlier.lines_added, removed + earlier.lines_removed
        path = paths.join(repository.root, edit.name)
        touch = calls.touch(edit.call.id, edit.action, path, added, removed)
        touches[edit.call.id, edit.name] = touch
    return touches


def _main_call(touches: dict[tuple[int, str], Touch]) -> int | None:
    """Return the first call for the request that led to most of the lines."""
    lines = Counter[str | None]()
    for touch in touches.values():
        lines[touch.prompt] += touch.lines_added + touch.lines_removed
    main = max(lines, key=lines.__getitem__, default=None)
    return next((call_id for (call_id, _), touch in touches.items() if touch.prompt == main), None)


def _notices(repository: Repository, commit: Commit, filtered_out: int) -> list[str]:
    notices = []
    if repository.lacks_parents_of(commit):
        notices.append("This clone is shallow, so the commit's lines could not be compared.")
    return notices + _filter_notices(filtered_out)


def _filter_notices(filtered_out: int) -> list[str]:
    text = f"The filters leave out {filtered_out} of the sessions behind it."
    return [text] if filtered_out else []
