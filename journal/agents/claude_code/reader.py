"""Reading a transcript as a stream, from wherever the last read stopped."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from journal.agents.claude_code import long_lines, schema
from journal.agents.claude_code.records import KNOWN_TYPES, interpret
from journal.agents.common import jsonl
from journal.model.events import DamagedLine, Record


class Bookmark(msgspec.Struct):
    offset: int = 0
    line: int = 1


def read(
    chunks: Iterable[bytes], bookmark: Bookmark | None = None
) -> Iterator[Record | DamagedLine]:
    """Every record and damaged line in `chunks`."""
    for items in read_lines(chunks, bookmark or Bookmark()):
        yield from items


def read_lines(chunks: Iterable[bytes], bookmark: Bookmark) -> Iterator[list[Record | DamagedLine]]:
    """What each line holds. `chunks` start at the bookmark, which moves past each line yielded.

    Of a last line without a newline, only the whole records that it starts with are taken. The rest
    may still be on its way, so it is neither read nor called damaged.
    """
    for data, size, is_whole in jsonl.split_lines(chunks):
        items: list[Record | DamagedLine]
        if data is None:
            items = [DamagedLine(bookmark.line, jsonl.TOO_LONG)]
        else:
            short = long_lines.shortened(data) if size > long_lines.KEPT_BYTES else data
            try:
                items = [interpret(schema.decode_record(short), short)]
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
    objects = jsonl.leading_objects(data)
    items = [_from_object(value, line) for value in objects.leading]
    if objects.damage and is_whole:
        items.append(DamagedLine(line, objects.damage))
        if objects.damage != jsonl.TOO_DEEP:
            salvaged = filter(_is_record, jsonl.salvage(objects.rest))
            items += [_from_object(value, line) for value in salvaged]
    return items, objects.leading_size


def _is_record(value: dict[str, Any]) -> bool:
    """A torn record may end just after one of its own blocks, which has a `type` too."""
    kind = value.get("type")
    return isinstance(kind, str) and (kind in KNOWN_TYPES or "uuid" in value)


def _from_object(value: dict[str, Any], line: int) -> Record | DamagedLine:
    try:
        record = schema.conform(value, schema.RawRecord)
        if record is None:
            return DamagedLine(line, "an object with no record type")
        return interpret(record, json.dumps(value).encode())
    except RecursionError:
        return DamagedLine(line, jsonl.TOO_DEEP)
