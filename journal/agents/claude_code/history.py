"""`history.jsonl`, which holds every prompt that was typed, in all projects."""

import re
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from journal.agents.capabilities import HistoryLine
from journal.agents.claude_code import layout, speaker
from journal.agents.claude_code.schema import HistoryEntry
from journal.agents.claude_code.tools import text_at
from journal.agents.common import jsonl, lenient_json
from journal.agents.common.times import parse_time
from journal.model.events import Record, Text
from journal.model.keys import key_of
from journal.model.kinds import MessageKind, Role
from journal.model.sessions import UNKNOWN_HISTORY_PREFIX, UNNAMED_HISTORY_PREFIX
from journal.text import clean

FILE_NAME = layout.HISTORY_FILE

_PASTE_MARK = re.compile(r"\[Pasted text #([0-9]+)[^\]]{0,40}\]")
_QUOTED_PATH = rb':\s*("(?:/|[A-Za-z]:\\\\)[^"]{0,4096}")'
_SESSION_ID = rb'(?i)"session_?id"\s*:\s*"([\w.@-]{1,200})"'
_PADDING = b" \t\r\n\0\x1a\xef\xbb\xbf"


def split(line: bytes, is_whole: bool) -> list[HistoryLine]:
    parts, rest = [], line
    for data, record in _records_in_line(line):
        session = layout.session_ref(record.session_id or "")
        parts.append(HistoryLine(data, session, record, [record.cwd] if record.cwd else []))
        rest = rest.replace(data, b"", 1)
    if is_whole and rest.strip(_PADDING):
        parts.append(_unknown_line(rest.rstrip(b"\r\n")))
    return parts


def records(data: bytes) -> list[Record]:
    return [record for line in data.split(b"\n") for _, record in _records_in_line(line)]


def _records_in_line(line: bytes) -> Iterator[tuple[bytes, Record]]:
    """Yield each whole record with its own bytes. Two sessions can write into one line."""
    for start, end in jsonl.object_spans(line):
        if record := _record(line[start:end]):
            yield line[start:end], record


def _record(data: bytes) -> Record | None:
    entry = lenient_json.parse(data, HistoryEntry)
    if entry is None:
        return None
    text = entry.prompt if entry.display is None else entry.display
    timestamp, epoch_ms = parse_time(entry.timestamp)
    if text is None or timestamp is None:
        return None
    pastes = entry.pasted_contents or {}

    def pasted_text(mark: re.Match[str]) -> str:
        paste = pastes.get(mark[1])
        return (text_at(paste, "content") if isinstance(paste, dict) else "") or mark[0]

    whole = clean(_PASTE_MARK.sub(pasted_text, text))
    typed = speaker.from_history(Text(MessageKind.PROMPT, Role.USER, whole))
    cwd = clean(entry.project or entry.project_path or "")
    made_up_id = f"{UNNAMED_HISTORY_PREFIX}{timestamp[:10]}-{_short_hash(cwd)}"
    return Record(
        "history",
        [typed] if typed else [],
        identity=f"{key_of(f'{timestamp} {cwd} {text}') % 2**64:016x}",
        timestamp=timestamp,
        epoch_ms=epoch_ms,
        cwd=cwd or None,
        session_id=clean(entry.session_id or "") or made_up_id,
    )


def _unknown_line(data: bytes) -> HistoryLine:
    """Guess whose it is, from anything in it that looks like a session id or a whole path."""
    cwds = []
    for quoted in re.findall(_QUOTED_PATH, data):
        with suppress(ValueError):
            cwds.append(clean(msgspec.json.decode(quoted, type=str)))
    if named := re.search(_SESSION_ID, data):
        session_id = named[1].decode()
    else:
        session_id = f"{UNKNOWN_HISTORY_PREFIX}{_short_hash(cwds[0] if cwds else '')}"
    return HistoryLine(data, layout.session_ref(session_id), None, cwds)


def _short_hash(text: str) -> str:
    return f"{key_of(text) % 2**32:08x}"
