"""What `journal show` prints: a session laid out for a terminal."""

import re
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

from rich.console import RenderableType
from rich.markdown import Markdown
from rich.padding import Padding
from rich.rule import Rule
from rich.text import Text

from journal.cli.terminal import layout
from journal.cli.terminal.rich_console import SafeConsole
from journal.formatting import call_drawing, display, safe_markdown
from journal.formatting.call_drawing import Bullet, Form, Part
from journal.model.calls import CallKind
from journal.model.kinds import Detail, MessageKind, SessionKind
from journal.query import sessions
from journal.query.entries import Entry, Message, ToolCall
from journal.query.session_view import SessionView
from journal.text import clean, count, printable

FOLDED_LINES = 3
# Lines much longer than this are hard to read.
MAX_WIDTH = 120
_LINES_AROUND_HIT = 12
_FIELD_NAME_WIDTH = 14
# Messages that tell the agent what to do. They stand out, so that the page is easy to skim.
_REQUESTS = (MessageKind.PROMPT, MessageKind.ANSWER, MessageKind.COMMAND, MessageKind.TASK)
_DIFF_STYLES = {"+": "green", "-": "red"}
_BULLET_STYLES: dict[str, str] = {
    Bullet.COMPLETED: "green",
    Bullet.IN_PROGRESS: "bold",
    Bullet.CHOSEN: "bold cyan",
    Bullet.OFFERED: "dim",
    Bullet.DROPPED: "dim strike",
}
_GUTTER = "    │ "


class ScrolledPage(NamedTuple):
    blocks: Iterator[str]
    first_line: int


def related_short_ids(db: sqlite3.Connection, view: SessionView) -> dict[str, str]:
    """Return the short id of each session that the page may name."""
    details = view.details
    related = [details.session, details.parent, *details.subagents, *details.teammates]
    return {one.id: sessions.short_id(db, one.id) for one in related if one}


