"""Exporting a session as a Markdown note."""

import html
from collections.abc import Iterator

from journal.agents import registry
from journal.export import recognition
from journal.export.document import ASSETS_FOLDER, Export, ExportOptions
from journal.formatting import call_drawing, display, outline_text, safe_markdown
from journal.formatting.call_drawing import Form, Part
from journal.model import gaps
from journal.model.calls import CallKind
from journal.model.kinds import Detail, MessageKind, Role, SessionKind
from journal.query import outline
from journal.query.entries import Entry, Message, ToolCall
from journal.query.outline import Outline
from journal.query.session_view import SessionLoader, SessionView
from journal.query.sessions import Session
from journal.text import count, one_line

# These are shown collapsed, and do not end the agent's section.
_COLLAPSED_KINDS = (
    MessageKind.THINKING,
    MessageKind.RECAP,
    MessageKind.NOTICE,
    MessageKind.COMMAND_OUTPUT,
)
_PROSE_KINDS = (MessageKind.THINKING, MessageKind.RECAP)
_CALL_LINE_CHARS, _PATH_CHARS = 120, 90


def export(loader: SessionLoader, session: Session, options: ExportOptions) -> Export:
    assets: dict[str, bytes] = {}
    main, *subagents = loader.with_subagents(session, options.include_subagents)
    blocks = [
        *_header(main, outline.of(loader.db, session)),
        *_ConversationWriter(loader, main, assets).blocks(),
    ]
    for view in subagents:
        blocks.append(f"# Subagent: {safe_markdown.inline(view.details.session.title)}")
        blocks += _ConversationWriter(loader, view, assets).blocks()
    note = recognition.with_checksum(_front_matter(main), "\n\n".join(blocks) + "\n")
    return Export(note, {f"{ASSETS_FOLDER}/{name}": data for name, data in assets.items()})


def _front_matter(view: SessionView) -> str:
    details = view.details
    session, spend = details.session, details.spend
    fields = {
        "generator": "journal",
        "id": session.id,
        "title": session.title,
        "subtitle": session.subtitle,
        "project": session.project,
        "project_path": session.project_path,
        "agent": session.agent if session.is_agent_shown else None,
        "kind": session.kind,
        "branch": session.git_branch,
        "started_at": session.started_at,
        "ended_at": session.ended_at,
        "active_minutes": round(session.active_ms / 60_000),
        "prompts": session.user_messages,
        "models": details.models,
        "cost_usd": None
        if spend.unpriced_models or gaps.lacks("cost_usd", spend.unrecorded)
        else round(spend.cost_usd, 2),
        "pull_requests": [pull_request.url for pull_request in details.pull_requests],
        "team": session.team,
        "starred": session.is_starred,
        "tags": session.tags,
    }
    lines = [f"{key}: {safe_markdown.yaml_value(value)}" for key, value in fields.items() if value]
    lines.insert(3, f"date: {display.local_day(session.started_at)}")
    return "\n".join(lines)


def _header(view: SessionView, summary: Outline) -> Iterator[str]:
    details = view.details
    yield f"# {safe_markdown.inline(details.session.title)}"
    if subtitle := display.subtitle(details.session):
        yield safe_markdown.inline(subtitle)
    if blocks := list(outline_text.markdown(summary)):
        yield from ["## Outline", *blocks, "## Session"]
    yield "\n".join(
        f"- **{name}:** {safe_markdown.inline(value)}"
        for name, value in display.header_fields(details)
    )
    if details.session.kind == SessionKind.HISTORY:
        yield "*Prompts only: the transcript of this session was never seen.*"
    for note in details.session.notes:
        yield safe_markdown.quote(f"**Note:** {note}")
    for document in details.documents:
        yield _collapsed(document.kind.capitalize(), safe_markdown.block(document.text, 2))


