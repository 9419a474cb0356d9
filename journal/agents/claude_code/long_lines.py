"""Shortening the long strings of a huge line before it is decoded.

One emoji makes Python use four bytes for each character of a string, and a line may be copied
several times on its way to a row. Only the start of a long text is stored anyway.
"""

import re
from collections import Counter

# An escape takes six bytes, so this gives more than the 1 MiB that is stored.
KEPT_BYTES = 7 * 2**20
# Strings under one key share that allowance, but each keeps this much.
_ALWAYS_KEPT_BYTES = 64 * 1024
# An image is stored whole, and is ASCII.
_WHOLE_KEYS = (b'"data"',)

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"', re.DOTALL)
_WHOLE_ESCAPES = re.compile(rb'"(?:[^"\\]++|\\u.{4}|\\[^u])*+', re.DOTALL)
_KEY_END = re.compile(rb"\s*:")


def shorten(line: bytes) -> bytes:
    """Cut its long strings, unless it has a tool's input, which is stored whole."""
    pieces, done, key, used = [], 0, b"", Counter[bytes]()
    for match in _STRING.finditer(line):
        start, end = match.span()
        if end - start <= _ALWAYS_KEPT_BYTES:
            if _KEY_END.match(line, end):
                key = match[0]
            elif key == b'"type"' and match[0].endswith(b'tool_use"'):
                return line
            continue
        stop = start + max(KEPT_BYTES - used[key], _ALWAYS_KEPT_BYTES)
        used[key] += end - start
        if stop < end - 1 and key not in _WHOLE_KEYS:
            while line[stop] & 0xC0 == 0x80 and stop > start + 1:
                stop -= 1
            head = _WHOLE_ESCAPES.match(line, start, stop)
            pieces.append(line[done : head.end() if head else stop])
            done = end - 1
    return b"".join([*pieces, line[done:]]) if pieces else line
