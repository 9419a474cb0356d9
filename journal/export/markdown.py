"""A session as a Markdown note."""

import html
from collections.abc import Iterator

from journal import clock
from journal.export.document import Export, checksummed
from journal.formatting import display, safe_markdown, tool_input
from journal.query.entries import Entry, Message, ToolCall
from journal.query.session_view import SessionLoader, SessionView
from journal.query.sessions import Session
from journal.text import count, one_line, printable

_FOLDED_KINDS = ("thinking", "recap", "notice", "command_output")
_CALL_LINE_CHARS = 120


def export(reader: SessionLoader, session: Session, include_subagents: bool) -> Export:
    assets: dict[str, bytes] = {}
    main, *subagents = reader.with_subagents(session, include_subagents)
    blocks = [*_header(main), *_Body(reader, main, assets).blocks()]
    for reading in subagents:
        blocks.append(f"# Subagent: {safe_markdown.inline(reading.details.session.title)}")
        blocks += _Body(reader, reading, assets).blocks()
    note = checksummed(_front_matter(main), "\n\n".join(blocks) + "\n")
    return Export(note, {f"assets/{name}": data for name, data in assets.items()})


def _front_matter(reading: SessionView) -> str:
    details = reading.details
    session, spend = details.session, details.spend
    fields = {
        "generator": "journal",
        "id": session.id,
        "title": session.title,
        "project": session.project,
        "project_path": session.project_path,
        "kind": session.kind,
        "branch": session.git_branch,
        "started_at": session.started_at,
        "ended_at": session.ended_at,
        "active_minutes": round(session.active_ms / 60_000),
        "prompts": session.user_messages,
        "models": details.models,
        "cost_usd": None if spend.unpriced_models else round(spend.cost_usd, 2),
        "pull_requests": [pull_request.url for pull_request in details.pull_requests],
        "team": session.team,
        "starred": session.is_starred,
        "tags": session.tags,
    }
    lines = [f"{key}: {safe_markdown.yaml_value(value)}" for key, value in fields.items() if value]
    lines.insert(3, f"date: {clock.local(session.started_at).date()}")
    return "\n".join(lines)


def _header(reading: SessionView) -> Iterator[str]:
    details = reading.details
    yield f"# {safe_markdown.inline(details.session.title)}"
    yield "\n".join(
        f"- **{name}:** {safe_markdown.inline(value)}"
        for name, value in display.header_fields(details)
    )
    if details.session.kind == "history":
        yield "*Prompts only: the transcript of this session was never seen.*"
    for note in details.session.notes:
        yield safe_markdown.quote(f"**Note:** {note}")
    for document in details.documents:
        yield _folded(document.kind.capitalize(), safe_markdown.block(document.text, 2))


class _Body:
    def __init__(
        self, reader: SessionLoader, reading: SessionView, assets: dict[str, bytes]
    ) -> None:
        self._reader = reader
        self._reading = reading
        self._session = reading.details.session
        self._assets = assets

    def blocks(self) -> Iterator[str]:
        chapter, is_rewound, has_claude_spoken = 1, False, False
        for entry in self._reading.entries:
            if entry.chapter != chapter:
                yield f"---\n\n# Chapter {entry.chapter}"
            if entry.is_rewound != is_rewound:
                yield "*Rewound from here:*" if entry.is_rewound else "*End of the rewound part.*"
            chapter, is_rewound = entry.chapter, entry.is_rewound
            is_claude = isinstance(entry, ToolCall) or entry.role == "assistant"
            if is_claude and not has_claude_spoken:
                yield "## Claude"
            is_aside = isinstance(entry, Message) and entry.kind in _FOLDED_KINDS
            has_claude_spoken = is_claude or (has_claude_spoken and is_aside)
            yield self._call(entry) if isinstance(entry, ToolCall) else self._message(entry)
            if isinstance(entry, Message) and entry.is_truncated:
                yield f"*{display.MESSAGE_IS_CUT}*"
            yield from self._images(entry)
            cost = self._reading.costs.get(entry.position)
            if cost and (line := display.turn_cost(cost)):
                yield f"*{line}*"

    def _message(self, message: Message) -> str:
        if message.kind == "reply":
            return safe_markdown.block(message.text, 2)
        if message.kind in _FOLDED_KINDS:
            is_prose = message.kind in ("thinking", "recap") or message.detail == "plan"
            if message.detail == "interrupt":
                return "*Interrupted.*"
            text = (
                safe_markdown.block(message.text, 2)
                if is_prose
                else safe_markdown.fenced(message.text)
            )
            return _folded(display.speaker(message, self._session.agent), text)
        heading = " · ".join(
            filter(
                None,
                [
                    display.speaker(message, self._session.agent),
                    display.local_time(message.timestamp, "%H:%M"),
                ],
            )
        )
        text = (
            safe_markdown.fenced(message.text)
            if message.kind == "command"
            else safe_markdown.quote(message.text)
        )
        return f"## {heading}\n\n{text}"

    def _call(self, call: ToolCall) -> str:
        parts = []
        if given := tool_input.for_display(call, self._session.agent):
            parts.append(safe_markdown.fenced(given.text, given.language))
        if call.output:
            parts.append(safe_markdown.fenced(call.output, "text"))
        if call.is_truncated:
            parts.append("*The output is cut at 1 MiB. The archive has all of it.*")
        lines = count(call.output.count("\n") + 1, "line") if call.output else "no output"
        outcome = "failed" if call.is_error else lines
        line = one_line(display.call_line(call, self._session.project_path), _CALL_LINE_CHARS)
        return _folded(f"{line} ({outcome})", "\n\n".join(parts))

    def _images(self, entry: Entry) -> Iterator[str]:
        for image in entry.images:
            if raster := self._reader.raster(self._session.id, image):
                self._assets[raster.name] = raster.data
                yield f"![Image](assets/{raster.name})"


def _folded(summary: str, content: str) -> str:
    summary = html.escape(" ".join(printable(summary).split()), quote=False)
    return f"<details>\n<summary>{summary}</summary>\n\n{content}\n\n</details>"
