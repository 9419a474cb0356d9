"""One page of a session's entries, with their hits marked, and links to the rest of the site."""

import json

from markupsafe import Markup, escape

from journal.agents.common.tool_calls import plain_text
from journal.formatting.html.conversation import BlockStyle, Conversation, HtmlBlock, HtmlEntry
from journal.query.entries import Entry, Image, ToolCall
from journal.query.session_view import SessionView
from journal.search.row_search import FRONT_MATTER, SessionHits
from journal.web import marking
from journal.web.address import Address
from journal.web.marking import Marked, Wanted
from journal.web.site import at_entry

# Preformatted text is cut at this length, with a link to the rest.
PREVIEW_CHARS = 4000


class PagedConversation(Conversation):
    def __init__(
        self, view: SessionView, address: Address, target: int | None, hits: SessionHits | None
    ) -> None:
        super().__init__(view)
        self.target = target
        self.at_target: Marked | None = None
        self._address = address
        self._url = self.session_url(self.session.id)
        self._finding_url = address.to("session", self.session.id, q=address.value("q"))
        self._hits = hits
        self._hit_positions = {target, *hits.positions} if hits else set()
        # The bar that says which match is current comes before the entries, so they are drawn now.
        self._front_matter = self._marked(FRONT_MATTER, super().front_matter()).pieces
        self._drawn = {entry.position: self._with_marks(entry) for entry in view.entries}
        self.lacks_hit_mark = not (self.at_target and self.at_target.matches)

    def entry_url(self, anchor: str) -> str:
        return at_entry(self._url, anchor)

    def request_url(self, anchor: str) -> str:
        return at_entry(self._finding_url, anchor)

    def session_url(self, session_id: str) -> str:
        return self._address.to("session", session_id)

    def commit_url(self, sha: str) -> str:
        return self._address.to("commit", sha)

    def file_url(self, path: str) -> str:
        return self._address.to_file(self.session.project_path, path)

    def image_url(self, image: Image) -> str | None:
        if image.media_type.startswith("image/svg"):
            return None
        return f"{self._address.site.url('session', self.session.id)}/image/{image.sha256}"

    def max_chars(self, entry: Entry) -> int | None:
        return None if entry.position == self.target else PREVIEW_CHARS

    def front_matter(self) -> list[Markup]:
        return self._front_matter

    def draw(self, entry: Entry) -> HtmlEntry:
        return self._drawn[entry.position]

    def _with_marks(self, entry: Entry) -> HtmlEntry:
        drawn = super().draw(entry)
        if not self._hits or entry.position not in self._hit_positions:
            return drawn
        own = [] if drawn.is_subject_repeated else [drawn.subject]
        blocks = drawn.blocks
        marked = self._marked(entry.position, [*own, *(block.html for block in blocks)])
        if not marked.matches and entry.position == self.target:
            # The match is in what the drawing leaves out, such as the address of a link.
            source = self._marked(entry.position, [escape(_as_recorded(entry))])
            extra = [HtmlBlock(source.pieces[0], BlockStyle.FIELDS)] if source.matches else []
            return drawn._replace(blocks=[*blocks, *extra], has_hit=bool(extra))
        # A subject that a block repeats is marked, but it is not a match to step to.
        subject = marked if own else marking.mark([drawn.subject], self._hits.spans, None)
        pieces = marked.pieces[len(own) :]
        return drawn._replace(
            subject=subject.pieces[0],
            blocks=[block._replace(html=html) for block, html in zip(blocks, pieces, strict=True)],
            has_hit=True,
        )

    def _marked(self, position: int, pieces: list[Markup]) -> Marked:
        if not self._hits or position not in self._hit_positions:
            return Marked(pieces, 0, 0)
        if position != self.target:
            return marking.mark(pieces, self._hits.spans, None)
        wanted = Wanted(self._address.number("match"), self._address.value("near"))
        self.at_target = marking.mark(pieces, self._hits.spans, wanted)
        return self.at_target


def _as_recorded(entry: Entry) -> str:
    if isinstance(entry, ToolCall):
        return f"{entry.name}\n{plain_text(json.loads(entry.input))}"
    return entry.text
