"""The MCP tool that reads a session's entries."""

import sqlite3

from journal import secrets
from journal.formatting import call_drawing, display
from journal.mcp.paging import JsonObject, clamp_limit, fit_in_reply
from journal.query import entries, redaction, sessions
from journal.query.entries import Entry, EntryChoice, Message
from journal.query.sessions import Session
from journal.search import locate

_MESSAGE_CHARS = 1500
_CALL_CHARS = 500
_CALL_LINE_CHARS = 300
_FROM_CHAR_CHARS = 3000  # for an entry that is read in pieces with `from_char`
_ENTRIES_BEFORE_HIT = 2


def read_session(
    db: sqlite3.Connection,
    *,
    session_id: str,
    start: int = 1,
    limit: int = 20,
    around: str | None = None,
    from_char: int | None = None,
    tail: int | None = None,
    no_tools: bool = False,
    no_thinking: bool = False,
) -> JsonObject:
    """Read a session from position `start`, `around` some text or a hit's anchor, or its last
    `tail` entries. To read a cut entry whole, give its position as `start`, with `from_char`."""
    limit = clamp_limit(tail or limit)
    session = sessions.find(db, session_id)
    if around:
        session, position = locate.find_place(db, session, around)
        start = position - min(_ENTRIES_BEFORE_HIT, limit - 1)
    last_position = entries.last_position(db, session.id)
    start = min(max(start, 1), last_position + 1)
    next_start = start + (limit if from_char is None else 1)
    choice = EntryChoice(no_tools, no_thinking)
    if from_char is None and (tail or any(choice)):
        # Positions no longer count what is shown, so the rest of the session is read.
        chosen = list(filter(choice.keeps, entries.window(db, session.id, start)))
        chosen = chosen[-limit:] if tail and not around else chosen
        next_start = chosen[limit].position if chosen[limit:] else last_position + 1
        chosen = chosen[:limit]
    else:
        chosen = entries.window(db, session.id, start, next_start - 1)
    found = [_entry(entry, session, from_char, around) for entry in chosen]
    shown = fit_in_reply(found)
    if len(shown) < len(found):
        next_start = found[len(shown)]["position"]
    return {
        **session_summary(session),
        "notes": [secrets.mask(note)[:200] for note in session.notes[-3:]],
        "entries": shown,
        "next_start": next_start if next_start <= last_position else None,
    }


def _entry(entry: Entry, session: Session, from_char: int | None, around: str | None) -> JsonObject:
    entry = redaction.redact_entry(entry, session.agent)
    data: JsonObject = {"position": entry.position, "timestamp": entry.timestamp}
    if isinstance(entry, Message):
        data["kind"] = entry.kind
        if entry.is_truncated:
            data["is_truncated"] = True
        return data | _excerpt(entry.text, _MESSAGE_CHARS, from_char, around)
    data["kind"] = "tool_call"
    drawing = call_drawing.draw(entry, session, {})
    data["call"] = display.call_line(entry, drawing.subject)[:_CALL_LINE_CHARS]
    if failure := display.call_failure(entry):
        data[failure] = True
    if entry.delegation:
        data["subagent_id"] = entry.delegation.subagent_id
    drawn = "\n".join(part.text for part in drawing.parts)
    # A short command is in the call's line already.
    given = "" if drawn in data["call"] else drawn
    text = "\n→\n".join(filter(None, [given, entry.output]))
    return data | _excerpt(text, _CALL_CHARS, from_char, around)


def _excerpt(text: str, size: int, from_char: int | None, around: str | None) -> JsonObject:
    """Cut a piece from `text`. If it is not the whole, say where it starts and where to go on."""
    start = 0
    if from_char is not None:
        start, size = max(from_char, 0), _FROM_CHAR_CHARS
    elif around and len(text) > size:
        start = max(text.lower().find(around.lower()) - size // 4, 0)
    data: JsonObject = {"text": text[start : start + size]}
    if start:
        data["from_char"] = start
    if start + size < len(text):
        data["next_char"] = start + size
    return data


def session_summary(session: Session) -> JsonObject:
    subtitle = display.subtitle(session)
    return {
        "session_id": session.id,
        "title": session.title,
        **({"subtitle": subtitle} if subtitle else {}),
        "project": session.project,
        **({"agent": session.agent} if session.is_agent_shown else {}),
        "started_at": session.started_at,
        "branch": session.git_branch and session.git_branch[:200],
        "about": ", ".join(display.session_size(session) + display.labels(session))[:300],
    }
