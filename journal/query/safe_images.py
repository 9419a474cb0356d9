"""Loading the images that are safe to show: PNG, JPEG, GIF and WebP."""

import re
import sqlite3
from typing import NamedTuple

from journal.query import entries


class SafeImage(NamedTuple):
    file_name: str
    media_type: str
    data: bytes


class _ImageFormat(NamedTuple):
    signature: bytes  # a pattern for the start of the file
    media_type: str
    extension: str


# The format is told from the bytes, since the media type in a transcript is not trusted.
_FORMATS = (
    _ImageFormat(rb"\x89PNG\r\n\x1a\n", "image/png", "png"),
    _ImageFormat(rb"\xff\xd8\xff", "image/jpeg", "jpg"),
    _ImageFormat(rb"GIF8", "image/gif", "gif"),
    _ImageFormat(rb"(?s)RIFF.{4}WEBP", "image/webp", "webp"),
)


def load(db: sqlite3.Connection, session_id: str, sha256: str) -> SafeImage | None:
    """Return None if the image is missing or in another format. An SVG could hold a script."""
    data = entries.image_data(db, session_id, sha256) or b""
    for known in _FORMATS:
        if re.match(known.signature, data):
            return SafeImage(f"{sha256[:16]}.{known.extension}", known.media_type, data)
    return None
