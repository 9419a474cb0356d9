"""One page of a session's entries, with links to the rest of the site."""

from bisect import bisect_right

from journal.formatting.html.conversation import Conversation, OutlineItem
from journal.formatting.html.safe_html import FindMatches
from journal.query.entries import Entry, Image
from journal.query.session_view import SessionView
from journal.web.site import Site

# Preformatted text is cut at this length, with a link to the rest.
PREVIEW_CHARS = 4000
MAX_OUTLINE_TURNS = 200


class PagedConversation(Conversation):
    def __init__(
        self, view: SessionView, site: Site, target: int | None, find_matches: FindMatches | None
    ) -> None:
        super().__init__(view, target, find_matches)
        self._site = site

    def entry_url(self, anchor: str) -> str:
        return self._site.entry_url(self.session.id, anchor)

    def session_url(self, session_id: str) -> str:
        return self._site.url("session", session_id)

    def image_url(self, image: Image) -> str | None:
        if image.media_type.startswith("image/svg"):
            return None
        return f"{self.session_url(self.session.id)}/image/{image.sha256}"

    def max_chars(self, entry: Entry) -> int | None:
        return None if entry.position == self.target else PREVIEW_CHARS

    def outline(self) -> list[OutlineItem]:
        """List the turns. Of a very long session, list only those around this page."""
        turns = self.view.turns
        positions = {entry.position for entry in self.view.entries}
        current = bisect_right(turns, min(positions, default=0), key=lambda turn: turn.first)
        start = max(min(current - MAX_OUTLINE_TURNS // 3, len(turns) - MAX_OUTLINE_TURNS), 0)
        items = []
        for turn in turns[start : start + MAX_OUTLINE_TURNS]:
            is_on_page = turn.first in positions
            url = f"#{turn.anchor}" if is_on_page else self.entry_url(turn.anchor)
            items.append(OutlineItem(turn, url, is_on_page))
        return items
