"""What an export is, and how one of ours is known again in a folder."""

import json
import re
from hashlib import sha256
from typing import NamedTuple

# The start of each format names the session, and no other program's file starts so.
_SIGNATURES = (
    r'---\r?\n(?:.*\n){0,40}?generator: "?journal"?\r?\nid: (?P<id>.+?)\r?\n',
    r'\{\n  "generator": "journal",\n  "id": (?P<id>".+"),\n',
    r'<!doctype html>\n<!-- journal session (?P<id>".+") -->\n',
)
_CHECKSUM = re.compile(r"^checksum: \"?([0-9a-f]{16})\"?\n", re.MULTILINE)


class Export(NamedTuple):
    text: str
    files: dict[str, bytes]  # what goes beside it, by relative path


def session_of(start: str) -> str | None:
    """The id in the start of a file that we wrote."""
    for signature in _SIGNATURES:
        if match := re.match(signature, start):
            try:
                return str(json.loads(match["id"]))
            except ValueError:
                # A notes app may rewrite front matter without the quotes.
                return match["id"].strip("'")
    return None


def checksummed(front_matter: str, body: str) -> str:
    """A note that can tell whether it has been edited since."""
    unsigned = f"---\n{front_matter}\n---\n\n{body}"
    return f'---\n{front_matter}\nchecksum: "{_digest(unsigned)}"\n---\n\n{body}'


def checksum_in(note: str) -> str | None:
    match = _CHECKSUM.search(note) if note.startswith("---") else None
    return match[1] if match else None


def is_edited(text: str) -> bool:
    return text.startswith("---") and checksum_in(text) != _digest(_CHECKSUM.sub("", text, count=1))


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:16]
