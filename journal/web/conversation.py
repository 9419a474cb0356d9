"""A stretch of a session, as its template needs it."""

from bisect import bisect_right
from typing import NamedTuple

from markupsafe import Markup, escape

from journal.formatting import tool_input
from journal.query.entries import Entry, Image, Message, ToolCall
from journal.query.session_details import Turn
from journal.query.session_view import SessionView
from journal.web import markup
from journal.web.site import Site

# Folded text is sent up to here, with a link to the rest.
FOLDED_CHARS = 4000
OUTLINE_TURNS = 200
_PROSE_KINDS = ("reply", "thinking", "recap", "task")


class Part(NamedTuple):
    html: Markup
    style: str
    left_out: int  # characters


class Conversation:
    """On a page of the site. `standalone` has a subclass for a page that holds everything."""

    def __init__(
        self,
        reading: SessionView,
        site: Site,
        target: int | None = None,
        spans: markup.Spans | None = None,
    ) -> None:
        self.reading = reading
        self.details = reading.details
        self.session = reading.details.session
        self.target = target
        self._site = site
        self._spans = spans
        self._positions = {entry.position for entry in reading.entries}

    def link(self, anchor: str) -> str:
        return self._site.entry_url(self.session.id, anchor)

    def session_link(self, session_id: str) -> str | None:
        return self._site.url("session", session_id)

    def image(self, image: Image) -> str | None:
        if image.media_type.startswith("image/svg"):
            return None
        return f"{self._site.url('session', self.session.id)}/image/{image.sha256}"

    def is_whole(self, entry: Entry) -> bool:
        return entry.position == self.target

    def outline(self) -> list[tuple[Turn, str, bool]]:
        """Each turn, its link and whether it is on this page. A very long outline is cut."""
        turns = self.reading.turns
        here = bisect_right(turns, min(self._positions, default=0), key=lambda turn: turn.first)
        start = max(min(here - OUTLINE_TURNS // 3, len(turns) - OUTLINE_TURNS), 0)
        shown = [
            (turn, turn.first in self._positions) for turn in turns[start : start + OUTLINE_TURNS]
        ]
        return [
            (t, f"#{t.anchor}" if is_here else self.link(t.anchor), is_here) for t, is_here in shown
        ]

    def text(self, message: Message) -> Part:
        if message.kind in _PROSE_KINDS or message.detail == "plan":
            return Part(self._marked(message, markup.markdown(message.text)), "prose", 0)
        if message.kind in ("prompt", "answer", "command"):
            return Part(self._marked(message, escape(message.text)), "typed", 0)
        return self._cut(message, message.text, "output")

    def parts(self, call: ToolCall) -> list[Part]:
        found = []
        if given := tool_input.for_display(call, self.session.agent):
            found.append(
                self._cut(call, given.text, "diff" if given.language == "diff" else "input")
            )
        if call.output:
            found.append(self._cut(call, call.output, "output"))
        return found

    def _cut(self, entry: Entry, text: str, style: str) -> Part:
        shown = text if self.is_whole(entry) else text[:FOLDED_CHARS]
        safe = markup.diff(shown) if style == "diff" else escape(shown)
        return Part(self._marked(entry, safe), style, len(text) - len(shown))

    def _marked(self, entry: Entry, safe: Markup) -> Markup:
        is_wanted = self._spans and entry.position == self.target
        return markup.marked(safe, self._spans) if self._spans and is_wanted else safe
