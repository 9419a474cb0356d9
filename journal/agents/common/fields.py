"""Taking values out of decoded JSON, where any field may be missing or of another type.

Each function follows its keys inwards, and gives an empty value where that leads to nothing.
"""

from collections.abc import Iterable, Mapping
from typing import Any

Object = Mapping[str, Any]

# Far above any real count or duration, and safe to sum in SQLite's integers.
MAX_COUNT = 2**40


def value_at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if type(value) is dict else None
    return value


def text_at(value: Any, *keys: str) -> str:
    # Calling `value_at` from here would make reading a tenth slower.
    for key in keys:
        value = value.get(key) if type(value) is dict else None
    return value if type(value) is str else ""


def first_text(value: Object, keys: Iterable[str]) -> str:
    for key in keys:
        if type(found := value.get(key)) is str and found:
            return found
    return ""


def count_at(value: Any, *keys: str) -> int:
    found = value_at(value, *keys)
    if type(found) is str and found.isdecimal() and len(found) < 14:
        found = int(found)
    return int(found) if type(found) in (int, float) and 0 <= found <= MAX_COUNT else 0


def counts_in(value: Object, keys: Iterable[str]) -> list[int]:
    found = map(value.get, keys)
    return [n if type(n) is int and 0 <= n <= MAX_COUNT else count_at(n) for n in found]


def object_at(value: Any, *keys: str) -> Object:
    found = value_at(value, *keys)
    return found if type(found) is dict else {}


def list_at(value: Any, *keys: str) -> list[Any]:
    found = value_at(value, *keys)
    return found if type(found) is list else []


def objects_at(value: Any, *keys: str) -> list[Object]:
    return [item for item in list_at(value, *keys) if type(item) is dict]


def content_at(value: Any, *keys: str) -> str:
    """Return content that is a string, or else the text of its parts, one to a line."""
    found = value_at(value, *keys)
    parts = found if type(found) is list else [found]
    texts = [part.get("text") if type(part) is dict else part for part in parts]
    return "\n".join([text for text in texts if text and type(text) is str])
