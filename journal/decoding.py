"""Turning the bytes of a user's file into text.

A file is UTF-8 unless it starts with a byte order mark that says otherwise. PowerShell writes
UTF-16 whenever a file is copied through `>`.
"""

from collections.abc import Callable, Iterator
from itertools import chain

import webencodings

# Gives a file's bytes from an offset on, a piece at a time.
Stream = Callable[[int], Iterator[bytes]]


def decode(data: bytes, errors: str = "replace") -> str:
    text: str = webencodings.decode(data, "utf-8", errors)[0]
    return text


def is_utf8(start_of_file: bytes) -> bool:
    """If so, an offset in the file is the same offset in what `as_utf8` gives."""
    return webencodings.decode(start_of_file[:4], "utf-8")[1] is webencodings.UTF8


def as_utf8(stream: Stream, offset: int = 0) -> Iterator[bytes]:
    """Give a file as UTF-8, from an offset in that form. The readers parse these bytes directly."""
    rest = stream(0)
    first = next(rest, b"")
    if is_utf8(first):
        yield from stream(offset) if offset else chain([first], rest)
        return
    for text in webencodings.iter_decode(chain([first], rest), "utf-8")[0]:
        piece = text.encode()
        yield piece[offset:]
        offset = max(offset - len(piece), 0)
