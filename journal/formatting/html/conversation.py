"""A session's entries, prepared for the macros in `templates/conversation.html`."""

from abc import ABC, abstractmethod
from enum import StrEnum
from typing import NamedTuple

from markupsafe import Markup, escape

from journal.formatting import tool_input
from journal.formatting.html import safe_html
from journal.model.kinds import Detail, MessageKind
from journal.query.entries import Entry, Image, Message, ToolCall
from journal.query.session_details import Turn
from journal.query.session_view import SessionView

_MARKDOWN_KINDS = (MessageKind.REPLY, MessageKind.THINKING, MessageKind.RECAP, MessageKind.TASK)
_TYPED_KINDS = (MessageKind.PROMPT, MessageKind.ANSWER, MessageKind.COMMAND)


class BlockStyle(StrEnum):
    """Each value is a class in the stylesheet."""

    PROSE = "prose"
    TYPED = "typed"
    INPUT = "input"
    DIFF = "diff"
    OUTPUT = "output"


class HtmlBlock(NamedTuple):
    html: Markup
    style: BlockStyle
    omitted_chars: int = 0


class OutlineItem(NamedTuple):
    turn: Turn
    url: str
    is_on_page: bool


class Conversation(ABC):
    """Renders the entries. A subclass says where links lead and how much text is shown."""

    def __init__(
        self,
        view: SessionView,
        target: int | None = None,
        find_matches: safe_html.FindMatches | None = None,
    ) -> None:
        """`target` is the position of the entry to open, in which matches are highlighted."""
        self.view = view
        self.details = view.details
        self.session = view.details.session
        self.target = target
        self._find_matches = find_matches

    @abstractmethod
    def entry_url(self, anchor: str) -> str: ...

    @abstractmethod
    def session_url(self, session_id: str) -> str | None:
        """Return None for a session that cannot be linked to."""

    @abstractmethod
    def image_url(self, image: Image) -> str | None:
        """Return None for an image that is not safe to show."""

    @abstractmethod
    def outline(self) -> list[OutlineItem]: ...

    def max_chars(self, entry: Entry) -> int | None:
        """Return how much of the entry's preformatted text to show, or None for all of it."""
        return None

    def message_block(self, message: Message) -> HtmlBlock:
        if message.kind in _MARKDOWN_KINDS or message.detail == Detail.PLAN:
            html = safe_html.markdown(message.text)
            return HtmlBlock(self._highlight(message, html), BlockStyle.PROSE)
        if message.kind in _TYPED_KINDS:
            return HtmlBlock(self._highlight(message, escape(message.text)), BlockStyle.TYPED)
        return self._preformatted(message, message.text, BlockStyle.OUTPUT)

    def call_blocks(self, call: ToolCall) -> list[HtmlBlock]:
        """Return the call's input and its output, leaving out whichever has nothing to show."""
        blocks = []
        if shown := tool_input.for_display(call, self.session.agent):
            is_diff = shown.language == tool_input.Language.DIFF
            style = BlockStyle.DIFF if is_diff else BlockStyle.INPUT
            blocks.append(self._preformatted(call, shown.text, style))
        if call.output:
            blocks.append(self._preformatted(call, call.output, BlockStyle.OUTPUT))
        return blocks

    def _preformatted(self, entry: Entry, text: str, style: BlockStyle) -> HtmlBlock:
        shown = text[: self.max_chars(entry)]
        html = safe_html.diff(shown) if style == BlockStyle.DIFF else escape(shown)
        return HtmlBlock(self._highlight(entry, html), style, len(text) - len(shown))

    def _highlight(self, entry: Entry, html: Markup) -> Markup:
        if self._find_matches and entry.position == self.target:
            return safe_html.highlight_matches(html, self._find_matches)
        return html
