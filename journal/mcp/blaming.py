"""The MCP tool that says which sessions are behind a file, a line or a commit."""

import sqlite3
from itertools import groupby

from journal.config import Config
from journal.formatting import json_data
from journal.mcp.paging import JsonObject, clamp_limit, clamp_offset, fit_in_reply, paginate
from journal.model.kinds import FileAction
from journal.query.blame import ask
from journal.query.blame.results import Blame, Touch
from journal.query.filters import Filters

_TOUCHES_PER_SESSION = 8


def blame(
    db: sqlite3.Connection,
    config: Config,
    filters: Filters,
    *,
    path: str | None = None,
    commit: str | None = None,
    edits: bool = False,
    limit: int = 10,
    offset: int = 0,
    skip_latest: int = 0,
) -> JsonObject:
    """Why code is there: the sessions behind a path (file, folder, FILE:LINE, FILE:START-END) or a
    commit, with evidence and requests. edits leaves out reads. A touch sums up a run of calls for
    one request, and skip_latest pages through each session's touches."""
    start = clamp_offset(offset)
    end = start + clamp_limit(limit)
    answer = ask(db, config.aliases, filters, path=path, commit=commit, only_edits=edits, limit=end)
    shown = [_session(one, max(skip_latest, 0), bool(answer.lines)) for one in answer.found[start:]]
    about = {
        "notices": [notice[:300] for notice in answer.notices],
        "commit": json_data.to_plain(answer.commit),
        "lines_with_no_known_edit": fit_in_reply(json_data.to_plain(answer.unexplained), 1 / 8),
    }
    if left_out := len(answer.unexplained) - len(about["lines_with_no_known_edit"]):
        about["lines_with_no_known_edit"].append(f"and {left_out} more")
    page = paginate("sessions", shown, offset, len(answer.found) + answer.has_more, share=3 / 4)
    return {key: value for key, value in about.items() if value} | page


def _session(found: Blame, skipped: int, is_of_lines: bool) -> JsonObject:
    """Give the last few changes, or the last few reads if there is none. For lines, the first."""
    changes = [touch for touch in found.touches if touch.action != FileAction.READ]
    calls = changes or found.touches
    if is_of_lines:
        runs = [[touch] for touch in reversed(calls)]
    else:
        grouped = groupby(calls, key=lambda touch: (touch.prompt, touch.session_id, touch.path))
        runs = [list(run) for _, run in grouped]
    end = max(len(runs) - skipped, 0)
    start = max(end - _TOUCHES_PER_SESSION, 0)
    (data,) = json_data.blame([found._replace(touches=[])])
    touches = list(map(_summed, runs[start:end]))
    data |= {"calls": len(calls), "touches": touches[::-1] if is_of_lines else touches}
    if changes and len(changes) < len(found.touches):
        data["reads_left_out"] = len(found.touches) - len(changes)
    if start:
        earlier = sum(map(len, runs[:start]))
        data["left_out"] = f"{earlier} earlier calls. skip_latest={len(runs) - start} gives more."
    return data


def _summed(run: list[Touch]) -> JsonObject:
    first = run[0]._replace(
        lines_added=sum(touch.lines_added for touch in run),
        lines_removed=sum(touch.lines_removed for touch in run),
    )
    data = json_data.to_plain(first)
    unset = [key for key in Touch._field_defaults if data[key] in ([], [first.prompt], None, False)]
    return {key: value for key, value in data.items() if key not in unset} | {"calls": len(run)}
