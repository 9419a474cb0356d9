"""Finding the sessions that changed or read a file, or anything in a folder."""

import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping

from journal import paths
from journal.model.kinds import FileAction
from journal.projects import current_project, git
from journal.query import sessions
from journal.query.blame.calls import Calls
from journal.query.blame.results import Answer, Blame
from journal.query.filters import Condition, Filters, forks_without_origin, selected_roots
from journal.store import clones
from journal.store.database import select_named

_IN_LIST = "IN (SELECT value FROM json_each(?))"
_SLASHED = "replace(canonical_path, '\\', '/')"


def answer(
    db: sqlite3.Connection,
    aliases: Mapping[str, str],
    typed: str,
    filters: Filters,
    limit: int,
    only_edits: bool,
) -> Answer:
    families = by_family(db, aliases, typed, filters, only_edits)
    return Answer(explain(db, families[:limit]), [], has_more=len(families) > limit)


def by_family(
    db: sqlite3.Connection,
    aliases: Mapping[str, str],
    typed: str,
    filters: Filters,
    only_edits: bool,
) -> list[list[sqlite3.Row]]:
    """Group the calls, the latest family first. Trivial ones count, since a change is a change."""
    by_root = defaultdict(list)
    for row in touching_rows(db, aliases, typed, filters):
        if not (only_edits and row["action"] == FileAction.READ):
            by_root[row["root_id"]].append(row)
    return sorted(by_root.values(), key=lambda rows: rows[-1]["timestamp"] or "", reverse=True)


def explain(db: sqlite3.Connection, families: list[list[sqlite3.Row]]) -> list[Blame]:
    roots = sessions.by_ids(db, [rows[0]["root_id"] for rows in families])
    calls, found = Calls(db), []
    for rows in families:
        touches = [
            calls.touch(row["id"], row["action"], row["path"], row["added"], row["removed"])
            for row in rows
        ]
        main = ([row for row in rows if row["action"] != FileAction.READ] or rows)[-1]["id"]
        found.append(calls.blame(roots[rows[0]["root_id"]], touches, (), main))
    return found


def touching_rows(
    db: sqlite3.Connection,
    aliases: Mapping[str, str],
    typed: str,
    filters: Filters,
    *,
    may_be_folder: bool = True,
) -> list[sqlite3.Row]:
    tried = (_file_rows(db, test, filters) for test in _tests(db, aliases, typed, may_be_folder))
    return next(filter(None, tried), [])


def _tests(
    db: sqlite3.Connection, aliases: Mapping[str, str], typed: str, may_be_folder: bool
) -> Iterator[Condition]:
    """Yield what the path may mean, the likeliest first.

    Last it is tried as the end of a path: the project may be on another machine, or gone.
    """
    spelled = current_project.path_spellings(typed, aliases)
    spellings = list(dict.fromkeys(path for one in spelled for path in clones.in_each(db, one)))
    listed = json.dumps(spellings)
    yield Condition(f"path {_IN_LIST} OR canonical_path {_IN_LIST}", [listed, listed])
    if may_be_folder:
        starts = [paths.join(folder, "_")[:-1] for folder in spellings]
        yield Condition(
            " OR ".join(["instr(path, ?) = 1 OR instr(canonical_path, ?) = 1"] * len(starts)),
            [start for start in starts for _ in range(2)],
        )
    if may_be_folder and os.path.isdir(typed) and (repository := git.locate(spelled[0])).path:
        # A checkout on another machine has the repository's name, as a rule.
        inside = paths.below(spelled[0], repository.checkout or "") or ""
        folder = "/".join(["", *paths.parts(repository.path)[-1:], *paths.parts(inside), ""])
        yield Condition(f"instr({_SLASHED}, ?)", [folder])
    ending = "/" + paths.slashed(paths.normal(typed)).replace("\\", "/")
    if not (paths.is_absolute(typed) or ending.startswith("/..") or os.path.isdir(typed)):
        yield Condition(f"substr({_SLASHED}, -length(?)) = ?", [ending, ending])
        if may_be_folder:
            yield Condition(f"instr({_SLASHED}, ?)", [f"{ending}/"])


def _file_rows(
    db: sqlite3.Connection, is_the_file: Condition, filters: Filters
) -> list[sqlite3.Row]:
    where, values = selected_roots(db, filters)
    forks = json.dumps(list(forks_without_origin(db, filters)))
    return select_named(
        db,
        f"""SELECT own.root_id, files.id, action, canonical_path AS path, lines_added AS added,
            lines_removed AS removed, files.timestamp
        FROM touched_files AS files CROSS JOIN tool_calls AS call ON call.id = files.id
        JOIN sessions AS own ON own.id = files.session_id
        JOIN sessions AS s ON s.id = own.root_id
        WHERE canonical_path IN (
                SELECT canonical_path FROM touched_files WHERE {is_the_file.sql})
            AND (NOT is_copy OR own.number {_IN_LIST}) AND {where}
        ORDER BY files.timestamp, files.session_id, files.id""",
        [*is_the_file.values, forks, *values],
    ).fetchall()
