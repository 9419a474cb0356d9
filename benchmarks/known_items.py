"""The queries of `make bench-search`, each with the sessions that it should find.

These are worked out from the raw files and from labels, never from a journal.
"""

import csv
import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

MIN_SESSION_BYTES = 100_000
MIN_SUBJECT_WORDS = 5
LITERALS = 200
_TITLE_TYPES = ("ai-title", "custom-title", "summary")
_LITERAL_SHAPES = (
    r"\b[a-z]+(?:[A-Z][a-z0-9]+){2,}\b|\b[A-Za-z][a-z0-9]+(?:_[a-z0-9]+){2,}\b",
    r"(?<![\w./-])[\w.-]+(?:/[\w.-]+){1,4}\.[a-z]{1,4}\b",
    r"(?<![\w./-])[\w-]+\.[a-z]{1,4}:[0-9]{1,4}\b",
)


class KnownItem(NamedTuple):
    query: str
    session_ids: tuple[str, ...]  # any of these is right. Each may be just the start of an id.


def _records(path: Path) -> Iterator[tuple[bytes, dict[str, Any]]]:
    for line in path.read_bytes().split(b"\n"):
        try:
            record = json.loads(line)
        except ValueError:
            record = {}
        yield line, record if isinstance(record, dict) else {}


def _main_transcripts(projects: Path) -> list[Path]:
    return sorted(path for path in projects.glob("*/*.jsonl") if not path.name.startswith("agent-"))


def take_titles(projects: Path) -> list[KnownItem]:
    """Remove every title and summary record, and return the titles that a model gave."""
    titles: dict[str, str] = {}
    summaries: dict[str, str] = {}
    uuids: dict[str, list[str]] = {}
    large = {
        path.stem for path in _main_transcripts(projects) if path.stat().st_size > MIN_SESSION_BYTES
    }
    for path in sorted(projects.rglob("*.jsonl")):
        records = list(_records(path))
        for _, record in records:
            if record.get("type") == "ai-title":
                titles[path.stem] = record["aiTitle"]
            elif record.get("type") == "summary":
                summaries[record["leafUuid"]] = record["summary"]
        uuids[path.stem] = [record["uuid"] for _, record in records if "uuid" in record]
        path.write_bytes(
            b"\n".join(line for line, r in records if r.get("type") not in _TITLE_TYPES)
        )
    for session, own in uuids.items():
        if about := [summaries[one] for one in own if one in summaries]:
            titles.setdefault(session, about[-1])
    return [KnownItem(titles[session], (session,)) for session in sorted(large & titles.keys())]


def _tool_output(record: dict[str, Any]) -> Iterator[str]:
    content = record.get("message", {}).get("content") if record.get("type") == "user" else None
    for block in content if isinstance(content, list) else ():
        if block.get("type") == "tool_result":
            inner = block.get("content") or ""
            parts = [inner] if isinstance(inner, str) else [part.get("text", "") for part in inner]
            yield from (re.sub(r"\x1b\[[0-9;]*m", "", part) for part in parts)


def draw_literals(projects: Path, seed: int) -> list[KnownItem]:
    """Draw strings of each shape in turn that only one session has, in its tool output."""
    found: list[dict[str, str]] = [{} for _ in _LITERAL_SHAPES]
    for path in _main_transcripts(projects):
        text = "\n".join(part for _, record in _records(path) for part in _tool_output(record))
        for shape, strings in zip(_LITERAL_SHAPES, found, strict=True):
            strings |= dict.fromkeys(re.findall(shape, text), path.stem)
    files: dict[str, bytes] = defaultdict(bytes)
    for path in sorted(path for path in projects.rglob("*") if path.is_file()):
        files[Path(path.relative_to(projects).parts[1]).stem] += path.read_bytes().lower()

    def unique(strings: dict[str, str]) -> Iterator[KnownItem]:
        for string in random.Random(seed).sample(sorted(strings), len(strings)):
            session, needle = strings[string], string.lower().encode()
            if not any(needle in data for other, data in files.items() if other != session):
                yield KnownItem(string, (session,))

    cases: list[KnownItem] = []
    pools = [unique(strings) for strings in found]
    while len(cases) < LITERALS and (drawn := [c for pool in pools if (c := next(pool, None))]):
        cases += drawn
    return cases[:LITERALS]


def _table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def read_descriptions(path: Path, projects: Path, style: str | None = None) -> list[KnownItem]:
    """Return the descriptions of those sessions that `projects` has."""
    ids = [transcript.stem for transcript in _main_transcripts(projects)]
    return [
        KnownItem(row["description"], (row["session"],))
        for row in _table(path)
        if row.get("style") == style and any(id_.startswith(row["session"]) for id_ in ids)
    ]


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def read_subjects(path: Path, projects: Path) -> list[KnownItem]:
    """Return the commits' subjects, but for short ones and those that their session spells out."""
    transcripts = {transcript.stem: transcript for transcript in _main_transcripts(projects)}
    texts: dict[str, str] = {}
    cases = []
    for row in _table(path):
        subject, ids = row["subject"], tuple(re.findall(r"[0-9a-f-]{36}", row["sessions"]))
        if len(subject.split()) < MIN_SUBJECT_WORDS or ids[0] not in transcripts:
            continue
        if ids[0] not in texts:
            messages = [record.get("message") for _, record in _records(transcripts[ids[0]])]
            texts[ids[0]] = "\n".join(_strings(messages))
        if subject not in texts[ids[0]]:
            cases.append(KnownItem(subject, ids))
    return cases
