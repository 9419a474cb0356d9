"""A session as JSON, with everything that is known about it."""

import base64
import json
from typing import Any

from journal.export.document import Export
from journal.formatting import json_data
from journal.query import entries, secret_findings, session_details
from journal.query.entries import Entry, Message
from journal.query.session_view import SessionLoader, SessionView
from journal.query.sessions import Session


def export(reader: SessionLoader, session: Session, include_subagents: bool) -> Export:
    """Subagents are part of everything, so they are there whether asked for or not."""
    reading = reader.read(session)
    whole = _everything(reader, reading)
    whole["subagents"] = [
        _everything(reader, reader.read(one)) for one in reading.details.subagents
    ]
    return Export(json_data.dumps({"generator": "journal", "id": session.id, **whole}) + "\n", {})


def from_view(reading: SessionView) -> dict[str, Any]:
    details = reading.details
    return {
        **json_data.session(details.session),
        "models": details.models,
        "branches": details.branches,
        "totals": json_data.to_plain(details.spend),
        "pull_requests": json_data.to_plain(details.pull_requests),
        "commits": json_data.to_plain(details.commits),
        "documents": json_data.to_plain(details.documents),
        "subagent_ids": [one.id for one in details.subagents],
        "teammate_ids": [one.id for one in details.teammates],
        "turns": [
            {
                "last_position": position,
                "duration_ms": cost.duration_ms,
                **json_data.to_plain(cost.spend),
            }
            for position, cost in sorted(reading.costs.items())
        ],
        "entries": list(map(_entry, reading.entries)),
    }


def _entry(entry: Entry) -> dict[str, Any]:
    if isinstance(entry, Message):
        return {"type": "message", **json_data.to_plain(entry)}
    given = json.loads(entry.input)
    return {
        "type": "tool_call",
        **json_data.to_plain(entry),
        "tool_use_id": entry.anchor,
        "input": given,
    }


def _everything(reader: SessionLoader, reading: SessionView) -> dict[str, Any]:
    db, session_id = reader.db, reading.details.session.id
    digests = dict.fromkeys(image.sha256 for entry in reading.entries for image in entry.images)
    images = {one: entries.image_data(db, session_id, one) or b"" for one in digests}
    return {
        **from_view(reading),
        "usage": json_data.to_plain(session_details.replies(db, session_id)),
        "secrets": json_data.to_plain(secret_findings.in_sessions(db, [session_id])),
        "images": {one: base64.b64encode(image).decode() for one, image in images.items()},
    }
