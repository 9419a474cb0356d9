"""Recognising a file that journal exported, and telling whether it has been edited since."""

import json
import re
from hashlib import sha256

# Each format starts by naming its session, in a way that no other program's files do.
_HEADERS = (
    r'---\r?\n(?:.*\n){0,40}?generator: "?journal"?\r?\nid: (?P<id>.+?)\r?\n',
    r'\{\n  "generator": "journal",\n  "id": (?P<id>".+"),\n',
    r'<!doctype html>\n<!-- journal session (?P<id>".+") -->\n',
)
_CHECKSUM = re.compile(r"^checksum: \"?([0-9a-f]{16})\"?\n", re.MULTILINE)


def session_id_in(start: str) -> str | None:
    """Return the session id at the start of an export, or None if journal did not write it."""
    for header in _HEADERS:
        if match := re.match(header, start):
            try:
                return str(json.loads(match["id"]))
            except ValueError:
                # A notes app may rewrite front matter without the quotes.
                return match["id"].strip("'")
    return None


def with_checksum(front_matter: str, body: str) -> str:
    """Return a Markdown note whose front matter ends with a checksum of the rest."""
    unsigned = f"---\n{front_matter}\n---\n\n{body}"
    return f'---\n{front_matter}\nchecksum: "{_checksum(unsigned)}"\n---\n\n{body}'


def checksum_in(note: str) -> str | None:
    match = _CHECKSUM.search(note) if note.startswith("---") else None
    return match[1] if match else None


def is_edited(text: str) -> bool:
    """Is this a Markdown note that no longer matches its checksum? Other formats have none."""
    if not text.startswith("---"):
        return False
    return checksum_in(text) != _checksum(_CHECKSUM.sub("", text, count=1))


def _checksum(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:16]
