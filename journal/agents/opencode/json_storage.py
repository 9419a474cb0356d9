"""Reading the store of versions before 1.2: a JSON file for each session, message and part."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from journal import decoding
from journal.agents.common import disk, file_patterns
from journal.agents.common.fields import text_at, value_at
from journal.agents.common.file_patterns import Found
from journal.agents.opencode.stored import Listed, Stored, decoded, part
from journal.model.sources import Unreadable


def sessions(storage: Path, taken: set[str]) -> Iterator[Listed | Unreadable]:
    """The files stay behind when OpenCode moves to a database, whose sessions are `taken`."""
    for one in file_patterns.walk(str(storage), ["session", "*", "ses_*.json"], "ses_*.json"):
        if isinstance(one, Unreadable):
            yield one
        elif (own_id := Path(one.path).stem) not in taken:
            # A message's file is written again after each of its parts.
            held = [one, *_files_in(storage / "message" / own_id)]
            yield Listed(
                one.path,
                own_id,
                text_at(decoded(_read(one.path)), "parentID"),
                state=repr([disk.signature(file.status) for file in held]),
                updated_ms=max(int(file.status.st_mtime * 1000) for file in held),
                size=sum(file.status.st_size for file in held),
            )


def load(path: str, session_id: str) -> Stored:
    storage = Path(path).parents[2]
    session = decoded(_read(path))
    header = {
        **{name: session.get(name) for name in ("directory", "title", "version")},
        "id": session_id,
        "time_created": value_at(session, "time", "created"),
    }
    messages = [
        {**decoded(_read(file.path)), "parts": _parts(storage / "part" / Path(file.path).stem)}
        for file in _files_in(storage / "message" / session_id)
    ]
    return Stored(header, messages)


def _files_in(folder: Path) -> list[Found]:
    listed = file_patterns.walk(str(folder), ["*_*.json"], "*_*.json")
    return [one for one in listed if isinstance(one, Found)]


def _parts(folder: Path) -> list[dict[str, Any]]:
    return [part(Path(file.path).stem, _read(file.path)) for file in _files_in(folder)]


def _read(path: str) -> bytes:
    with suppress(FileNotFoundError), disk.snapshot_of_file(path) as snapshot:
        return b"".join(decoding.as_utf8(snapshot.stream))
    return b""
