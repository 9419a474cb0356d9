"""A session laid out for a terminal."""

import re
from collections.abc import Callable, Iterator
from itertools import chain

from rich.console import Console, RenderableType
from rich.markdown import Markdown
from rich.padding import Padding
from rich.rule import Rule
from rich.text import Text

from journal.cli import output
from journal.formatting import display, safe_markdown, tool_input
from journal.query.entries import Entry, Message, ToolCall
from journal.query.session_view import SessionView
from journal.text import count, printable

FOLDED_LINES = 3
# Lines much longer than this are hard to read.
MAX_WIDTH = 120
_LINES_AROUND_CUE = 12
_TYPED = ("prompt", "answer", "command", "task")


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich flushes stdout even when it only captures, and would exit with status 1."""
        raise BrokenPipeError


class Page:
    def __init__(
        self,
        reading: SessionView,
        short_ids: dict[str, str],
        *,
        hit: int | None,
        cue: str,
        is_unfolded: bool,
    ) -> None:
        self._reading = reading
        self._session = reading.details.session
        self._short_ids = short_ids
        self._hit = hit
        self._cue = "(?i)" + r"\s+".join(map(re.escape, cue.split())) if cue.strip() else None
        self._is_unfolded = is_unfolded
        self._is_at_hit = False
        self._width = min(output.width(), MAX_WIDTH)
        self._console = _Console(
            width=self._width,
            color_system="standard" if output.has_colour() else None,
            markup=False,
            emoji=False,
            highlight=False,
        )

    def blocks(self, is_wanted: Callable[[Entry], bool]) -> Iterator[str]:
        yield self._text(*self._header())
        entries = self._reading.entries
        if entries and self._hit and entries[0].position > self._first_position():
            yield self._text(
                Text("… earlier entries are left out. Drop --around to read them all.", "dim")
            )
        chapter, is_rewound, after_call = entries[0].chapter if entries else 1, False, False
        for entry in entries:
            if entry.chapter != chapter:
                yield self._text(Text(), Rule(f"Chapter {entry.chapter}", style="blue"))
            if entry.is_rewound != is_rewound:
                label = (
                    "rewound: this branch was abandoned"
                    if entry.is_rewound
                    else "end of the rewound branch"
                )
                yield self._text(Text(), Rule(label, characters="╌", style="magenta"))
            chapter, is_rewound = entry.chapter, entry.is_rewound
            if is_wanted(entry):
                self._is_at_hit = entry.position == self._hit
                is_call = isinstance(entry, ToolCall)
                body = self._call(entry) if isinstance(entry, ToolCall) else self._message(entry)
                images = [Text(f"  [{count(len(entry.images), 'image')}]", "dim")] * bool(
                    entry.images
                )
                yield self._text(*[Text()] * (not (is_call and after_call)), *body, *images)
                after_call = is_call
            cost = self._reading.costs.get(entry.position)
            if cost and (line := display.turn_cost(cost)):
                yield self._text(Text(line, "dim", justify="right"))
        if entries and entries[-1].position < self._reading.last_position:
            yield self._text(Text("\n… later entries are left out.", "dim"))

    def up_to_hit(self, blocks: Iterator[str]) -> tuple[int, Iterator[str]]:
        """The line that the hit starts on, and all the blocks again."""
        before = []
        for block in blocks:
            before.append(block)
            if self._is_at_hit:
                break
        return sum(block.count("\n") for block in before[:-1]) + 1, chain(before, blocks)

    def _first_position(self) -> int:
        return self._reading.turns[0].first if self._reading.turns else 1

    def _text(self, *parts: RenderableType) -> str:
        with self._console.capture() as captured:
            for part in parts:
                self._console.print(part)
        return re.sub(r" +$", "", captured.get(), flags=re.MULTILINE)

    def _header(self) -> Iterator[RenderableType]:
        details, session = self._reading.details, self._session
        yield Text("★ " * session.is_starred + printable(session.title), "bold")
        lines = [
            ("Session", " · ".join([session.id, *display.labels(session)])),
            *display.header_fields(details),
        ]
        lines += [("Pull request", one.url) for one in details.pull_requests]
        related = [("Parent", details.parent)] if details.parent else []
        related += [("Teammate", one) for one in details.teammates]
        started = {
            e.delegation.subagent_id
            for e in self._reading.entries
            if isinstance(e, ToolCall) and e.delegation
        }
        related += [
            ("Subagent", one)
            for one in details.subagents
            if one.id not in started and one.kind == "subagent" and not self._hit
        ]
        lines += [(name, f"{self._short_ids[one.id]}  {one.title}") for name, one in related]
        lines += [("Note", note) for note in session.notes]
        for name, value in lines:
            first, *rest = Text(printable(value)).wrap(self._console, self._width - 14)
            yield Text.assemble((f"{name:<14}", "dim"), first)
            yield from (Text.assemble(" " * 14, line) for line in rest)
        for document in [] if self._hit and self._hit > 1 else details.documents:
            yield Rule(document.kind.capitalize(), style="dim")
            yield self._markdown(document.text)
        yield Rule(style="dim")

    def _markdown(self, text: str) -> RenderableType:
        source = safe_markdown.block(text, 1)
        return Padding(Markdown(source, code_theme="ansi_dark", hyperlinks=False), (0, 0, 0, 2))

    def _marked(self, text: str, style: str = "") -> Text:
        marked = Text(printable(text).expandtabs(4), style)
        if self._is_at_hit and self._cue:
            marked.highlight_regex(self._cue, "reverse")
        return marked

    def _message(self, message: Message) -> Iterator[RenderableType]:
        name = display.speaker(message, self._session.agent)
        if message.is_sidechain and self._session.kind == "main":
            name = f"Subagent · {name}"
        if message.kind in _TYPED:
            yield Text.assemble(
                (f"▌ {name}", "bold cyan"), (f"  {display.local_time(message.timestamp)}", "dim")
            )
            for line in self._marked(message.text, "bold").wrap(self._console, self._width - 2):
                yield Text.assemble(("▌ ", "cyan"), line)
        elif message.kind == "reply":
            if name != display.speaker(message, self._session.agent):
                yield Text(f"  {name}", "magenta")
            yield self._markdown(message.text)
        elif message.kind == "thinking":
            yield Padding(
                Text.assemble((f"{name}: ", "dim"), self._marked(message.text, "dim italic")),
                (0, 0, 0, 2),
            )
        elif message.detail == "interrupt":
            yield Text("  Interrupted", "yellow")
        else:
            yield Text(f"  {name}", "dim italic")
            is_short = message.detail == "away" or message.detail == "plan"
            yield from self._folded(message.text, is_open=is_short)
        if message.is_truncated:
            yield Text(f"  {display.MESSAGE_IS_CUT}", "dim")

    def _call(self, call: ToolCall) -> Iterator[RenderableType]:
        change = f" {display.call_change(call)}".rstrip() + " (failed)" * call.is_error
        room = self._width - len(call.name) - len(change) - 5
        subject = output.fit(display.call_subject(call, self._session.project_path), max(room, 10))
        colour = "red" if call.is_error else "green"
        mark = "↳" if call.is_sidechain and self._session.kind == "main" else "●"
        yield Text.assemble(
            (f"  {mark} ", colour), (printable(call.name), "bold"), f" {subject}", (change, colour)
        )
        if call.delegation and call.delegation.subagent_id in self._short_ids:
            command = f"journal show {self._short_ids[call.delegation.subagent_id or '']}"
            yield Text(f"    ↳ subagent: {printable(command)}", "magenta")
        given = (
            tool_input.for_display(call, self._session.agent)
            if self._is_unfolded or self._is_at_hit
            else None
        )
        if given and given.text != subject:
            yield from self._folded(given.text, is_diff=given.language == "diff")
            yield Text("    ├", "dim")
        if call.output:
            yield from self._folded(call.output + "\n[cut at 1 MiB]" * call.is_truncated)

    def _folded(self, text: str, *, is_open: bool = False, is_diff: bool = False) -> Iterator[Text]:
        lines = text.strip("\n").split("\n")
        is_open = is_open or self._is_unfolded
        start, end = 0, len(lines) if is_open else FOLDED_LINES
        if self._is_at_hit and not is_open:
            match = re.search(self._cue, text.strip("\n")) if self._cue else None
            at = match.string.count("\n", 0, match.start()) if match else 0
            start, end = max(at - _LINES_AROUND_CUE, 0), at + _LINES_AROUND_CUE + 1
        rule, room = ("    │ ", "dim"), self._width - 6
        if start:
            yield Text(f"    │ … {count(start, 'line')} before", "dim")
        for line in lines[start:end]:
            style = {"+": "green", "-": "red"}.get(line[:1], "") if is_diff else "dim"
            if is_open or self._is_at_hit:
                wrapped = self._marked(line, style).wrap(self._console, room)
                yield from (Text.assemble(rule, part) for part in wrapped)
            else:
                yield Text.assemble(rule, (output.fit(line[: room * 4].expandtabs(4), room), style))
        if end < len(lines):
            yield Text(f"    │ … {count(len(lines) - end, 'more line')}", "dim")
