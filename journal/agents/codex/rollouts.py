"""Codex's transcripts, which it calls rollouts: their names, their bytes, and whose they are."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from journal.agents.codex import AGENT, ARCHIVE_FOLDER, SESSIONS_FOLDER
from journal.agents.common import disk, first_line
from journal.agents.common.fields import Object, count_at, object_at, text_at, value_at
from journal.agents.common.prefixed_agent import checked_id, id_from_name
from journal.model.kinds import SessionKind
from journal.model.sessions import SessionRef
from journal.model.sources import Snapshot

COMPRESSED = ".zst"
# After a rollback, a thread goes on in a file that has a second id after its own.
_NAME = re.compile(r"rollout-(\d{4})-(\d\d)-(\d\d)(?:T\d\d-\d\d-\d\d)?-([^_]+)")
_MAX_DEPTH = 20
_PACKED_PIECE_BYTES = 2**16


def thread_and_name(path: str) -> tuple[str, str]:
    """Return the id in a file's name, and where that file belongs below `sessions`."""
    name = os.path.basename(path).removesuffix(COMPRESSED)
    stem = name.removesuffix(".jsonl")
    if match := _NAME.match(stem):
        return id_from_name(match[4]), "/".join([*match.groups()[:3], name])
    return id_from_name(stem.removeprefix("rollout-")), name


@contextmanager
def opened(path: str) -> Iterator[Snapshot]:
    """The archive holds a compressed file unpacked, so that it is still the same file there."""
    with disk.snapshot_of_file(path) as packed:
        if not path.endswith(COMPRESSED):
            yield packed
            return
        import tempfile

        with tempfile.TemporaryFile() as file:
            file.writelines(_unpacked(packed))

            def read(start: int, size: int) -> bytes:
                file.seek(start)
                return file.read(size)

            yield Snapshot(file.tell(), packed.modified_at, packed.signature, read)


def _unpacked(packed: Snapshot) -> Iterator[bytes]:
    import zstandard

    frame = zstandard.ZstdDecompressor().decompressobj()
    for start in range(0, packed.size, _PACKED_PIECE_BYTES):
        piece = packed.read(start, _PACKED_PIECE_BYTES)
        while piece:
            frame = zstandard.ZstdDecompressor().decompressobj() if frame.eof else frame
            try:
                yield frame.decompress(piece)
            except zstandard.ZstdError as error:
                raise OSError(f"it cannot be unpacked ({error})") from error
            piece = frame.unused_data
    if not frame.eof:
        raise OSError("it cannot be unpacked, since it is cut short")


def header_in(line: Object) -> Object:
    """In the oldest format, the header has no wrapper."""
    if "type" in line:
        return object_at(line, "payload") if line["type"] == "session_meta" else {}
    return line if "id" in line else {}


def is_subagent(header: Object) -> bool:
    return any(value_at(header, "source", kind) is not None for kind in ("subagent", "internal"))


def identify(path: str, snapshot: Snapshot) -> SessionRef | None:
    if (line := first_line.object_of(snapshot)) is None:
        return None
    header = header_in(line)
    thread = checked_id(text_at(header, "id")) or thread_and_name(path)[0]
    if not is_subagent(header):
        return AGENT.session(thread)
    return AGENT.session(thread, _main_thread(header, path))._replace(kind=SessionKind.SUBAGENT)


def _main_thread(header: Object, path: str) -> str:
    """Newer headers name it. Older ones name only their parent, whose header is then read."""
    parent = ""
    for _ in range(_MAX_DEPTH):
        if (main := checked_id(text_at(header, "session_id"))) and main != header.get("id"):
            return main
        spawn = object_at(header, "source", "subagent", "thread_spawn")
        named = text_at(spawn, "parent_thread_id") or text_at(header, "parent_thread_id")
        if not (is_subagent(header) and checked_id(named)):
            break
        parent = named
        if count_at(spawn, "depth") == 1:
            break
        header = _header_of(parent, path)
    return parent


def _header_of(thread: str, other_file: str) -> Object:
    tops = (
        one for one in Path(other_file).parents if one.name in (SESSIONS_FOLDER, ARCHIVE_FOLDER)
    )
    top = next(tops, Path(other_file))
    for found in AGENT.transcripts_in(top.parent):
        if thread in os.path.basename(found.path):
            with suppress(OSError), opened(found.path) as snapshot:
                return header_in(first_line.object_of(snapshot) or {})
    return {}
