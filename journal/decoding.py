"""Turning the bytes of a user's file into text.

A file is UTF-8 unless it starts with a byte order mark that says otherwise. PowerShell writes
UTF-16 whenever a file is copied through `>`.
"""

from collections.abc import Callable, Iterator

import webencodings

# Gives a file's bytes from an offset on, a piece at a time.
Stream = Callable[[int], Iterator[bytes]]


def decode(data: bytes, errors: str = "replace") -> str:
    text: str = webencodings.decode(data, "utf-8", errors)[0]
    return text


def is_utf8(start_of_file: bytes) -> bool:
    """If so, an offset in the file is the same offset in what `as_utf8` gives."""
    return webencodings.decode(start_of_file[:4], "utf-8")[1] is webencodings.UTF8


def as_utf8(stream: Stream, start_of_file: bytes, offset: int = 0) -> Iterator[bytes]:
    """Give a file as UTF-8, from an offset in that form. The readers parse these bytes directly."""
    if is_utf8(start_of_file):
        yield from stream(offset)
        return
    for text in webencodings.iter_decode(stream(0), "utf-8")[0]:
        piece = text.encode()
        yield piece[offset:]
        offset = max(offset - len(piece), 0)
