"""A session's signal without its bulk: raw material for writing about it."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from journal.export.document import Export
from journal.formatting import json_data
from journal.query import secret_findings, session_details
from journal.query.entries import Entry, Message, ToolCall
from journal.query.session_view import SessionLoader, SessionView
from journal.query.sessions import Session

EVENTS_FILE = "events.json"
BYTES_PER_TOKEN = 4
_SIGNAL_KINDS = ("prompt", "answer", "command", "task", "reply", "thinking", "recap")

Event = dict[str, Any]


def export(reader: SessionLoader, session: Session, include_subagents: bool) -> Export:
    """The main file is the manifest."""
    reading = reader.read(session)
    signal = _Signal(reader, include_subagents)
    events = list(signal.of(reading))
    text = (json_data.dumps(events) + "\n").encode()
    details = reading.details
    flagged = secret_findings.in_sessions(reader.db, signal.sessions)
    manifest = {
        "generator": "journal",
        "id": session.id,
        **json_data.session(details.session),
        "models": details.models,
        "totals": details.spend,
        "pull_requests": details.pull_requests,
        "counts": {
            "events": len(events),
            "chapters": max((entry.chapter for entry in reading.entries), default=1),
            "images": len(signal.assets),
            **Counter(event["type"] for event in events),
        },
        "source_bytes": session_details.source_bytes(reader.db, signal.sessions),
        "signal_bytes": len(text),
        "estimated_tokens": len(text) // BYTES_PER_TOKEN,
        "estimation_method": f"signal_bytes / {BYTES_PER_TOKEN}",
        "is_redacted": reader.redacts,
        "pii_warnings": [
            {**json_data.to_plain(one), "is_in_events": one.anchor in signal.anchors}
            for one in flagged
        ],
    }
    return Export(json_data.dumps(manifest) + "\n", {EVENTS_FILE: text, **signal.assets})


class _Signal:
    def __init__(self, reader: SessionLoader, include_subagents: bool) -> None:
        self._reader = reader
        self._include_subagents = include_subagents
        self.assets: dict[str, bytes] = {}
        self.sessions: list[str] = []
        self.anchors: set[str] = set()

    def of(self, reading: SessionView) -> Iterator[Event]:
        session = reading.details.session
        self.sessions.append(session.id)
        durations = session_details.turn_durations(self._reader.db, session.id)
        recaps = self._recaps(reading)
        chapter = 1
        for entry in reading.entries:
            if entry.chapter != chapter:
                chapter = entry.chapter
                recap = recaps.get(chapter)
                yield {
                    "type": "chapter_break",
                    "timestamp": entry.timestamp,
                    "chapter": chapter,
                    "recap": recap.text if recap else None,
                }
                self.anchors.add(recap.anchor if recap else "")
            is_inline_subagent = entry.is_sidechain and session.kind == "main"
            is_wanted = self._include_subagents or not is_inline_subagent
            if (
                is_wanted
                and entry is not recaps.get(chapter)
                and (event := self._event(reading, entry))
            ):
                yield event | {"is_rewound": True} if entry.is_rewound else event
            if entry.position in durations:
                yield {"type": "turn_duration", "duration_ms": durations[entry.position]}
        for subagent in reading.details.subagents if self._include_subagents else ():
            if subagent.kind == "subagent" and subagent.id not in self.sessions:
                yield {
                    "type": "subagent",
                    "timestamp": subagent.started_at,
                    "description": subagent.title,
                    "subagent_id": subagent.id,
                    "events": list(self.of(self._reader.read(subagent))),
                }

    def _recaps(self, reading: SessionView) -> dict[int, Message]:
        """What each chapter after the first was told of those before it."""
        recaps: dict[int, Message] = {}
        starts: dict[int, str] = {}
        for entry in reading.entries:
            starts.setdefault(entry.chapter, entry.timestamp or "")
            if isinstance(entry, Message) and entry.detail == "compaction" and entry.chapter > 1:
                recaps.setdefault(entry.chapter, entry)
        # Where the transcript lacks the recap, the compaction's own file has it.
        for bridge in reading.details.subagents:
            chapter = next((c for c, start in starts.items() if start >= bridge.started_at), 1)
            if bridge.kind == "recap" and chapter > 1 and chapter not in recaps:
                for entry in self._reader.read(bridge).entries:
                    if isinstance(entry, Message) and entry.kind == "reply":
                        recaps[chapter] = entry
        return recaps

    def _event(self, reading: SessionView, entry: Entry) -> Event | None:
        event: Event
        if isinstance(entry, ToolCall):
            event = self._call(reading, entry)
        elif entry.kind in _SIGNAL_KINDS or entry.detail == "plan":
            kind = "plan" if entry.detail == "plan" else entry.kind
            event = {"type": kind, "timestamp": entry.timestamp, "text": entry.text}
            if entry.is_truncated:
                event["is_truncated"] = True
            self.anchors.add(entry.anchor)
        elif entry.detail == "interrupt":
            event = {"type": "interrupt", "timestamp": entry.timestamp}
        else:
            return None
        for image in entry.images:
            if raster := self._reader.raster(reading.details.session.id, image):
                self.assets[f"assets/{raster.name}"] = raster.data
                event.setdefault("images", []).append(raster.name)
        return event

    def _call(self, reading: SessionView, call: ToolCall) -> Event:
        job = call.delegation
        if job is None:
            event: Event = {"type": "tool_call", "timestamp": call.timestamp, "name": call.name}
            return event | {"is_error": True} if call.is_error else event
        event = {"type": "subagent", "timestamp": call.timestamp, **json_data.to_plain(job)}
        subagent = next(
            (one for one in reading.details.subagents if one.id == job.subagent_id), None
        )
        if subagent and subagent.id not in self.sessions:
            own = self._reader.read(subagent)
            # A subagent that ran in the background reports neither to its parent.
            event["tokens"] = job.tokens or own.details.spend.tokens
            event["duration_ms"] = job.duration_ms or subagent.active_ms
            if self._include_subagents:
                event["events"] = list(self.of(own))
        return event
