"""The small files around a transcript: the prompt history, subagent metadata and task lists.

All are optional and undocumented, so each reader gives None for a shape it does not know.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from journal.agents.claude_code import layout, schema, speaker, tools
from journal.agents.claude_code.records import moment
from journal.agents.common import jsonl
from journal.model.events import Record, Text
from journal.model.keys import key_of
from journal.text import clean

_T = TypeVar("_T")
_PASTE_MARK = re.compile(r"\[Pasted text #([0-9]+)[^\]]{0,40}\]")
_QUOTED_PATH = rb':\s*("(?:/|[A-Za-z]:\\\\)[^"]{0,4096}")'
_PADDING = b" \t\r\n\0\x1a\xef\xbb\xbf"


class _HistoryLine(Struct, rename="camel"):
    display: str | None = None
    prompt: str | None = None
    pasted_contents: dict[str, Any] | None = None
    timestamp: str | float | None = None
    project: str | None = None
    project_path: str | None = None
    session_id: str | None = None


class UnknownLine(Struct):
    data: bytes
    session_id: str  # a made-up one, by its project, if it names none
    cwds: list[str]  # every whole path in it


class AgentMeta(Struct, rename="camel"):
    agent_type: str | None = None
    description: str | None = None
    tool_use_id: str | None = None


class Task(Struct):
    subject: str
    description: str = ""
    status: str = "pending"


def _parse(data: bytes, shape: type[_T]) -> _T | None:
    with suppress(ValueError, RecursionError):
        return msgspec.json.decode(data, type=shape)
    objects = jsonl.leading_objects(data).leading
    try:
        return schema.conform(objects[0], shape) if objects else None
    except RecursionError:
        return None


def agent_meta(data: bytes) -> AgentMeta | None:
    return _parse(data, AgentMeta)


def task(data: bytes) -> Task | None:
    return _parse(data, Task)


def task_list(tasks: Iterable[Task]) -> str:
    """The tasks as a Markdown checklist."""
    items = []
    for item in tasks:
        box = "x" if item.status == "completed" else " "
        state = "" if item.status in ("completed", "pending") else f" ({item.status})"
        detail = f": {item.description}" if item.description not in ("", item.subject) else ""
        items.append(f"- [{box}] {item.subject}{state}{detail}".replace("\n", "\n  "))
    return clean("\n".join(items))


def history_records(data: bytes) -> list[tuple[bytes, Record]]:
    """The whole records in lines of history.jsonl, each with its own bytes."""
    pieces = (line[start:end] for line in data.split(b"\n") for start, end in jsonl.spans(line))
    return [(piece, record) for piece in pieces if (record := _history_record(piece))]


def unknown_history(line: bytes, known: Iterable[bytes]) -> UnknownLine | None:
    """What a line of history.jsonl has besides its `known` records, and whose it seems to be."""
    for piece in known:
        line = line.replace(piece, b"", 1)
    if not line.strip(_PADDING):
        return None
    rest = line.rstrip(b"\r\n")
    named = re.search(rb'(?i)"session_?id"\s*:\s*"([\w.@-]{1,200})"', rest)
    quoted = (_parse_string(found) for found in re.findall(_QUOTED_PATH, rest))
    cwds = [clean(path) for path in quoted if path]
    unnamed = f"{layout.UNKNOWN_HISTORY_PREFIX}{key_of(cwds[0] if cwds else '') % 2**32:08x}"
    return UnknownLine(rest, named[1].decode() if named else unnamed, cwds)


def _parse_string(data: bytes) -> str | None:
    with suppress(ValueError):
        return msgspec.json.decode(data, type=str)
    return None


def _history_record(data: bytes) -> Record | None:
    """Its `session_id` is always set, to a made-up one if need be."""
    line = _parse(data, _HistoryLine)
    if line is None:
        return None
    text = line.prompt if line.display is None else line.display
    timestamp, epoch_ms = moment(line.timestamp)
    if text is None or timestamp is None:
        return None
    pastes = line.pasted_contents or {}

    def pasted(mark: re.Match[str]) -> str:
        paste = pastes.get(mark[1])
        return (tools.text(paste, "content") if isinstance(paste, dict) else "") or mark[0]

    typed = speaker.typed(Text("", "user", clean(_PASTE_MARK.sub(pasted, text))))
    cwd = clean(line.project or line.project_path or "")
    unnamed = f"{layout.UNNAMED_HISTORY_PREFIX}{timestamp[:10]}-{key_of(cwd) % 2**32:08x}"
    return Record(
        "history",
        [typed] if typed else [],
        identity=f"{key_of(f'{timestamp} {cwd} {text}') % 2**64:016x}",
        timestamp=timestamp,
        epoch_ms=epoch_ms,
        cwd=cwd or None,
        session_id=clean(line.session_id or "") or unnamed,
    )
