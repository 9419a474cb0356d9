"""The JSON forms of query results. Their keys are part of the public contract."""

import json
from datetime import date
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from journal.query.blame import Blame
    from journal.query.search import Results
    from journal.query.sessions import Session


def plain(value: Any) -> Any:
    """Typed records as dictionaries, all the way down."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | frozenset):
        return [plain(item) for item in (sorted(value) if isinstance(value, frozenset) else value)]
    return value.isoformat() if isinstance(value, date) else value


def dumps(value: Any, *, ascii_only: bool = False) -> str:
    return json.dumps(plain(value), indent=2, ensure_ascii=ascii_only)


def session(found: "Session") -> dict[str, Any]:
    return {"session_id": found.id, **plain(found)}


def search(found: "Results") -> dict[str, Any]:
    results = [
        {
            "session_id": result.session.id,
            "title": result.session.title,
            "project": result.session.project,
            "started_at": result.session.started_at,
            "kind": result.session.kind,
            "is_trivial": result.session.is_trivial,
            "match": result.match,
            "hit_count": result.hit_count,
            "hits": plain(result.hits),
        }
        for result in found.results
    ]
    return {**plain(found._replace(results=[])), "results": results}


def blame(found: list["Blame"]) -> list[dict[str, Any]]:
    return [
        {
            "session_id": one.session.id,
            "title": one.session.title,
            "project": one.session.project,
            "started_at": one.session.started_at,
            "touches": plain(one.touches),
        }
        for one in found
    ]
