"""`history.jsonl`, which holds every prompt that was typed, in all projects."""

import re
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from journal.agents.capabilities import HistoryLine, ReadPaste
from journal.agents.claude_code import layout, speaker
from journal.agents.claude_code.schema import HistoryEntry
from journal.agents.common import jsonl, lenient_json
from journal.agents.common.fields import text_at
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
    for data, record in _records_in_line(line, read_paste=lambda name: None):
        session = layout.session_ref(record.session_id or "")
        parts.append(HistoryLine(data, session, record, [record.cwd] if record.cwd else []))
        rest = rest.replace(data, b"", 1)
    if is_whole and rest.strip(_PADDING):
        parts.append(_unknown_line(rest.rstrip(b"\r\n")))
    return parts


def records(data: bytes, read_paste: ReadPaste) -> list[Record]:
    lines = data.split(b"\n")
    return [record for line in lines for _, record in _records_in_line(line, read_paste)]


def _records_in_line(line: bytes, read_paste: ReadPaste) -> Iterator[tuple[bytes, Record]]:
    """Yield each whole record with its own bytes. Two sessions can write into one line."""
    for start, end in jsonl.object_spans(line):
        if record := _record(line[start:end], read_paste):
            yield line[start:end], record


def _record(data: bytes, read_paste: ReadPaste) -> Record | None:
    entry = lenient_json.parse(data, HistoryEntry)
    if entry is None:
        return None
    text = entry.prompt if entry.display is None else entry.display
    timestamp, epoch_ms = parse_time(entry.timestamp)
    if text is None or timestamp is None:
        return None
    pastes = {n: one for n, one in (entry.pasted_contents or {}).items() if isinstance(one, dict)}
    cached = {
        number: clean(f"{layout.PASTES_FOLDER}/{digest}.txt")
        for number, paste in pastes.items()
        if (digest := text_at(paste, "contentHash"))
    }
    texts: dict[str, str | None] = {
        number: text_at(paste, "content")
        for number, paste in pastes.items()
        if paste.get("type") != "image"
    }
    texts |= {number: texts.get(number) or read_paste(name) for number, name in cached.items()}
    whole = clean(_with_pastes(text, texts))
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
        pastes=tuple(cached.values()),
    )


def _with_pastes(text: str, pastes: dict[str, str | None]) -> str:
    """Put each paste in the place of its mark, or else at the end."""
    marked = _PASTE_MARK.findall(text)
    whole = _PASTE_MARK.sub(lambda mark: pastes.get(mark[1]) or mark[0], text)
    return "\n".join([whole, *(paste for n, paste in pastes.items() if paste and n not in marked)])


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
