"""Exporting a session as a list of events, without tool input or output.

The list is small enough to give to a model, as material for writing about the session.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from journal.export.document import ASSETS_FOLDER, Export, ExportOptions
from journal.formatting import display, json_data
from journal.model.kinds import Detail, MessageKind, SessionKind
from journal.query import redaction, secret_findings, session_details
from journal.query.entries import Entry, Message, ToolCall
from journal.query.session_view import SessionLoader, SessionView
from journal.query.sessions import Session

EVENTS_FILE = "events.json"
BYTES_PER_TOKEN = 4
_ERROR_LINES, _ERROR_LINE_CHARS = 5, 200
# Messages of these kinds become events that hold their text.
_TEXT_KINDS = (
    MessageKind.PROMPT,
    MessageKind.ANSWER,
    MessageKind.COMMAND,
    MessageKind.TASK,
    MessageKind.REPLY,
    MessageKind.THINKING,
    MessageKind.RECAP,
)

Event = dict[str, Any]


def export(loader: SessionLoader, session: Session, options: ExportOptions) -> Export:
    """Return the manifest as the main file, with the events and images beside it."""
    view = loader.read(session)
    collector = _EventCollector(loader, options)
    events = list(collector.events(view))
    text = (json_data.dumps(events) + "\n").encode()
    details = view.details
    findings = secret_findings.findings(
        secret_findings.in_sessions(loader.db, collector.session_ids)
    )
    manifest = {
        "generator": "journal",
        "id": session.id,
        **json_data.session(details.session),
        "models": details.models,
        "totals": details.spend,
        "pull_requests": details.pull_requests,
        "counts": {
            "events": len(events),
            "chapters": max((entry.chapter for entry in view.entries), default=1),
            "images": len(collector.assets),
            **Counter(event["type"] for event in events),
        },
        "source_bytes": session_details.source_bytes(loader.db, collector.session_ids),
        "signal_bytes": len(text),
        "estimated_tokens": len(text) // BYTES_PER_TOKEN,
        "estimation_method": f"signal_bytes / {BYTES_PER_TOKEN}",
        "is_redacted": loader.redacts,
        "pii_warnings": [
            {**json_data.to_plain(finding), "is_in_events": finding.anchor in collector.anchors}
            for finding in findings
        ],
    }
    return Export(json_data.dumps(manifest) + "\n", {EVENTS_FILE: text, **collector.assets})


class _EventCollector:
    """Turns sessions into events, and records what went into them for the manifest."""

    def __init__(self, loader: SessionLoader, options: ExportOptions) -> None:
        self._loader = loader
        self._include_subagents = options.include_subagents
        self._has_evidence = options.evidence
        self.assets: dict[str, bytes] = {}
        self.session_ids: list[str] = []
        self.anchors: set[str] = set()  # of the messages whose text is in an event

    def events(self, view: SessionView) -> Iterator[Event]:
        session = view.details.session
        self.session_ids.append(session.id)
        durations = session_details.turn_durations(self._loader.db, session.id)
        recaps = self._recaps(view)
        chapter = 1
        for entry in view.entries:
            if entry.chapter != chapter:
                chapter = entry.chapter
                yield self._chapter_break(entry, recaps.get(chapter))
            is_wanted = self._include_subagents or not display.is_inline_subagent(entry, session)
            is_in_chapter_break = entry is recaps.get(chapter)
            if is_wanted and not is_in_chapter_break and (event := self._entry(view, entry)):
                yield event
            if entry.position in durations:
                yield {"type": "turn_duration", "duration_ms": durations[entry.position]}
        if self._include_subagents:
            yield from self._unlinked_subagents(view)

    def _chapter_break(self, first: Entry, recap: Message | None) -> Event:
        self.anchors.add(recap.anchor if recap else "")
        return {
            "type": "chapter_break",
            "timestamp": first.timestamp,
            "chapter": first.chapter,
            "recap": recap.text if recap else None,
        }

    def _unlinked_subagents(self, view: SessionView) -> Iterator[Event]:
        """Yield an event for each subagent that no call has led to."""
        for subagent in view.details.subagents:
            if subagent.kind == SessionKind.SUBAGENT and subagent.id not in self.session_ids:
                yield {
                    "type": "subagent",
                    "timestamp": subagent.started_at,
                    "description": subagent.title,
                    "subagent_id": subagent.id,
                    "events": list(self.events(self._loader.read(subagent))),
                }

    def _recaps(self, view: SessionView) -> dict[int, Message]:
        """Return the summary of earlier work that each chapter after the first started from."""
        recaps: dict[int, Message] = {}
        starts: dict[int, str] = {}
        for entry in view.entries:
            starts.setdefault(entry.chapter, entry.timestamp or "")
            if (
                isinstance(entry, Message)
                and entry.detail == Detail.COMPACTION
                and entry.chapter > 1
            ):
                recaps.setdefault(entry.chapter, entry)
        # Where the transcript lacks a recap, the compaction's own session has it.
        for child in view.details.subagents:
            later = (chapter for chapter, start in starts.items() if start >= child.started_at)
            chapter = next(later, 1)
            if child.kind == SessionKind.RECAP and chapter > 1 and chapter not in recaps:
                for entry in self._loader.read(child).entries:
                    if isinstance(entry, Message) and entry.kind == MessageKind.REPLY:
                        recaps[chapter] = entry
        return recaps

    def _entry(self, view: SessionView, entry: Entry) -> Event | None:
        event = self._call(view, entry) if isinstance(entry, ToolCall) else self._message(entry)
        if event is None:
            return None
        for image in entry.images:
            if safe := self._loader.safe_image(view.details.session.id, image):
                self.assets[f"{ASSETS_FOLDER}/{safe.file_name}"] = safe.data
                event.setdefault("images", []).append(safe.file_name)
        if entry.is_rewound:
            event["is_rewound"] = True
        return event

    def _message(self, message: Message) -> Event | None:
        is_plan = message.detail == Detail.PLAN
        if is_plan or message.kind in _TEXT_KINDS:
            self.anchors.add(message.anchor)
            event: Event = {
                "type": "plan" if is_plan else message.kind,
                "timestamp": message.timestamp,
                "text": message.text,
            }
            if message.is_truncated:
                event["is_truncated"] = True
            return event
        if message.detail == Detail.INTERRUPT:
            return {"type": "interrupt", "timestamp": message.timestamp}
        return None

    def _call(self, view: SessionView, call: ToolCall) -> Event:
        delegation = call.delegation
        if delegation is None:
            event: Event = {"type": "tool_call", "timestamp": call.timestamp, "name": call.name}
            if call.is_error:
                event["is_error"] = True
            if call.is_declined:
                event["is_declined"] = True
            return event | self._evidence(view, call)
        event = {"type": "subagent", "timestamp": call.timestamp, **json_data.to_plain(delegation)}
        event |= self._evidence(view, call)
        subagent = next(
            (child for child in view.details.subagents if child.id == delegation.subagent_id), None
        )
        if subagent and subagent.id not in self.session_ids:
            subagent_view = self._loader.read(subagent)
            # A subagent that ran in the background reports neither figure to its parent.
            event["tokens"] = delegation.tokens or subagent_view.details.spend.tokens
            event["duration_ms"] = delegation.duration_ms or subagent.active_ms
            if self._include_subagents:
                event["events"] = list(self.events(subagent_view))
        return event

    def _evidence(self, view: SessionView, call: ToolCall) -> Event:
        """Say what a call did, and how it failed. Secrets are masked in these."""
        if not self._has_evidence:
            return {}
        session = view.details.session
        masked = redaction.redact_call(call, session.agent)
        subject = display.call_subject(masked, session.project_path)
        evidence = {"summary": f"{subject} {display.call_change(masked)}".strip()}
        if call.is_error and not call.is_declined:
            lines = filter(str.strip, (masked.output or "").split("\n"))
            first = [line[:_ERROR_LINE_CHARS] for line in islice(lines, _ERROR_LINES)]
            evidence["error"] = "\n".join(first)
        return evidence
