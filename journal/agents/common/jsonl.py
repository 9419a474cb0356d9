"""Cutting a stream of bytes into lines, and a line into the JSON objects that it holds."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

MAX_LINE_BYTES = 64 * 2**20
# Each failed attempt to find an object may read the whole line. This bounds their sum, in bytes.
_SEARCH_BUDGET = 2**28

# Why a line is damaged.
TOO_LONG = "longer than 64 MiB"
TOO_DEEP = "nested too deep"
NOT_JSON = "not JSON"
NOT_AN_OBJECT = "not a JSON object"

_NEWLINE = ord("\n")
_PADDING = re.compile("[\\s\x00\x1a\ufeff]*")
_OBJECT_START = re.compile(r'\{\s*"')
_DECODER = json.JSONDecoder(strict=False)


def split_lines(pieces: Iterable[bytes]) -> Iterator[tuple[bytes | None, int, bool]]:
    """Yield each line with its newline, its size, and whether it has ended.

    A line that is too long is given as None.
    """
    pending: list[bytes] = []
    pending_size = 0
    for piece in pieces:
        for part in io.BytesIO(piece):
            is_whole = part[-1] == _NEWLINE
            if is_whole and not pending_size:
                yield part, len(part), True
                continue
            pending_size += len(part)
            pending.append(part)
            if pending_size - is_whole > MAX_LINE_BYTES:
                pending.clear()
            if is_whole:
                line, size = b"".join(pending) or None, pending_size
                pending, pending_size = [], 0
                yield line, size, True
    if pending:
        yield b"".join(pending), pending_size, False


class LeadingObjects(NamedTuple):
    objects: list[dict[str, Any]]
    size: int  # the bytes that they take
    rest: str
    damage: str | None  # what is wrong with the rest


def leading_objects(data: bytes) -> LeadingObjects:
    """Decode the whole objects that a line starts with."""
    text = data.decode(errors="surrogateescape")
    found: list[dict[str, Any]] = []
    end, damage = 0, None
    while (start := _skip_padding(text, end)) < len(text):
        try:
            value, after = _DECODER.raw_decode(text, start)
        except RecursionError:
            damage = TOO_DEEP
        except ValueError:
            damage = NOT_JSON
        else:
            damage = None if isinstance(value, dict) else NOT_AN_OBJECT
        if damage:
            break
        found.append(value)
        end = after
    size = len(text[:end].encode(errors="surrogateescape"))
    return LeadingObjects(found, size, text[start:], damage)


def objects_after_torn_one(rest: str) -> Iterator[dict[str, Any]]:
    """Yield the whole objects that follow a torn one, but not those nested inside it."""
    for value, _, end in _find_objects(rest, start=1):
        after = _skip_padding(rest, end)
        if rest[after : after + 1] not in (",", "}", "]"):
            yield value


def objects_inside(torn: str) -> Iterator[dict[str, Any]]:
    """Yield the outermost whole objects inside a torn one."""
    return (value for value, _, _ in _find_objects(torn, start=1))


def object_spans(data: bytes) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each whole object in a line, in bytes."""
    # In Latin-1 each byte is one character.
    return ((start, end) for _, start, end in _find_objects(data.decode("latin-1")))


def _find_objects(text: str, start: int = 0) -> Iterator[tuple[dict[str, Any], int, int]]:
    budget = _SEARCH_BUDGET
    while budget > 0 and (match := _OBJECT_START.search(text, start)):
        try:
            value, start = _DECODER.raw_decode(text, match.start())
        except (ValueError, RecursionError):
            start = match.start() + 1
            budget -= len(text)
        else:
            yield value, match.start(), start


def _skip_padding(text: str, offset: int) -> int:
    match = _PADDING.match(text, offset)
    return match.end() if match else offset
