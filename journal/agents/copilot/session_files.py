"""Copilot's files. A session's transcript has its subagents' lines too, among its own."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from journal import decoding
from journal.agents.common import disk, file_patterns, jsonl, lenient_json
from journal.agents.common.fields import Object, text_at
from journal.agents.common.file_cache import cached_until_changed
from journal.agents.common.file_patterns import Found
from journal.agents.common.prefixed_agent import id_from_name
from journal.agents.copilot import AGENT, EVENTS_FILE, EXCERPT_SUFFIX
from journal.model.kinds import FileRole, TitleSource
from journal.model.sources import Snapshot, Unit, Unreadable
from journal.text import without_surrogates

_WORKSPACE_FILE = "workspace.yaml"
_SUBAGENT_SIGNS = (b'"agentId"', b'"parentToolCallId"', b'"subagent.')


def subagent_of(event: Object) -> str:
    """Return the id of the call that started the subagent whose event this is, or ""."""
    is_about_one = text_at(event, "type").startswith("subagent.")
    older_key = "toolCallId" if is_about_one else "parentToolCallId"
    return text_at(event, "agentId") or text_at(event, "data", older_key)


def transcript_units(found: Found) -> Iterator[Unit]:
    """The whole file is the main session's. It comes last, so an ingest that stops misses none."""
    path = Path(found.path)
    own_id = id_from_name(path.parent.name if path.name == EVENTS_FILE else path.stem)
    # A file that cannot be read is reported when it is archived.
    with suppress(OSError):
        for subagent in _excerpts(found.path):
            session = AGENT.session(f"{subagent}@{own_id}", parent=own_id)
            unit = AGENT.unit(found, session, f"{own_id}/{subagent}{EXCERPT_SUFFIX}")
            yield unit._replace(size=0, shares_path=True)
    name = f"{own_id}/{EVENTS_FILE}" if path.name == EVENTS_FILE else own_id + path.suffix
    yield AGENT.unit(found, AGENT.session(own_id), name)._replace(shares_path=True)


def workspace_units(transcript: Found) -> Iterator[Unit | Unreadable]:
    folder, name = os.path.split(transcript.path)
    own_id = id_from_name(os.path.basename(folder))
    for one in file_patterns.walk(folder, [_WORKSPACE_FILE], _WORKSPACE_FILE):
        if isinstance(one, Unreadable):
            yield one
        elif name == EVENTS_FILE:
            unit = AGENT.unit(one, AGENT.session(own_id), f"{own_id}/{_WORKSPACE_FILE}")
            yield unit._replace(role=FileRole.META)


@contextmanager
def excerpt(unit: Unit) -> Iterator[Snapshot]:
    with disk.snapshot_of_file(unit.path) as whole:
        subagent = unit.name.partition("/")[2].removesuffix(EXCERPT_SUFFIX)
        lines = _excerpts(unit.path).get(subagent, b"")
        yield Snapshot.of_bytes(lines, whole.modified_at, unit.signature)


def titles_in(workspace: bytes) -> dict[TitleSource, str]:
    import yaml

    try:
        # This loader makes nothing but strings, lists and objects.
        fields = yaml.load(decoding.decode(workspace), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return {}
    title = without_surrogates(text_at(fields, "name") or text_at(fields, "summary"))
    is_chosen = text_at(fields, "user_named") == "true"
    source = TitleSource.CUSTOM if is_chosen else TitleSource.AI
    return {source: title} if title not in ("", "null") else {}


@cached_until_changed
def _excerpts(path: str) -> dict[str, bytes]:
    lines = defaultdict(list)
    with disk.snapshot_of_file(path) as file:
        for line, _, _ in jsonl.split_lines(decoding.as_utf8(file.stream)):
            if line and any(sign in line for sign in _SUBAGENT_SIGNS):
                for start, end in jsonl.object_spans(line):
                    event = lenient_json.parse(line[start:end], dict) or {}
                    if "type" in event and "data" in event and (subagent := subagent_of(event)):
                        lines[id_from_name(subagent)].append(line[start:end] + b"\n")
    return {subagent: b"".join(own) for subagent, own in lines.items()}
