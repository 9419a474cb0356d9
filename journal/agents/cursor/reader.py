"""Reading a Cursor transcript. Its records have no ids, and at most its prompts have times."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from typing import Any

from journal.agents.common.fields import Object, content_at, objects_at, text_at
from journal.agents.common.line_reader import Items
from journal.agents.common.object_reader import ObjectReader, notice, said
from journal.model.events import Event, Record
from journal.model.kinds import Detail, Gap, MessageKind

_QUERY = re.compile(r"<user_query>(.*)</user_query>", re.DOTALL)
_TIME = re.compile(r"<timestamp>(.*?)</timestamp>")
_TIME_IN_WORDS = re.compile(
    r"([A-Z][a-z]{2})\w* (\d+), (\d{4}),? (\d+):(\d\d)\s*([AP]M)? \(UTC(?:([+-])(\d+):?(\d\d)?)?\)"
)
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()
# Cursor writes this where the model's thinking was.
_REDACTED = re.compile(r"(?m)^\[REDACTED\]$|\s*\[REDACTED\]\Z")
# The oldest transcripts are plain text, with a line like this above each message.
_SPEAKER = re.compile(r"(?m)^(user|assistant):\r?\n")


class TranscriptReader(ObjectReader):
    # With no ids or times, nothing tells a copy from the same words said again.
    has_forks = False
    document_start = re.compile(_SPEAKER.pattern.encode())

    def is_record(self, value: dict[str, Any]) -> bool:
        return "role" in value and "message" in value

    def gaps(self) -> list[Gap]:
        return [Gap.TOKENS, Gap.RESULTS, Gap.TIMES]

    def read_document(self, data: bytes) -> Items:
        """Nothing marks where its last message ends, so it is never final."""
        _, *pieces = _SPEAKER.split(data.decode(errors="replace"))
        messages = zip(pieces[::2], pieces[1::2], strict=True)
        lines = ({"role": role, "message": {"content": body}} for role, body in messages)
        return [item for line in lines for item in self.parse_object(line)]

    def records_in(self, value: Object) -> Iterator[Record | None]:
        role, text = text_at(value, "role"), content_at(value, "message", "content")
        if role == "user" and (written := _TIME.search(text)):
            self.state["time"] = _parse_time(written[1])
        self.set_time(self.state.get("time"))
        parts = objects_at(value, "message", "content")
        # A record is known by all that led up to it.
        identity = self.identity(self.state.get("last"), role, text.strip(), parts)
        if role == "user":
            yield self.record(role, identity, *self._from_user(text))
        elif role == "assistant":
            calls = (
                self.call(
                    f"{identity}-call-{index}", text_at(it, "name"), it.get("input"), identity
                )
                for index, it in enumerate(parts)
                if it.get("type") == "tool_use"
            )
            if reply := said(MessageKind.REPLY, _REDACTED.sub("", text)):
                reply.draft_of = self.state.get("last")
            yield self.record(role, identity, reply, *calls)
        elif value.get("type") == "turn_ended":
            yield self.record("turn_ended", identity, _how_it_ended(value))
            return
        else:
            yield self.unknown(role or text_at(value, "type") or "untyped")
            return
        self.state["last"] = identity

    def _from_user(self, text: str) -> tuple[Event | None, ...]:
        text = _TIME.sub("", text).strip()
        if query := _QUERY.search(text):
            around = text[: query.start()] + text[query.end() :]
            return notice(Detail.CONTEXT, around), said(MessageKind.PROMPT, query[1])
        is_injected = text.startswith("<") and text.endswith(">")
        return (notice(Detail.CONTEXT, text) if is_injected else said(MessageKind.PROMPT, text),)


def _how_it_ended(turn: Object) -> Event | None:
    status = text_at(turn, "status")
    detail = {"aborted": Detail.INTERRUPT, "error": Detail.API_ERROR}.get(status)
    return notice(detail, text_at(turn, "error") or status.capitalize()) if detail else None


def _parse_time(written: str) -> str:
    """Turn `Tuesday, Apr 14, 2026, 3:05 PM (UTC+2)` into ISO 8601. Leave other text as it is."""
    if match := _TIME_IN_WORDS.search(written):
        month, day, year, hour, minute, half, sign, hours, minutes = match.groups("")
        with suppress(ValueError, OverflowError):
            offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
            return datetime(
                int(year),
                _MONTHS.index(month) + 1,
                int(day),
                int(hour) % 12 + 12 * (half == "PM") if half else int(hour),
                int(minute),
                tzinfo=timezone(-offset if sign == "-" else offset),
            ).isoformat()
    return written
