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
