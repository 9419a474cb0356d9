"""A session's entries, prepared for the macros in `templates/conversation.html`."""

from abc import ABC, abstractmethod
from enum import StrEnum
from typing import NamedTuple

from markupsafe import Markup, escape

from journal.agents import registry
from journal.formatting import call_drawing
from journal.formatting.call_drawing import Bullet, Form, Part
from journal.formatting.html import safe_html
from journal.model.calls import CallKind
from journal.model.kinds import Detail, MessageKind, SessionKind
from journal.outcomes import plans
from journal.query.entries import Entry, Image, Message, ToolCall
from journal.query.session_details import Request
from journal.query.session_view import SessionView
from journal.text import one_line

_MARKDOWN_KINDS = (MessageKind.REPLY, MessageKind.THINKING, MessageKind.RECAP, MessageKind.TASK)
_TYPED_KINDS = (MessageKind.PROMPT, MessageKind.ANSWER, MessageKind.COMMAND)
_DIFF_CLASSES = {"+": "added", "-": "removed", "@": "gap"}
_BULLET_CLASSES = {bullet.value: bullet.name.lower() for bullet in Bullet}
_SUBJECT_CHARS, _OUTLINE_CHARS = 140, 110


class BlockStyle(StrEnum):
    """Each value is a class in the stylesheet."""

    PROSE = "prose"
    TYPED = "typed"
    QUESTION = "question"
    LIST = "list"
    INPUT = "input"
    FIELDS = "fields"
    DIFF = "diff"
    OUTPUT = "output"
    ROUTINE = "routine"  # an output that is shown on request


class HtmlBlock(NamedTuple):
    html: Markup
    style: BlockStyle
    omitted_chars: int = 0


class HtmlEntry(NamedTuple):
    subject: Markup  # stands for it while it is folded
    blocks: list[HtmlBlock]
    is_open: bool = False
    is_subject_repeated: bool = True  # by one of the blocks
    has_hit: bool = False
    status: str = ""


class Conversation(ABC):
    """Renders the entries. A subclass says where links lead and how much text is shown."""

    # The position of the entry that the reader asked for.
    target: int | None = None
    # Nothing in that entry is marked, so a link to its hit must lead to its start.
    lacks_hit_mark = False

    def __init__(self, view: SessionView) -> None:
        self.view = view
        self.details = view.details
        self.session = view.details.session
        self.subagents = [one for one in view.details.subagents if one.kind != SessionKind.RECAP]
        self.positions = {entry.position for entry in view.entries}

    @abstractmethod
    def entry_url(self, anchor: str) -> str: ...

    @abstractmethod
    def session_url(self, session_id: str) -> str | None:
        """Return None for a session that cannot be linked to."""

    @abstractmethod
    def image_url(self, image: Image) -> str | None:
        """Return None for an image that is not safe to show."""

    def request_url(self, anchor: str) -> str:
        """Link from the outline to a request on another page."""
        return self.entry_url(anchor)

    def commit_url(self, sha: str) -> str | None:
        return None

    def file_url(self, path: str) -> str | None:
        return None

    def max_chars(self, entry: Entry) -> int | None:
        """Return how much of the entry's preformatted text to show, or None for all of it."""
        return None

    def request_label(self, request: Request) -> str:
        text = request.opening
        if request.detail == Detail.PLAN:
            text = f"Plan: {plans.name(registry.get(self.session.agent).plan_in(text))}"
        return one_line(text, _OUTLINE_CHARS) or "An image"

    def front_matter(self) -> list[Markup]:
        """Return the session's notes, and then its documents."""
        texts = (
            one.text.replace("- [x] ", f"- {Bullet.COMPLETED} ").replace(
                "- [ ] ", f"- {Bullet.PENDING} "
            )
            for one in self.details.documents
        )
        return [*map(escape, self.session.notes), *map(safe_html.markdown, texts)]

    def draw(self, entry: Entry) -> HtmlEntry:
        return self._call(entry) if isinstance(entry, ToolCall) else self._message(entry)

    def _message(self, message: Message) -> HtmlEntry:
        if message.kind in _MARKDOWN_KINDS or message.detail == Detail.PLAN:
            block = HtmlBlock(safe_html.markdown(message.text), BlockStyle.PROSE)
        elif message.kind in _TYPED_KINDS:
            block = HtmlBlock(escape(message.text), BlockStyle.TYPED)
        else:
            block = self._preformatted(message, message.text, BlockStyle.OUTPUT)
        subject = escape(one_line(message.text, _SUBJECT_CHARS))
        return HtmlEntry(subject, [block], is_open=message.detail in (Detail.AWAY, Detail.PLAN))

    def _call(self, call: ToolCall) -> HtmlEntry:
        drawing = call_drawing.draw(call, self.session, self.view.task_names)
        blocks = [self._part(call, part) for part in drawing.parts]
        if drawing.other_fields:
            blocks.append(self._preformatted(call, drawing.other_fields, BlockStyle.FIELDS))
        if call.output:
            style = BlockStyle.ROUTINE if drawing.has_routine_output else BlockStyle.OUTPUT
            blocks.append(self._preformatted(call, call.output, style))
        is_addressed = drawing.is_dialogue and drawing.kind != CallKind.TODOS
        return HtmlEntry(
            subject=(safe_html.folder_and_name if call.file else escape)(drawing.subject),
            blocks=blocks,
            status=drawing.status,
            is_open=is_addressed or bool(call.images),
            is_subject_repeated=bool(drawing.parts) and not (call.file or call.delegation),
        )

    def _part(self, call: ToolCall, part: Part) -> HtmlBlock:
        if part.form == Form.MARKDOWN:
            return HtmlBlock(safe_html.markdown(part.text), BlockStyle.PROSE)
        if part.form == Form.QUESTION:
            return HtmlBlock(escape(part.text), BlockStyle.QUESTION)
        if part.form == Form.LIST:
            return HtmlBlock(safe_html.lines(part.text, _BULLET_CLASSES), BlockStyle.LIST)
        style = BlockStyle.DIFF if part.form == Form.DIFF else BlockStyle.INPUT
        return self._preformatted(call, part.text, style)

    def _preformatted(self, entry: Entry, text: str, style: BlockStyle) -> HtmlBlock:
        shown = text[: self.max_chars(entry)]
        html = safe_html.lines(shown, _DIFF_CLASSES) if style == BlockStyle.DIFF else escape(shown)
        return HtmlBlock(html, style, len(text) - len(shown))