class _ConversationWriter:
    """Writes one session's entries as Markdown, and adds their images to `assets`."""

    def __init__(self, loader: SessionLoader, view: SessionView, assets: dict[str, bytes]) -> None:
        self._loader = loader
        self._view = view
        self._session = view.details.session
        self._assets = assets

    def blocks(self) -> Iterator[str]:
        chapter, is_rewound, is_copy, is_in_agent_section = 1, False, False, False
        for entry in self._view.entries:
            if entry.is_copy != is_copy:
                yield f"*{display.COPY_STARTS}:*" if entry.is_copy else f"*{display.COPY_ENDS}.*"
            if entry.chapter != chapter:
                yield f"---\n\n# Chapter {entry.chapter}"
            if entry.is_rewound != is_rewound:
                yield "*Rewound from here:*" if entry.is_rewound else "*End of the rewound part.*"
            chapter, is_rewound, is_copy = entry.chapter, entry.is_rewound, entry.is_copy
            if isinstance(entry, ToolCall) or entry.role == Role.ASSISTANT:
                if not is_in_agent_section:
                    yield f"## {registry.get(self._session.agent).speaker}"
                is_in_agent_section = True
            elif entry.kind not in _COLLAPSED_KINDS:
                is_in_agent_section = False
            yield self._call(entry) if isinstance(entry, ToolCall) else self._message(entry)
            if isinstance(entry, Message) and entry.is_truncated:
                yield f"*{display.MESSAGE_IS_CUT}*"
            yield from self._images(entry)
            cost = self._view.costs.get(entry.position)
            if cost and (line := display.turn_cost(cost)):
                yield f"*{line}*"

    def _message(self, message: Message) -> str:
        if message.kind == MessageKind.REPLY:
            return safe_markdown.block(message.text, 2)
        speaker = display.speaker(message, self._session.agent)
        if message.kind in _COLLAPSED_KINDS:
            if message.detail == Detail.INTERRUPT:
                return "*Interrupted.*"
            if message.kind in _PROSE_KINDS or message.detail == Detail.PLAN:
                return _collapsed(speaker, safe_markdown.block(message.text, 2))
            return _collapsed(speaker, safe_markdown.fenced(message.text))
        time = display.local_time(message.timestamp, "%H:%M")
        heading = f"## {speaker} · {time}" if time else f"## {speaker}"
        if message.kind == MessageKind.COMMAND:
            return f"{heading}\n\n{safe_markdown.fenced(message.text)}"
        return f"{heading}\n\n{safe_markdown.quote(message.text)}"

    def _call(self, call: ToolCall) -> str:
        drawing = call_drawing.draw(call, self._session, self._view.task_names)
        parts = list(map(_call_part, drawing.parts))
        # A command's other fields only describe it.
        if drawing.other_fields and drawing.kind != CallKind.COMMAND:
            parts.append(safe_markdown.fenced(drawing.other_fields, "text"))
        outcome = "" if drawing.has_routine_output else "no output"
        if call.output and not drawing.has_routine_output:
            parts.append(safe_markdown.fenced(call.output, "text"))
            outcome = count(call.output.count("\n") + 1, "line")
        if call.is_truncated:
            parts.append("*The output is cut at 1 MiB. The archive has all of it.*")
        subject = display.path_end(drawing.subject, _PATH_CHARS) if call.file else drawing.subject
        line = one_line(display.call_line(call, subject), _CALL_LINE_CHARS)
        outcome = drawing.status or outcome
        return _collapsed(f"{line} ({outcome})" if outcome else line, "\n\n".join(parts))

    def _images(self, entry: Entry) -> Iterator[str]:
        for image in entry.images:
            if safe := self._loader.safe_image(self._session.id, image):
                self._assets[safe.file_name] = safe.data
                yield f"![Image]({ASSETS_FOLDER}/{safe.file_name})"


def _call_part(part: Part) -> str:
    if part.form == Form.MARKDOWN:
        return safe_markdown.block(part.text, 2)
    if part.form == Form.QUESTION:
        return safe_markdown.quote(part.text)
    if part.form == Form.LIST:
        return "\n".join(f"- {safe_markdown.inline(line)}" for line in part.text.split("\n"))
    return safe_markdown.fenced(part.text, part.form)


def _collapsed(summary: str, content: str) -> str:
    summary = html.escape(safe_markdown.flat(summary), quote=False)
    return f"<details>\n<summary>{summary}</summary>\n\n{content}\n\n</details>"
