"""Decoding the images that transcripts hold."""

import base64

from journal.model.events import ImageData
from journal.text import clean


def from_base64(encoded: str, media_type: str) -> list[ImageData]:
    """Return the image, or nothing if it is empty or damaged."""
    try:
        data = base64.b64decode(encoded)
    except ValueError:
        return []
    return [ImageData(clean(media_type), data)] if data else []


def from_url(url: str) -> list[ImageData]:
    """Return the image in a `data:` address. Any other address gives nothing."""
    start, _, encoded = url.partition(";base64,")
    is_image = start.startswith("data:image/")
    return from_base64(encoded, start.removeprefix("data:")) if is_image else []
