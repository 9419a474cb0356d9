"""The MCP tools that find sessions and sum them up. Clients see these names and docstrings."""

import sqlite3
from itertools import groupby, islice
from typing import Literal

from journal import search as engine
from journal.config import Config
from journal.formatting import brief_text, digest_text, display, json_data, outline_text
from journal.mcp.paging import JsonObject, clamp_limit, fit_in_reply, paginate
from journal.mcp.reading import session_summary
from journal.model.kinds import FileAction
from journal.projects import current_project
from journal.query import blame as file_history
from journal.query import brief as stand_up
from journal.query import digest as days_work
from journal.query import digest_span, sessions
from journal.query import outline as outlines
from journal.query import unfinished as loose_ends
from journal.query.blame import Blame, FileEvent
from journal.query.filters import Filters
from journal.query.prices import PriceList

_LINE_CHARS = 1500
_TOUCHES_PER_SESSION = 8
# A larger one would overflow SQLite's integers.
_MAX_OFFSET = 10**9


def search(
    db: sqlite3.Connection,
    filters: Filters,
    *,
    query: str,
    limit: int = 5,
    offset: int = 0,
    kinds: list[str] | None = None,
    tool: str | None = None,
    errors: bool = False,
    session: str | None = None,
    sort: Literal["relevance", "date", "oldest"] = "relevance",
) -> JsonObject:
    """Search past sessions for words, "a phrase", code or a description. Narrow the text with
    kinds (prompt, reply, tool, commit…), tool (its name), errors (failed calls) or session."""
    found = engine.run(
        db,
        query,
        filters,
        engine.SearchScope(kinds or (), tool, errors, session),
        order=engine.Order(sort),
        limit=clamp_limit(limit),
        offset=max(offset, 0),
    )
    reply = json_data.search(found)
    for result, data in zip(found.results, reply["results"], strict=True):
        if not display.result_subtitle(result):
            del data["subtitle"]
        for hit in data["hits"]:
            del hit["highlights"]
    return reply | paginate("results", reply["results"], offset, found.total)


def outline(
    db: sqlite3.Connection,
    *,
    session_id: str,
    full: bool = False,
    offset: int = 0,
    tail: int | None = None,
) -> JsonObject:
    """What a session did, in one call: each request with what came of it, commits, files, how it
    ended and open to-dos. read_session starts at a step's position. A long session is condensed:
    `full` pages through every step, and `tail` gives the last few."""
    session = sessions.find(db, session_id)
    whole = outlines.of(db, session)
    condensed = outline_text.condense(whole, is_whole=full, tail=tail and clamp_limit(tail))
    reply = session_summary(session)
    if not (full and offset):
        for section in outline_text.sections(condensed):
            lines = [line[:_LINE_CHARS] for line in section.lines]
            kept = fit_in_reply(lines, share=1 / 8)
            left_out = section.left_out + len(lines) - len(kept)
            key = section.name.lower().replace(" ", "_").replace("-", "")
            reply.setdefault(key, []).extend([*kept, f"and {left_out} more"] if left_out else kept)
    steps = [
        {
            "position": step.position,
            "request": step.request,
            "result": step.result,
            **({"work": facts} if (facts := outline_text.step_facts(step)) else {}),
        }
        for step in condensed.shown.steps[max(offset, 0) if full else 0 :]
    ]
    if full:
        return reply | paginate("steps", steps, offset, len(condensed.shown.steps), share=1 / 3)
    reply |= {"steps": fit_in_reply(steps, share=1 / 2)}
    if condensed.left_out or len(reply["steps"]) < len(steps):
        tally = f"{len(reply['steps'])} of {len(whole.steps)} requests"
        reply["condensed"] = f"This has {tally}. full=true gives all, and whole lists."
    return reply


def recent_sessions(
    db: sqlite3.Connection,
    filters: Filters,
    *,
    limit: int = 10,
    offset: int = 0,
    unfinished: bool = False,
) -> JsonObject:
    """List the latest sessions. unfinished: only those that left something open, with why."""
    start, limit = min(max(offset, 0), _MAX_OFFSET), clamp_limit(limit)
    if unfinished:
        # One more is fetched to learn whether there is a next page.
        found = list(islice(loose_ends.latest_first(db, filters), start + limit + 1))
        listed = [
            session_summary(one.session) | {"reasons": [reason.text for reason in one.reasons]}
            for one in found[start : start + limit]
        ]
        return paginate("sessions", listed, offset, len(found))
    listed = list(map(session_summary, sessions.recent(db, filters, limit, start)))
    return paginate("sessions", listed, offset, sessions.count(db, filters).listed)


def blame(
    db: sqlite3.Connection,
    config: Config,
    filters: Filters,
    *,
    path: str,
    limit: int = 10,
    offset: int = 0,
    skip_latest: int = 0,
) -> JsonObject:
    """The sessions that changed or read a file, with the requests that led to it. A touch sums
    up a run of calls for one request. skip_latest pages back through each session's touches."""
    start = max(offset, 0)
    end = start + clamp_limit(limit)
    spellings = current_project.path_spellings(path.replace("\0", ""), config.aliases)
    # One more is fetched to learn whether there is a next page.
    found = file_history.of_file(db, spellings, path, filters, end + 1)
    shown = [_blamed_session(one, max(skip_latest, 0)) for one in found[start:end]]
    return paginate("sessions", shown, offset, len(found))


def _blamed_session(found: Blame, skipped: int) -> JsonObject:
    """Give the last few changes to a file, or the last few reads if it was never changed."""
    changes = [event for event in found.touches if event.action != FileAction.READ]
    calls = changes or found.touches
    grouped = groupby(calls, key=lambda event: (event.prompt, event.session_id, event.path))
    runs = [list(run) for _, run in grouped]
    end = max(len(runs) - skipped, 0)
    start = max(end - _TOUCHES_PER_SESSION, 0)
    (data,) = json_data.blame([found._replace(touches=[])])
    data |= {"calls": len(calls), "touches": list(map(_summed, runs[start:end]))}
    if changes and len(changes) < len(found.touches):
        data["reads_left_out"] = len(found.touches) - len(changes)
    if start:
        earlier = sum(map(len, runs[:start]))
        data["left_out"] = f"{earlier} earlier calls. skip_latest={len(runs) - start} gives more."
    return data


def _summed(run: list[FileEvent]) -> JsonObject:
    first = run[0]._replace(
        lines_added=sum(event.lines_added for event in run),
        lines_removed=sum(event.lines_removed for event in run),
    )
    return {**json_data.to_plain(first), "calls": len(run)}


def digest(
    db: sqlite3.Connection,
    config: Config,
    filters: Filters,
    *,
    when: str | None = None,
    brief: bool = False,
    offset: int = 0,
) -> JsonObject:
    """What was done, with session ids. when: a day (today by default), week, last-week, 2026-02,
    2026-W07 or FIRST..LAST. brief: a short stand-up of done, in progress and next."""
    span = digest_span.choose(when, filters.days)
    if brief:
        projects = stand_up.projects(db, span, filters)
        ids = {id_ for one in projects for thread in one.threads for id_ in thread.session_ids}
        text = brief_text.markdown(span, projects, {id_: sessions.short_id(db, id_) for id_ in ids})
    else:
        text = digest_text.markdown(
            span, days_work.days(db, span, filters, PriceList(config.prices))
        )
    lines = [line[:_LINE_CHARS] for line in text.split("\n") if line]
    return paginate("lines", lines[max(offset, 0) :], offset, len(lines))
