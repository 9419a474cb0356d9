"""A session as a Markdown note."""

import html
from collections.abc import Iterator

from journal import clock
from journal.query.entries import Entry, Message, ToolCall
from journal.query.sessions import Session
from journal.render import calls, markup, words
from journal.render.export import Export, checksummed
from journal.render.reading import Reader, Reading
from journal.text import count, one_line, printable

_FOLDED_KINDS = ("thinking", "recap", "notice", "command_output")
_CALL_LINE_CHARS = 120


def export(reader: Reader, session: Session, include_subagents: bool) -> Export:
    assets: dict[str, bytes] = {}
    main, *subagents = reader.with_subagents(session, include_subagents)
    blocks = [*_header(main), *_Body(reader, main, assets).blocks()]
    for reading in subagents:
        blocks.append(f"# Subagent: {markup.inline(reading.details.session.title)}")
        blocks += _Body(reader, reading, assets).blocks()
    note = checksummed(_front_matter(main), "\n\n".join(blocks) + "\n")
    return Export(note, {f"assets/{name}": data for name, data in assets.items()})


def _front_matter(reading: Reading) -> str:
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
    lines = [f"{key}: {markup.yaml_value(value)}" for key, value in fields.items() if value]
    lines.insert(3, f"date: {clock.local(session.started_at).date()}")
    return "\n".join(lines)


def _header(reading: Reading) -> Iterator[str]:
    details = reading.details
    yield f"# {markup.inline(details.session.title)}"
    yield "\n".join(f"- **{name}:** {markup.inline(value)}" for name, value in words.facts(details))
    if details.session.kind == "history":
        yield "*Prompts only: the transcript of this session was never seen.*"
    for note in details.session.notes:
        yield markup.quote(f"**Note:** {note}")
    for document in details.documents:
        yield _folded(document.kind.capitalize(), markup.block(document.text, 2))


class _Body:
    def __init__(self, reader: Reader, reading: Reading, assets: dict[str, bytes]) -> None:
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
                yield f"*{words.MESSAGE_IS_CUT}*"
            yield from self._images(entry)
            cost = self._reading.costs.get(entry.position)
            if cost and (line := words.turn_cost(cost)):
                yield f"*{line}*"

    def _message(self, message: Message) -> str:
        if message.kind == "reply":
            return markup.block(message.text, 2)
        if message.kind in _FOLDED_KINDS:
            is_prose = message.kind in ("thinking", "recap") or message.detail == "plan"
            if message.detail == "interrupt":
                return "*Interrupted.*"
            text = markup.block(message.text, 2) if is_prose else markup.fenced(message.text)
            return _folded(words.speaker(message), text)
        heading = " · ".join(
            filter(None, [words.speaker(message), words.when(message.timestamp, "%H:%M")])
        )
        text = (
            markup.fenced(message.text) if message.kind == "command" else markup.quote(message.text)
        )
        return f"## {heading}\n\n{text}"

    def _call(self, call: ToolCall) -> str:
        parts = []
        if given := calls.input_of(call):
            parts.append(markup.fenced(given.text, given.language))
        if call.output:
            parts.append(markup.fenced(call.output, "text"))
        if call.is_truncated:
            parts.append("*The output is cut at 1 MiB. The archive has all of it.*")
        lines = count(call.output.count("\n") + 1, "line") if call.output else "no output"
        outcome = "failed" if call.is_error else lines
        line = one_line(words.call_line(call, self._session.project_path), _CALL_LINE_CHARS)
        return _folded(f"{line} ({outcome})", "\n\n".join(parts))

    def _images(self, entry: Entry) -> Iterator[str]:
        for image in entry.images:
            if raster := self._reader.raster(self._session.id, image):
                self._assets[raster.name] = raster.data
                yield f"![Image](assets/{raster.name})"


def _folded(summary: str, content: str) -> str:
    summary = html.escape(" ".join(printable(summary).split()), quote=False)
    return f"<details>\n<summary>{summary}</summary>\n\n{content}\n\n</details>"
