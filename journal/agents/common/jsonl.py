"""Cutting a stream of bytes into lines, and a line into the JSON objects that it holds."""

import codecs
import io
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

MAX_LINE_BYTES = 64 * 2**20
# Each failed attempt at salvage may read the whole line. This bounds their sum.
_SALVAGE_BUDGET = 2**28

TOO_LONG = "longer than 64 MiB"
TOO_DEEP = "nested too deep"
NOT_JSON = "not JSON"
NOT_AN_OBJECT = "not a JSON object"

_NEWLINE = ord("\n")
_PADDING = re.compile("[\\s\x00\x1a\ufeff]*")
_OBJECT_START = re.compile(r'\{\s*"')
_DECODER = json.JSONDecoder(strict=False)


def split_lines(chunks: Iterable[bytes]) -> Iterator[tuple[bytes | None, int, bool]]:
    """Each line with its newline, its size, and whether it has ended. None is a line too long."""
    held: list[bytes] = []
    held_size = 0
    for chunk in chunks:
        for piece in io.BytesIO(chunk):
            is_whole = piece[-1] == _NEWLINE
            if is_whole and not held_size:
                yield piece, len(piece), True
                continue
            held_size += len(piece)
            held.append(piece)
            if held_size - is_whole > MAX_LINE_BYTES:
                held.clear()
            if is_whole:
                line, size = b"".join(held) or None, held_size
                held, held_size = [], 0
                yield line, size, True
    if held:
        yield b"".join(held), held_size, False


def is_utf16(start: bytes) -> bool:
    """PowerShell writes UTF-16 when a transcript is copied through `>`."""
    return start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def from_utf16(chunks: Iterable[bytes]) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder("utf-16")(errors="replace")
    return (decoder.decode(chunk).encode() for chunk in chunks)


class Objects(NamedTuple):
    leading: list[dict[str, Any]]  # the whole objects that the line starts with
    leading_size: int  # the bytes that they take
    damage: str | None  # what is wrong with the rest
    rest: str


def leading_objects(data: bytes) -> Objects:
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
    return Objects(found, len(text[:end].encode(errors="surrogateescape")), damage, text[start:])


def salvage(rest: str) -> Iterator[dict[str, Any]]:
    """The whole objects that follow a torn one, as opposed to those nested inside it."""
    position, budget = 1, _SALVAGE_BUDGET
    while budget > 0 and (match := _OBJECT_START.search(rest, position)):
        try:
            value, position = _DECODER.raw_decode(rest, match.start())
        except (ValueError, RecursionError):
            position = match.start() + 1
            budget -= len(rest)
            continue
        after = _skip_padding(rest, position)
        if rest[after : after + 1] not in (",", "}", "]"):
            yield value


def spans(data: bytes) -> Iterator[tuple[int, int]]:
    """Where each whole object lies in a line, in bytes."""
    text, position, budget = data.decode("latin-1"), 0, _SALVAGE_BUDGET
    while budget > 0 and (match := _OBJECT_START.search(text, position)):
        try:
            _, position = _DECODER.raw_decode(text, match.start())
        except (ValueError, RecursionError):
            position = match.start() + 1
            budget -= len(text)
        else:
            yield match.start(), position


def _skip_padding(text: str, position: int) -> int:
    match = _PADDING.match(text, position)
    return match.end() if match else position
