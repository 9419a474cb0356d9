"""The MCP tools that find sessions and sum them up. Clients see these names and docstrings."""

import sqlite3
from itertools import islice
from typing import Literal

from journal import search as engine
from journal.config import Config
from journal.formatting import brief_text, digest_text, display, fix_text, json_data, outline_text
from journal.mcp.paging import JsonObject, clamp_limit, clamp_offset, fit_in_reply, paginate
from journal.mcp.reading import session_summary
from journal.query import brief as brief_query
from journal.query import commands as commands_query
from journal.query import digest as digest_query
from journal.query import digest_span, sessions
from journal.query import outline as outline_query
from journal.query import unfinished as unfinished_query
from journal.query.commands import CommandOrder
from journal.query.failures import Failure
from journal.query.filters import Filters
from journal.query.prices import PriceList
from journal.tracing.landings import Landings

_LINE_CHARS = 1500
_FIX_STEPS = 10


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
    kinds (prompt, reply, tool, commit…), tool (its name), errors (failed calls, with what fixed
    them) or session."""
    found = engine.run(
        db,
        query,
        filters,
        engine.SearchScope(kinds or (), tool, errors, session),
        order=engine.Order(sort),
        limit=clamp_limit(limit),
        offset=clamp_offset(offset),
    )
    reply = json_data.search(found)
    for result, data in zip(found.results, reply["results"], strict=True):
        if not display.result_subtitle(result):
            del data["subtitle"]
        for hit, own in zip(result.hits, data["hits"], strict=True):
            del own["highlights"], own["failure"]
            if hit.failure:
                own["failure"] = _failure(hit.failure)
    return reply | paginate("results", reply["results"], offset, found.total)


def _failure(failure: Failure) -> JsonObject:
    if failure.fix is None:
        return {**_cut_command(failure.command), "fix": None}
    heading, steps, left_out = fix_text.condense(failure.fix, _FIX_STEPS)
    steps += [f"and {left_out} more"] if left_out else []
    fix = {"summary": heading, "anchor": failure.fix.anchor, "steps": steps}
    return {**_cut_command(failure.command), "fix": fix}


def _cut_command(command: str) -> JsonObject:
    return {"command": command[:_LINE_CHARS], **({"is_cut": True} if command[_LINE_CHARS:] else {})}


def outline(
    db: sqlite3.Connection,
    config: Config,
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
    whole = outline_query.of(db, session, Landings(db, config.aliases))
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
        for step in condensed.shown.steps[clamp_offset(offset) if full else 0 :]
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
    start, limit = clamp_offset(offset), clamp_limit(limit)
    if unfinished:
        # One more is fetched to learn whether there is a next page.
        found = list(islice(unfinished_query.latest_first(db, filters), start + limit + 1))
        listed = [
            session_summary(one.session) | {"reasons": [reason.text for reason in one.reasons]}
            for one in found[start : start + limit]
        ]
        return paginate("sessions", listed, offset, len(found))
    listed = list(map(session_summary, sessions.recent(db, filters, limit, start)))
    return paginate("sessions", listed, offset, sessions.count(db, filters).listed)


def commands(
    db: sqlite3.Connection,
    filters: Filters,
    *,
    query: str = "",
    sort: Literal["date", "count"] = "date",
    limit: int = 10,
    offset: int = 0,
) -> JsonObject:
    """Shell commands that were run and have all the words of query, each once, with how often and
    when it last worked. read_session around the anchor has all of one that is cut."""
    start = clamp_offset(offset)
    found = commands_query.matching(
        db, query, filters, CommandOrder(sort), clamp_limit(limit), start
    )
    listed = [json_data.to_plain(one) | _cut_command(one.command) for one in found.commands]
    return paginate("commands", listed, offset, found.total)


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
    span, landings = digest_span.choose(when, filters.days), Landings(db, config.aliases)
    if brief:
        projects = brief_query.projects(db, span, filters, landings)
        ids = {id_ for one in projects for thread in one.threads for id_ in thread.session_ids}
        text = brief_text.markdown(span, projects, {id_: sessions.short_id(db, id_) for id_ in ids})
    else:
        days = digest_query.days(db, span, filters, PriceList(config.prices), landings=landings)
        text = digest_text.markdown(span, days)
    lines = [line[:_LINE_CHARS] for line in text.split("\n") if line]
    return paginate("lines", lines[clamp_offset(offset) :], offset, len(lines))
