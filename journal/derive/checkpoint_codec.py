"""The stored form of a checkpoint and of a session's facts.

Both are caches. Each ends with a checksum of its bytes and of its struct's field names, so one
that was written for other fields, or has been damaged, is a miss.
"""

from contextlib import suppress
from functools import cache
from typing import TypeVar, get_args
from zlib import crc32

import msgspec
from msgspec import Struct

_T = TypeVar("_T", bound=Struct)
_CHECKSUM_BYTES = 4


def encode(value: Struct) -> bytes:
    packed = msgspec.msgpack.encode(value)
    return packed + _checksum(packed, type(value))


def decode(stored: bytes | None, shape: type[_T]) -> _T | None:
    if not isinstance(stored, bytes):
        return None
    packed, checksum = stored[:-_CHECKSUM_BYTES], stored[-_CHECKSUM_BYTES:]
    return decode_unchecked(stored, shape) if checksum == _checksum(packed, shape) else None


def decode_unchecked(stored: bytes | None, shape: type[_T]) -> _T | None:
    """Decode whatever its checksum, for when nothing better can be had.

    A field that was added since has its default.
    """
    # Format 1 wrote no checksum.
    for packed in (stored[:-_CHECKSUM_BYTES], stored) if isinstance(stored, bytes) else ():
        with suppress(msgspec.DecodeError, ValueError):
            return msgspec.msgpack.decode(packed, type=shape)
    return None


def _checksum(packed: bytes, shape: type) -> bytes:
    return crc32(packed, _fields_checksum(shape)).to_bytes(_CHECKSUM_BYTES)


@cache
def _fields_checksum(shape: type) -> int:
    return crc32(" ".join(_field_names(shape)).encode())


def _field_names(annotation: object) -> list[str]:
    """List the fields of a struct, and of every struct inside it."""
    if isinstance(annotation, type) and issubclass(annotation, Struct):
        fields = msgspec.structs.fields(annotation)
        return [name for field in fields for name in (field.name, *_field_names(field.type))]
    return [name for inner in get_args(annotation) for name in _field_names(inner)]
