"""The page of one session."""

from math import ceil
from typing import Any, NamedTuple

from journal.export import session_json
from journal.model.kinds import DocumentKind
from journal.query import entries, outline, resume_command, sessions
from journal.query.session_view import SessionLoader
from journal.query.sessions import Session
from journal.search import row_search
from journal.search.row_search import FRONT_MATTER, SessionHits
from journal.web import marks_form, session_find
from journal.web.address import Address
from journal.web.paged_conversation import PagedConversation
from journal.web.pages.request import PageContent, PageRequest
from journal.web.paging import Paging

# A session is sent this many positions at a time, so a long one opens as fast as a short one.
ENTRIES_PER_PAGE = 150
# A page that has grown by following a session is sent again with at most so many.
_MAX_FOLLOWED = 1500
# The summary chooses its steps from among so many.
_MAX_RESULTS = 30


class _Window(NamedTuple):
    first: int  # a position, as are the next two
    last: int
    place: int  # the reader's
    paging: Paging


def session_page(request: PageRequest) -> PageContent:
    db, address = request.db, request.address
    session = sessions.find(db, request.name)
    text = address.value("q") if address.value("format") != "json" else ""
    hits = row_search.in_session(db, session, text) if text else None
    target = _target(request, session, hits)
    asked = request.paging(ENTRIES_PER_PAGE)._replace(total=entries.last_position(db, session.id))
    first, last, place, paging = _window(address, asked, target)
    view = SessionLoader(db, request.prices).read(session, first, last)
    conversation = PagedConversation(view, address, target, hits)
    values: dict[str, Any] = {
        "conversation": conversation,
        "session_outline": (
            outline.of(db, session, request.landings, _MAX_RESULTS) if first == 1 else None
        ),
        "resume": resume_command.for_display(db, session),
        "started_by": entries.call_that_started(db, session.id),
        "paging": paging,
        "is_at_end": last >= paging.total,
        "missing_page": asked.page if asked.is_past_end else None,
        "is_entry_missing": bool(address.value("at")) and target is None,
        "progress": progress(session, paging.total),
        "removals": marks_form.undoable(db, session.id, address.value("removed")),
        "tag_problem": marks_form.tag_problem(address.value("new_tag")),
    }
    if hits:
        relatives = sessions.by_ids(db, list(hits.in_relatives))
        values["find"] = session_find.status(hits, place, conversation.at_target)
        values["relatives"] = [(relatives[id_], n) for id_, n in hits.in_relatives.items()]
    numbers = {"page": paging.page, "pages": paging.pages}
    return PageContent("session", values, lambda: session_json.from_view(view) | numbers)


def progress(session: Session, last_position: int) -> str:
    """Return a text that changes whenever the session gains an entry or a result."""
    return f"{last_position} {session.ended_at}"


def _target(request: PageRequest, session: Session, hits: SessionHits | None) -> int | None:
    """Return the position that the address asks for: by anchor, by number, or as a hit."""
    address = request.address
    if anchor := address.query.get("at"):
        found = entries.position_of(request.db, session.id, anchor)
        return FRONT_MATTER if found is None and anchor in list(DocumentKind) else found
    if address.value("position"):
        return address.number("position") or FRONT_MATTER
    if not hits or address.value("page"):
        return None
    return session_find.nearest(hits, address.number("from") or 0, address.is_on("backwards"))


def _window(address: Address, asked: Paging, target: int | None) -> _Window:
    """Choose the entries to send. A page that follows a session names `start` or `through`."""
    place = address.number("from") if target is None else target
    page = min(asked.page if place is None else _page_of(place), asked.pages)
    first = address.number("start") or asked._replace(page=page).offset + 1
    through = min(address.number("through") or 0, first + _MAX_FOLLOWED)
    last = max(first + ENTRIES_PER_PAGE - 1, _page_of(through) * ENTRIES_PER_PAGE)
    paging = asked._replace(page=min(_page_of(last), asked.pages))
    return _Window(first, last, first if place is None else place, paging)


def _page_of(position: int) -> int:
    return max(ceil(position / ENTRIES_PER_PAGE), 1)
