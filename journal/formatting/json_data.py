"""The JSON forms of query results. Their keys are part of the public contract."""

import json
from datetime import date
from typing import TYPE_CHECKING, Any

from journal.model import gaps
from journal.query.sessions import Session

if TYPE_CHECKING:
    from journal.query.blame.results import Blame
    from journal.query.unfinished import Unfinished
    from journal.search import Results


def to_plain(value: Any) -> Any:
    """Convert records, sets and dates, at any depth, to the types that JSON has."""
    if hasattr(value, "_asdict"):
        value = with_unknowns(value._asdict())
        value.pop("is_agent_shown", None)
    if isinstance(value, dict):
        return {key: to_plain(item) for key, item in value.items()}
    if isinstance(value, frozenset):
        value = sorted(value)
    if isinstance(value, list | tuple):
        return [to_plain(item) for item in value]
    return value.isoformat() if isinstance(value, date) else value


def with_unknowns(figures: dict[str, Any]) -> dict[str, Any]:
    """Give null for each figure that is zero only because its agent does not record it."""
    if not (unrecorded := figures.get("unrecorded")):
        return figures
    return {
        key: figure or None if gaps.lacks(key, unrecorded) else figure
        for key, figure in figures.items()
    }


def dumps(value: Any, *, ascii_only: bool = False) -> str:
    return json.dumps(to_plain(value), indent=2, ensure_ascii=ascii_only)


def session(found: Session) -> dict[str, Any]:
    return {"session_id": found.id, **to_plain(found)}


def unfinished(found: "Unfinished") -> dict[str, Any]:
    return {**session(found.session), "reasons": to_plain(found.reasons)}


def search(found: "Results") -> dict[str, Any]:
    results = [
        {
            "session_id": result.session.id,
            "title": result.session.title,
            "subtitle": result.session.subtitle,
            "project": result.session.project,
            "agent": result.session.agent,
            "branch": result.branch,
            "started_at": result.session.started_at,
            "kind": result.session.kind,
            "is_trivial": result.session.is_trivial,
            "match": result.match,
            "by_meaning": result.by_meaning,
            "hit_count": result.hit_count,
            "hits": to_plain(result.hits),
        }
        for result in found.results
    ]
    return {**to_plain(found._replace(results=[])), "results": results}


def blame(found: list["Blame"]) -> list[dict[str, Any]]:
    return [
        {
            "session_id": result.session.id,
            "title": result.session.title,
            "project": result.session.project,
            "agent": result.session.agent,
            "started_at": result.session.started_at,
            "evidence": to_plain(result.evidence),
            "prompt": result.prompt,
            "requests": list(result.requests),
            "command": result.command,
            "touches": to_plain(result.touches),
        }
        for result in found
    ]