class SessionPage:
    def __init__(
        self,
        view: SessionView,
        short_ids: dict[str, str],
        *,
        hit: int | None,
        hit_text: str,
        is_unfolded: bool,
        is_tail: bool,
    ) -> None:
        """`hit` is the position of the entry in which to highlight `hit_text`."""
        self._view = view
        self._session = view.details.session
        self._short_ids = short_ids
        self._hit = hit
        words = hit_text.split()
        self._hit_pattern = "(?i)" + r"\s+".join(map(re.escape, words)) if words else None
        self._hit_letters = list(filter(str.isalnum, hit_text))
        self._is_unfolded = is_unfolded
        self._is_tail = is_tail
        self._is_at_hit = False
        self._width = min(layout.terminal_width(), MAX_WIDTH)
        self._console = SafeConsole(self._width)

    def blocks(self, is_shown: Callable[[Entry], bool]) -> Iterator[str]:
        """Yield the page piece by piece, so that a pager can start before all is laid out."""
        view, to_text = self._view, self._console.to_text
        yield to_text(*self._header())
        if not view.entries:
            return
        first_position = view.requests[0].position if view.requests else 1
        if self._is_tail or (self._hit and view.entries[0].position > first_position):
            option = "--tail" if self._is_tail else "--around"
            notice = f"… earlier entries are left out. Drop {option} to read them all."
            yield to_text(Text(notice, "dim"))
        chapter, is_rewound, is_after_call = view.entries[0].chapter, False, False
        is_copy = False
        for entry in view.entries:
            if entry.is_copy != is_copy:
                edge = display.COPY_STARTS if entry.is_copy else display.COPY_ENDS
                yield to_text(Text(), Rule(edge.lower(), characters="╌", style="blue"))
            if entry.chapter != chapter:
                yield to_text(Text(), Rule(f"Chapter {entry.chapter}", style="blue"))
            if entry.is_rewound != is_rewound:
                yield to_text(Text(), _rewind_rule(is_start=entry.is_rewound))
            chapter, is_rewound, is_copy = entry.chapter, entry.is_rewound, entry.is_copy
            if is_shown(entry):
                self._is_at_hit = entry.position == self._hit
                yield to_text(*self._entry(entry, is_after_call=is_after_call))
                is_after_call = isinstance(entry, ToolCall)
            cost = view.costs.get(entry.position)
            if cost and (line := display.turn_cost(cost)):
                yield to_text(Text(line, "dim", justify="right"))
        if view.entries[-1].position < view.last_position:
            yield to_text(Text("\n… later entries are left out.", "dim"))

    def scroll_to_hit(self, blocks: Iterator[str]) -> ScrolledPage:
        """Lay out as much as it takes to find the line that the hit starts on."""
        laid_out = []
        for block in blocks:
            laid_out.append(block)
            if self._is_at_hit:
                break
        lines_before = sum(block.count("\n") for block in laid_out[:-1])
        lines_before += self._lines_to_skip(clean(laid_out[-1]))
        return ScrolledPage(chain(laid_out, blocks), lines_before + 1)

    def _lines_to_skip(self, entry: str) -> int:
        """Return how far to scroll into a long entry for its hit to be in the screen's top half."""
        # Laying out adds line breaks and gutters, and drops Markdown's marks.
        found = re.search(r"[\W_]*".join(self._hit_letters), entry, re.IGNORECASE)
        hit_line = entry.count("\n", 0, found.start()) if found else 0
        return max(hit_line - shutil.get_terminal_size().lines // 2, 0)

    def _header(self) -> Iterator[RenderableType]:
        yield Text(printable(layout.starred_title(self._session)), "bold")
        if subtitle := display.subtitle(self._session):
            yield Text(printable(subtitle))
        value_width = self._width - _FIELD_NAME_WIDTH
        for name, value in self._header_fields():
            first, *rest = Text(printable(value)).wrap(self._console, value_width)
            yield Text.assemble((name.ljust(_FIELD_NAME_WIDTH), "dim"), first)
            yield from (Text.assemble(" " * _FIELD_NAME_WIDTH, line) for line in rest)
        # A hit in a document has no entry of its own, and is given position 1.
        if (self._hit or 0) <= 1 and not self._is_tail:
            for document in self._view.details.documents:
                yield Rule(document.kind.capitalize(), style="dim")
                yield _markdown(document.text)
        yield Rule(style="dim")

    def _header_fields(self) -> list[tuple[str, str]]:
        details, session = self._view.details, self._session
        related = [("Parent", details.parent)] if details.parent else []
        related += [("Teammate", one) for one in details.teammates]
        if not (self._hit or self._is_tail):
            # A subagent whose call is on the page is named at that call instead.
            named_below = {
                entry.delegation.subagent_id
                for entry in self._view.entries
                if isinstance(entry, ToolCall) and entry.delegation
            }
            related += [
                ("Subagent", one)
                for one in details.subagents
                if one.id not in named_below and one.kind == SessionKind.SUBAGENT
            ]
        return [
            ("Session", " · ".join([session.id, *display.labels(session)])),
            *display.header_fields(details),
            *(("Pull request", one.url) for one in details.pull_requests),
            *((name, f"{self._short_ids[one.id]}  {one.title}") for name, one in related),
            *(("Note", note) for note in session.notes),
        ]

    def _entry(self, entry: Entry, *, is_after_call: bool) -> Iterator[RenderableType]:
        if isinstance(entry, ToolCall):
            # A run of calls has no blank lines in it.
            if not is_after_call:
                yield Text()
            yield from self._call(entry)
        else:
            yield Text()
            yield from self._message(entry)
        if entry.images:
            yield Text(f"  [{count(len(entry.images), 'image')}]", "dim")

    def _message(self, message: Message) -> Iterator[RenderableType]:
        name = display.speaker(message, self._session.agent)
        is_subagent = display.is_inline_subagent(message, self._session)
        if is_subagent:
            name = f"Subagent · {name}"
        if message.kind in _REQUESTS:
            when = display.local_time(message.timestamp)
            yield Text.assemble((f"▌ {name}", "bold cyan"), (f"  {when}", "dim"))
            for line in self._highlighted(message.text, "bold").wrap(
                self._console, self._width - 2
            ):
                yield Text.assemble(("▌ ", "cyan"), line)
        elif message.kind == MessageKind.REPLY:
            if is_subagent:
                yield Text(f"  {name}", "magenta")
            yield _markdown(message.text)
        elif message.kind == MessageKind.THINKING:
            thought = self._highlighted(message.text, "dim italic")
            yield _indented(Text.assemble((f"{name}: ", "dim"), thought))
        elif message.detail == Detail.INTERRUPT:
            yield Text("  Interrupted", "yellow")
        else:
            yield Text(f"  {name}", "dim italic")
            if message.detail == Detail.PLAN:
                yield _indented(_markdown(message.text))
            else:
                yield from self._folded(message.text, is_unfolded=message.detail == Detail.AWAY)
        if message.is_truncated:
            yield Text(f"  {display.MESSAGE_IS_CUT}", "dim")

    def _call(self, call: ToolCall) -> Iterator[RenderableType]:
        drawing = call_drawing.draw(call, self._session, self._view.task_names)
        outcome = f" {display.call_change(call)}".rstrip()
        outcome += f" ({drawing.status})" if drawing.status else ""
        bullet = "  ↳ " if display.is_inline_subagent(call, self._session) else "  ● "
        width = max(self._width - len(f"{bullet}{call.name} {outcome}"), 10)
        subject = display.path_end(drawing.subject, width) if call.file else drawing.subject
        is_asked_below = drawing.kind == CallKind.QUESTION and drawing.is_dialogue
        subject = "" if is_asked_below else layout.fit(subject, width)
        colour = {"failed": "red", "declined": "yellow"}.get(drawing.status, "green")
        yield Text.assemble(
            (bullet, colour),
            (printable(call.name), "bold"),
            f" {subject}".rstrip(),
            (outcome, colour),
        )
        if call.delegation and (short_id := self._short_ids.get(call.delegation.subagent_id or "")):
            yield Text(f"    ↳ subagent: journal show {printable(short_id)}", "magenta")
        is_open = self._is_unfolded or self._is_at_hit
        parts = drawing.parts if is_open or drawing.is_dialogue else []
        if is_open and drawing.other_fields:
            parts = [*parts, Part(Form.TEXT, drawing.other_fields)]
        parts = [part for part in parts if part.text != subject]
        for part in parts:
            yield from self._call_part(part)
        if call.output and (is_open or not drawing.has_routine_output):
            if parts:
                yield Text("    ├", "dim")
            cut_notice = "\n[cut at 1 MiB]" if call.is_truncated else ""
            yield from self._folded(call.output + cut_notice)

    def _call_part(self, part: Part) -> Iterator[RenderableType]:
        if part.form == Form.MARKDOWN:
            yield _indented(_markdown(part.text))
        elif part.form == Form.QUESTION:
            yield _indented(_indented(self._highlighted(part.text, "bold")))
        elif part.form == Form.LIST:
            for line in part.text.split("\n"):
                style = _BULLET_STYLES.get(line[0], "")
                wrapped = self._highlighted(line[2:], style).wrap(self._console, self._width - 6)
                for number, text in enumerate(wrapped):
                    yield Text.assemble((f"    {' ' if number else line[0]} ", style), text)
        else:
            yield from self._folded(part.text, is_diff=part.form == Form.DIFF)

    def _folded(
        self, text: str, *, is_unfolded: bool = False, is_diff: bool = False
    ) -> Iterator[Text]:
        """Yield the first few lines, or those around the hit, or all if it is unfolded."""
        text = text.strip("\n")
        lines = text.split("\n")
        is_unfolded = is_unfolded or self._is_unfolded
        start, end = 0, len(lines) if is_unfolded else FOLDED_LINES
        if self._is_at_hit and not is_unfolded:
            match = re.search(self._hit_pattern, text) if self._hit_pattern else None
            hit_line = text.count("\n", 0, match.start()) if match else 0
            start, end = max(hit_line - _LINES_AROUND_HIT, 0), hit_line + _LINES_AROUND_HIT + 1
        gutter, width = (_GUTTER, "dim"), self._width - len(_GUTTER)
        if start:
            yield Text(f"{_GUTTER}… {count(start, 'line')} before", "dim")
        for line in lines[start:end]:
            style = _DIFF_STYLES.get(line[:1], "") if is_diff else "dim"
            if is_unfolded or self._is_at_hit:
                wrapped = self._highlighted(line, style).wrap(self._console, width)
                yield from (Text.assemble(gutter, part) for part in wrapped)
            else:
                opening = line[: width * layout.MAX_CHARS_PER_CELL].expandtabs(4)
                yield Text.assemble(gutter, (layout.fit(opening, width), style))
        if end < len(lines):
            yield Text(f"{_GUTTER}… {count(len(lines) - end, 'more line')}", "dim")

    def _highlighted(self, text: str, style: str) -> Text:
        result = Text(printable(text).expandtabs(4), style)
        if self._is_at_hit and self._hit_pattern:
            result.highlight_regex(self._hit_pattern, "reverse")
        return result


def _rewind_rule(*, is_start: bool) -> Rule:
    label = "rewound: this branch was abandoned" if is_start else "end of the rewound branch"
    return Rule(label, characters="╌", style="magenta")


def _markdown(text: str) -> RenderableType:
    source = safe_markdown.block(text, 1)
    return _indented(Markdown(source, code_theme="ansi_dark", hyperlinks=False))


def _indented(part: RenderableType) -> RenderableType:
    return Padding(part, (0, 0, 0, 2))
