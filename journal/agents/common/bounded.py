"""Keeping a dictionary that is saved in a checkpoint from growing without end."""

from typing import TypeVar

_Value = TypeVar("_Value")


def put(entries: dict[str, _Value], key: str, value: _Value, limit: int) -> None:
    """Set an entry, and drop the oldest one if that makes more than `limit`."""
    entries[key] = value
    if len(entries) > limit:
        del entries[next(iter(entries))]
