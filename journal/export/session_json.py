"""Exporting a session as JSON, with everything that is known about it."""

import base64
import json
from typing import Any

from journal.export.document import Export, ExportOptions
from journal.formatting import json_data
from journal.query import entries, outline, secret_findings, session_details
from journal.query.entries import Entry, Message
from journal.query.session_view import SessionLoader, SessionView
from journal.query.sessions import Session


def export(loader: SessionLoader, session: Session, options: ExportOptions) -> Export:
    """Export everything. Subagents are always included, whatever the options say."""
    view = loader.read(session)
    data = {"generator": "journal", "id": session.id, **_full_data(loader, view)}
    data["outline"] = json_data.to_plain(outline.of(loader.db, session))
    data["subagents"] = [_full_data(loader, loader.read(child)) for child in view.details.subagents]
    return Export(json_data.dumps(data) + "\n", {})


def from_view(view: SessionView) -> dict[str, Any]:
    """Return the data that `show --json` and the session page give."""
    details = view.details
    return {
        **json_data.session(details.session),
        "models": details.models,
        "branches": details.branches,
        "totals": json_data.to_plain(details.spend),
        "pull_requests": json_data.to_plain(details.pull_requests),
        "commits": json_data.to_plain(details.commits),
        "documents": json_data.to_plain(details.documents),
        "subagent_ids": [subagent.id for subagent in details.subagents],
        "teammate_ids": [teammate.id for teammate in details.teammates],
        "turns": [
            {
                "last_position": position,
                "duration_ms": cost.duration_ms,
                **json_data.to_plain(cost.spend),
            }
            for position, cost in sorted(view.costs.items())
        ],
        "entries": list(map(_entry, view.entries)),
    }


def _entry(entry: Entry) -> dict[str, Any]:
    if isinstance(entry, Message):
        return {"type": "message", **json_data.to_plain(entry)}
    return {
        "type": "tool_call",
        **json_data.to_plain(entry),
        "tool_use_id": entry.anchor,
        "input": json.loads(entry.input),
    }


def _full_data(loader: SessionLoader, view: SessionView) -> dict[str, Any]:
    """Return the view's data, plus token usage, secret findings and the images' bytes."""
    db, session_id = loader.db, view.details.session.id
    digests = dict.fromkeys(image.sha256 for entry in view.entries for image in entry.images)
    images = {digest: entries.image_data(db, session_id, digest) or b"" for digest in digests}
    found = secret_findings.in_sessions(db, [session_id])
    return {
        **from_view(view),
        "usage": json_data.to_plain(session_details.replies(db, session_id)),
        "secrets": json_data.to_plain(secret_findings.findings(found)),
        "images": {digest: base64.b64encode(image).decode() for digest, image in images.items()},
    }
