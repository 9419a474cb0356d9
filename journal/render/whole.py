"""A session as JSON, with everything that is known about it."""

import base64
import json
from typing import Any

from journal.query import details as session_details
from journal.query import entries, findings
from journal.query.entries import Entry, Message
from journal.query.sessions import Session
from journal.render import data
from journal.render.export import Export
from journal.render.reading import Reader, Reading


def export(reader: Reader, session: Session, include_subagents: bool) -> Export:
    """Subagents are part of everything, so they are there whether asked for or not."""
    reading = reader.read(session)
    whole = _everything(reader, reading)
    whole["subagents"] = [
        _everything(reader, reader.read(one)) for one in reading.details.subagents
    ]
    return Export(data.dumps({"generator": "journal", "id": session.id, **whole}) + "\n", {})


def of_reading(reading: Reading) -> dict[str, Any]:
    details = reading.details
    return {
        **data.session(details.session),
        "models": details.models,
        "branches": details.branches,
        "totals": data.plain(details.spend),
        "pull_requests": data.plain(details.pull_requests),
        "commits": data.plain(details.commits),
        "documents": data.plain(details.documents),
        "subagent_ids": [one.id for one in details.subagents],
        "teammate_ids": [one.id for one in details.teammates],
        "turns": [
            {"last_position": position, "duration_ms": cost.duration_ms, **data.plain(cost.spend)}
            for position, cost in sorted(reading.costs.items())
        ],
        "entries": list(map(_entry, reading.entries)),
    }


def _entry(entry: Entry) -> dict[str, Any]:
    if isinstance(entry, Message):
        return {"type": "message", **data.plain(entry)}
    given = json.loads(entry.input)
    return {"type": "tool_call", **data.plain(entry), "tool_use_id": entry.anchor, "input": given}


def _everything(reader: Reader, reading: Reading) -> dict[str, Any]:
    db, session_id = reader.db, reading.details.session.id
    digests = dict.fromkeys(image.sha256 for entry in reading.entries for image in entry.images)
    images = {one: entries.image_data(db, session_id, one) or b"" for one in digests}
    return {
        **of_reading(reading),
        "usage": data.plain(session_details.replies(db, session_id)),
        "secrets": data.plain(findings.in_sessions(db, [session_id])),
        "images": {one: base64.b64encode(image).decode() for one, image in images.items()},
    }
