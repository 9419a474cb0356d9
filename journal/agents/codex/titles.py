"""The names of threads, which Codex keeps in one index for all of them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from journal import decoding
from journal.agents.codex import (
    AGENT,
    ARCHIVE_FOLDER,
    INDEX,
    SESSIONS_FOLDER,
    TITLE_SUFFIX,
    rollouts,
)
from journal.agents.common import disk, file_patterns, lenient_json
from journal.agents.common.fields import text_at
from journal.agents.common.file_cache import cached_until_changed
from journal.agents.common.file_patterns import Found
from journal.model.kinds import FileRole, TitleSource
from journal.model.sessions import SessionRef
from journal.model.sources import Snapshot, Unit, Unreadable


class _Index(NamedTuple):
    lines: dict[str, bytes]  # the last for each thread
    modified_at: str


def units(found: list[Found], home: Path) -> Iterator[Unit | Unreadable]:
    """Only a thread with a transcript is listed, since only that can show it to be excluded."""
    for index in file_patterns.walk(str(home), [INDEX], INDEX):
        if isinstance(index, Unreadable):
            yield index
            continue
        try:
            lines = _load(index.path).lines
        except OSError as error:
            yield Unreadable(index.path, error.strerror or str(error))
            continue
        for transcript in found:
            thread, name = rollouts.thread_and_name(transcript.path)
            if line := lines.get(thread):
                key = AGENT.session(thread), FileRole.META, name + TITLE_SUFFIX
                yield Unit(index.path, *key, str(crc32(line)), shares_path=True)


@contextmanager
def snapshot(unit: Unit) -> Iterator[Snapshot]:
    index = _load(unit.path)
    line = index.lines.get(AGENT.own_id(unit.session.id))
    if line is None:
        raise FileNotFoundError(unit.path)
    yield Snapshot.of_bytes(line, index.modified_at, str(crc32(line)))


def identify(unit: Unit) -> SessionRef | None:
    """A title is named after its transcript, which says whose subagent the session may be."""
    home, name = Path(unit.path).parent, Path(unit.name.removesuffix(TITLE_SUFFIX))
    for plain in (home / SESSIONS_FOLDER / name, home / ARCHIVE_FOLDER / name.name):
        for path in (str(plain), f"{plain}{rollouts.COMPRESSED}"):
            with suppress(OSError), rollouts.opened(path) as transcript:
                return rollouts.identify(path, transcript)
    return unit.session


def read(data: bytes) -> dict[TitleSource, str]:
    name = text_at(lenient_json.object_in(decoding.decode(data)), "thread_name")
    return {TitleSource.CUSTOM: name} if name else {}


@cached_until_changed
def _load(path: str) -> _Index:
    with disk.snapshot_of_file(path) as index:
        lines = decoding.decode(b"".join(index.stream())).split("\n")
    by_thread = {text_at(lenient_json.object_in(one), "id"): f"{one}\n".encode() for one in lines}
    return _Index(by_thread, index.modified_at)
