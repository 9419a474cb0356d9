"""Reading JSON lines as plain objects, and making records of what they say."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from itertools import chain
from typing import Any

import msgspec

from journal.agents.common import lenient_json, times, tool_calls
from journal.agents.common.fields import Object
from journal.agents.common.line_reader import Items, LineReader
from journal.agents.common.prefixed_agent import PrefixedAgent
from journal.model.events import Bookmark, Event, ImageData, Record, Text, ToolUse, Usage
from journal.model.kinds import Detail, Gap, MessageKind, Role
from journal.text import clean

_UNKNOWN_MODEL = "unknown"
INDENTED_JSON = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{[ \t]*\r?\n")
# Some providers number their calls from 0 in every reply. A longer id is a random one.
_UNIQUE_ID_LENGTH = 20

_ROLES = {
    MessageKind.REPLY: Role.ASSISTANT,
    MessageKind.THINKING: Role.ASSISTANT,
    MessageKind.NOTICE: Role.SYSTEM,
    MessageKind.RECAP: Role.SYSTEM,
}

_decode = msgspec.json.Decoder(dict[str, Any]).decode
_encode = msgspec.json.Encoder().encode


class ObjectReader(LineReader):
    """Its `state` is the bookmark's. A subclass sets `cwd`, `branch` and `session_id` there."""

    has_forks = True
    # How a file starts that is not JSON lines, where the agent has written such files.
    document_start: re.Pattern[bytes] | None = None

    def __init__(self, agent: PrefixedAgent, bookmark: Bookmark) -> None:
        super().__init__(bookmark)
        self.agent = agent
        self.state = bookmark.state
        self.timestamp: str | None = None
        self.epoch_ms = 0

    @abstractmethod
    def records_in(self, value: Object) -> Iterable[Record | None]:
        """Give what an object says. None stands for nothing."""

    def read_document(self, data: bytes) -> Items:
        """Read a whole file that has the `document_start`, and move the bookmark if it is final."""
        raise NotImplementedError

    def read(self, pieces: Iterable[bytes]) -> Iterator[Items]:
        rest = iter(pieces)
        first = next(rest)
        if self.bookmark.offset or not (self.document_start and self.document_start.match(first)):
            return super().read(chain([first], rest))
        # Until the bookmark moves, it is read from its start each time.
        self.state = {"is_document": True}
        return iter([self.read_document(b"".join([first, *rest]))])

    def parse_quickly(self, line: bytes) -> Items | None:
        try:
            return list(filter(None, self.records_in(_decode(line))))
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return None

    def parse_object(self, value: dict[str, Any]) -> Items:
        return list(filter(None, self.records_in(lenient_json.without_lone_surrogates(value))))

    def set_time(self, written: object) -> None:
        """Date the records that are made from now on."""
        self.timestamp, self.epoch_ms = times.parse_time(written)

    def identity(self, *parts: object) -> str:
        return blake2b(_encode((self.agent.name, parts)), digest_size=8).hexdigest()

    def record(self, type_: str, identity: str | None, *events: Event | None) -> Record | None:
        """Make a record, unless there is no event."""
        present = [event for event in events if event is not None]
        if not present:
            return None
        state, block = self.state, 0
        for event in present:
            if type(event) is Text:
                event.block, block = block, block + 1
                if event.kind is MessageKind.PROMPT:
                    state["prompts"] = self.prompts + 1
                elif event.role is Role.ASSISTANT:
                    state["has_replied"] = True
            elif type(event) is ToolUse:
                state["has_replied"] = True
            elif type(event) is Usage:
                state["has_usage"] = True
                event.message_id = event.message_id or identity or ""
        return Record(
            type_,
            present,
            identity=identity,
            uuid=identity,
            timestamp=self.timestamp,
            epoch_ms=self.epoch_ms,
            cwd=state.get("cwd") or None,
            branch=state.get("branch") or None,
            session_id=state.get("session_id"),
            is_forked=self.is_copy(),
            is_never_copied=not self.has_forks,
            unrecorded=" ".join(self.gaps()) or None,
        )

    def unknown(self, type_: str) -> Record:
        return Record(f"{self.agent.name}:{type_}", [], is_known=False)

    @property
    def prompts(self) -> int:
        """How many the file has had so far, less those that a subclass has taken back."""
        so_far: int = self.state.get("prompts", 0)
        return so_far

    def is_copy(self) -> bool:
        """A fork's copies are older than the fork, whose time a subclass sets as `started_ms`."""
        return bool(self.epoch_ms < self.state.get("started_ms", 0))

    def gaps(self) -> list[Gap]:
        lacks_usage = self.state.get("has_replied") and not self.state.get("has_usage")
        return [Gap.TOKENS] if lacks_usage else []

    def call(self, call_id: str, name: str, given: Any, identity: str) -> ToolUse:
        """`identity` is that of the call's record. It tells apart calls that have one id."""
        if len(call_id) < _UNIQUE_ID_LENGTH:
            short_ids = self.state.setdefault("short_call_ids", {})
            first, _ = short_ids.get(call_id, (identity, ""))
            unique = call_id if call_id and first == identity else f"{call_id}-{identity}"
            short_ids[call_id], call_id = [first, unique], unique
        return tool_calls.tool_use(call_id, clean(name) or "unknown", given, self.agent.describe)

    def latest_call(self, call_id: str) -> str:
        """Return the id that `call` gave to the last call with this one."""
        given = self.state.get("short_call_ids", {}).get(call_id)
        return str(given[1]) if given else call_id


def usage(
    model: str, fresh: int, output: int, cache_read: int, cache_write: int = 0
) -> Usage | None:
    """A request that failed, or a provider that counts nothing, leaves only zeros."""
    if not (fresh > 0 or output or cache_read or cache_write):
        return None
    return Usage(
        "", model or _UNKNOWN_MODEL, None, max(fresh, 0), output, cache_read, cache_write, 0
    )


def said(kind: MessageKind, text: str, detail: Detail | None = None) -> Text | None:
    """Return a message, unless it is blank."""
    text = text.strip()
    return Text(kind, _ROLES.get(kind, Role.USER), text, detail) if text else None


def prompt_with(text: str, images: list[ImageData]) -> Text | None:
    """Return a prompt, unless it has neither words nor images."""
    if prompt := said(MessageKind.PROMPT, text or ("[image]" if images else "")):
        prompt.images = images
    return prompt


def notice(detail: Detail, text: str) -> Text | None:
    return said(MessageKind.NOTICE, text, detail)


def recap(text: str) -> Text | None:
    return said(MessageKind.RECAP, text, Detail.COMPACTION)


def shell_escape(command: str, output: str) -> tuple[Text | None, Text | None]:
    """Return the messages for a command that the person ran with `!`."""
    return said(MessageKind.COMMAND, f"!{command.strip()}"), said(
        MessageKind.COMMAND_OUTPUT, output
    )
