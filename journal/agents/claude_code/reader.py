"""Reading a transcript as a stream, from wherever the last read stopped."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from journal.agents.claude_code import long_lines, schema
from journal.agents.claude_code.records import KNOWN_TYPES, to_record
from journal.agents.common import jsonl, lenient_json
from journal.model.events import Bookmark, DamagedLine, Record


def read(pieces: Iterable[bytes], bookmark: Bookmark) -> Iterator[list[Record | DamagedLine]]:
    """Yield what each line holds, as `Agent.read` describes.

    Of a last line without a newline, only the whole records that it starts with are taken. The rest
    may still be on its way, so it is neither read nor called damaged.
    """
    for data, size, is_whole in jsonl.split_lines(pieces):
        items: list[Record | DamagedLine]
        if data is None:
            items = [DamagedLine(bookmark.line, jsonl.TOO_LONG)]
        else:
            short = long_lines.shorten(data) if size > long_lines.KEPT_BYTES else data
            try:
                items = [to_record(schema.decode_record(short), short)]
            except (ValueError, RecursionError):
                items, taken = _read_leniently(short, bookmark.line, is_whole)
                if not is_whole and short is data:
                    size = taken
                elif not is_whole and taken < len(short.rstrip()):
                    # Where its whole records end is not known, so they wait for the rest.
                    items, size = [], 0
        bookmark.offset += size
        bookmark.line += is_whole
        yield items


def _read_leniently(
    data: bytes, line: int, is_whole: bool
) -> tuple[list[Record | DamagedLine], int]:
    """Return what an imperfect line holds, and the size of the whole records at its start."""
    leading = jsonl.leading_objects(data)
    items = [_from_object(value, line) for value in leading.objects]
    if leading.damage and is_whole:
        items.append(DamagedLine(line, leading.damage))
        if leading.damage != jsonl.TOO_DEEP:
            salvaged = filter(_is_record, jsonl.objects_after_torn_one(leading.rest))
            items += [_from_object(value, line) for value in salvaged]
    return items, leading.size


def _is_record(value: dict[str, Any]) -> bool:
    """A torn record may end just after one of its own blocks, which has a `type` too."""
    kind = value.get("type")
    return isinstance(kind, str) and (kind in KNOWN_TYPES or "uuid" in value)


def _from_object(value: dict[str, Any], line: int) -> Record | DamagedLine:
    try:
        record = lenient_json.conform(value, schema.RawRecord)
        if record is None:
            return DamagedLine(line, "an object with no record type")
        return to_record(record, json.dumps(value).encode())
    except RecursionError:
        return DamagedLine(line, jsonl.TOO_DEEP)
