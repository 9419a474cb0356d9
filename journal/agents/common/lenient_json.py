"""Decoding JSON into typed structs when some of its fields are not what was expected."""

import types
from contextlib import suppress
from functools import cache
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

import msgspec
from msgspec import Struct

from journal.agents.common import jsonl
from journal.agents.common.fields import MAX_COUNT
from journal.text import without_surrogates

Count = Annotated[int, msgspec.Meta(ge=0, le=MAX_COUNT)]

_T = TypeVar("_T")


def parse(data: bytes, shape: type[_T]) -> _T | None:
    """Decode the first JSON object in `data`. Return None if there is none that fits."""
    with suppress(ValueError, RecursionError):
        return msgspec.json.decode(data, type=shape)
    objects = jsonl.leading_objects(data).objects
    try:
        return conform(objects[0], shape) if objects else None
    except RecursionError:
        return None


def object_in(text: str) -> dict[str, Any]:
    """Decode the object that some text starts with. Return an empty one if there is none."""
    return parse(text.encode(errors="replace"), dict[str, Any]) or {}


def conform(value: dict[str, Any], shape: type[_T]) -> _T | None:
    """Fit a decoded object to `shape`, leaving out each field that is of the wrong type.

    Lone surrogates, which JSON allows and SQLite does not, are replaced.
    """
    fitted: _T | None = _fit(without_lone_surrogates(value), shape)
    return fitted


def without_lone_surrogates(value: Any) -> Any:
    if isinstance(value, str):
        return without_surrogates(value)
    if isinstance(value, list):
        return [without_lone_surrogates(item) for item in value]
    if isinstance(value, dict):
        return {
            without_lone_surrogates(key): without_lone_surrogates(item)
            for key, item in value.items()
        }
    return value


_fields = cache(msgspec.structs.fields)


def _fit(value: Any, shape: Any) -> Any:
    try:
        return msgspec.convert(value, shape, strict=False)
    except (msgspec.ValidationError, OverflowError):
        pass
    is_union = get_origin(shape) in (Union, types.UnionType)
    for option in get_args(shape) if is_union else (shape,):
        if get_origin(option) is list and isinstance(value, list | dict):
            items = value if isinstance(value, list) else [value]
            fitted = (_fit(item, get_args(option)[0]) for item in items)
            return [item for item in fitted if item is not None]
        if isinstance(value, dict) and isinstance(option, type) and issubclass(option, Struct):
            known = {
                field.name: item
                for field in _fields(option)
                if field.encode_name in value
                and (item := _fit(value[field.encode_name], field.type)) is not None
            }
            if all(field.name in known for field in _fields(option) if field.required):
                return option(**known)
    return None
