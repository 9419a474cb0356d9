"""Reading a Claude Code transcript, line by line."""

import json
from typing import Any

from journal.agents.claude_code import long_lines, schema
from journal.agents.claude_code.records import KNOWN_TYPES, to_record
from journal.agents.common import lenient_json
from journal.agents.common.line_reader import Items, LineReader
from journal.model.events import DamagedLine


class TranscriptReader(LineReader):
    def parse_quickly(self, line: bytes) -> Items | None:
        try:
            return [to_record(schema.decode_record(line), line)]
        except (ValueError, RecursionError):
            return None

    def parse_object(self, value: dict[str, Any]) -> Items:
        raw = lenient_json.conform(value, schema.RawRecord)
        if raw is None:
            return [DamagedLine(self.bookmark.line, "an object with no record type")]
        return [to_record(raw, json.dumps(value).encode())]

    def shorten(self, line: bytes) -> bytes:
        return long_lines.shorten(line) if len(line) > long_lines.KEPT_BYTES else line

    def is_record(self, value: dict[str, Any]) -> bool:
        """A torn record may end just after one of its own blocks, which has a `type` too."""
        kind = value.get("type")
        return isinstance(kind, str) and (kind in KNOWN_TYPES or "uuid" in value)
