"""Finding the edits that wrote some lines of a file, and the earlier edits of them."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from journal import paths
from journal.projects.repository import Commit, runs
from journal.query import sessions
from journal.query.blame import source
from journal.query.blame.calls import Calls, allowed_roots, summary
from journal.query.blame.results import Answer, LineGroup, LineRanges, Touch
from journal.query.filters import Filters
from journal.text import line_names, without_surrogates
from journal.tracing import commit_clues
from journal.tracing.evidence import Evidence, EvidenceKind
from journal.tracing.line_history import LineEdit, LineHistory
from journal.tracing.text import Text

# For so many of the commits whose edits are not known, the session that made them is looked for.
_MAX_COMMITS = 20


def answer(
    db: sqlite3.Connection,
    aliases: Mapping[str, str],
    path: Path,
    text: Text,
    lines: range,
    filters: Filters,
    limit: int,
) -> Answer:
    """`lines` are counted from 0. Those who wrote most of them as they are come first."""
    history, calls = LineHistory(db, aliases, path, text, lines), Calls(db)
    by_root = defaultdict(list)
    for one in history.edits:
        by_root[one.edit.call.root_id].append(one)
    written = {one.line for one in history.edits if one.is_current}
    by_commit: dict[Commit | None, list[int]] = defaultdict(list)
    for line, commit in sorted(history.commits.items()):
        if line not in written:
            by_commit[commit].append(line)
    made = _makers(history, by_commit)

    def rank(root_id: str) -> tuple[object, ...]:
        current = sum(one.is_current for one in by_root[root_id])
        latest = max((one.edit.call.timestamp for one in by_root[root_id]), default="")
        return current, root_id in made, latest, root_id

    every = sorted({*by_root, *made}, key=rank, reverse=True)
    allowed = allowed_roots(db, filters)
    chosen = [root_id for root_id in every if root_id in allowed]
    roots, found = sessions.by_ids(db, chosen), []
    for root_id in chosen[:limit]:
        touches = _touches(calls, without_surrogates(history.root), by_root[root_id])
        evidence = _evidence(by_root[root_id], len(lines))
        main = next(iter(touches), (0, False))[0]
        if root_id in made:
            evidence.append(made[root_id][1])
            main = main if any(one.is_current for one in by_root[root_id]) else made[root_id][0]
        found.append(calls.blame(roots[root_id], list(touches.values()), evidence, main))

    notices = [str(history.problem)] if history.problem else []
    if history.workspace and any(
        commit and history.workspace.repository.lacks_parents_of(commit)
        for commit in history.commits.values()
    ):
        notices.append("This clone is shallow, so its oldest commit stands for all before it.")
    if history.is_cut:
        notices.append("Older edits may be missing. Ask about fewer lines to follow them further.")
    if len(chosen) < len(every):
        notices.append(f"The filters leave out {len(every) - len(chosen)} of the sessions.")
    return Answer(
        found=found,
        notices=notices,
        has_more=len(chosen) > limit,
        lines=source.masked_lines(text, lines),
        unexplained=[
            LineGroup(_ranges(own), one and summary(one)) for one, own in by_commit.items()
        ],
    )


def _makers(
    history: LineHistory, by_commit: dict[Commit | None, list[int]]
) -> dict[str, tuple[int, Evidence]]:
    """A session may have changed lines in a way that its calls do not show, and committed them."""
    calls: dict[str, int] = {}
    lines: dict[str, list[int]] = defaultdict(list)
    for commit in list(filter(None, by_commit))[:_MAX_COMMITS]:
        clues = commit_clues.of(history.workspace, commit) if history.workspace else []
        if maker := next((clue.call for clue in clues if clue.is_maker), None):
            calls[maker.root_id] = maker.id
            lines[maker.root_id] += by_commit[commit]
    return {
        id_: (calls[id_], Evidence(EvidenceKind.MADE_IT, f"committed {line_names(_ranges(own))}"))
        for id_, own in lines.items()
    }


def _touches(calls: Calls, folder: str, edits: list[LineEdit]) -> dict[tuple[int, bool], Touch]:
    """Give one touch for what each call wrote, and one for what it wrote that has changed since."""
    by_call = defaultdict(list)
    for one in sorted(edits, key=lambda one: one.edit.call.order, reverse=True):
        by_call[one.edit.call.id, one.is_current].append(one)
    touches = {}
    for key in sorted(by_call, key=lambda key: -len(by_call[key]) if key[1] else 0):
        edit, _, is_current, commit = by_call[key][0]
        own = {one.edit for one in by_call[key]}
        touch = calls.touch(
            edit.call.id,
            edit.action,
            paths.join(folder, edit.name),
            sum(one.added.total() for one in own),
            sum(one.removed.total() for one in own),
        )
        touches[key] = touch._replace(
            lines=_ranges(one.line for one in by_call[key]),
            requests=calls.requests(edit.call.id),
            is_earlier=not is_current,
            reasoning=calls.reasoning(edit.call.id),
            commit=commit and commit.sha,
        )
    return touches


def _evidence(edits: list[LineEdit], asked: int) -> list[Evidence]:
    found = []
    if current := {one.line for one in edits if one.is_current}:
        text = f"wrote {line_names(_ranges(current))}"
        found.append(Evidence(EvidenceKind.LINES, text, len(current), asked))
    if earlier := {one.line for one in edits if not one.is_current} - current:
        text = f"wrote an earlier form of {line_names(_ranges(earlier))}"
        found.append(Evidence(EvidenceKind.EARLIER_EDIT, text, len(earlier), asked))
    return found


def _ranges(lines: Iterable[int]) -> LineRanges:
    return [(first + 1, last + 1) for first, last in runs(lines)]
