"""Keeping an MCP reply within its size, and saying where the next one starts."""

import json
from collections.abc import Sequence
from typing import Any

MAX_REPLY_CHARS = 20_000
MAX_ITEMS = 50
# This much of a reply is reserved for everything other than its list of items.
_RESERVED_CHARS = 2000
# A larger one would overflow SQLite's integers.
_MAX_OFFSET = 10**9

JsonObject = dict[str, Any]


def paginate(
    key: str, items: Sequence[object], offset: int, total: int, share: float = 1
) -> JsonObject:
    """Return the items that fit in a reply, with the offset of the next one if there are more."""
    shown = fit_in_reply(items, share)
    end = clamp_offset(offset) + len(shown)
    return {key: shown, "next_offset": end if shown and end < total else None}


def fit_in_reply(items: Sequence[object], share: float = 1) -> list[object]:
    """Return as many items as this share of a reply has room for, and always the first."""
    room = (MAX_REPLY_CHARS - _RESERVED_CHARS) * share
    for index, item in enumerate(items):
        room -= len(compact_json(item)) + 1
        if room < 0:
            return list(items[: max(index, 1)])
    return list(items)


def clamp_limit(limit: int) -> int:
    return min(max(limit, 1), MAX_ITEMS)


def clamp_offset(offset: int) -> int:
    return min(max(offset, 0), _MAX_OFFSET)


def compact_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
