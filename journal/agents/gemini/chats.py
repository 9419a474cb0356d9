"""Gemini's files: whose each is, and which directory its folder stands for. No record says that."""

import glob
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from journal import decoding, paths
from journal.agents.common import disk, lenient_json, path_clues
from journal.agents.common.fields import object_at
from journal.agents.common.file_patterns import Found
from journal.agents.common.prefixed_agent import checked_id, id_from_name
from journal.agents.gemini import AGENT, CHATS_FOLDER, PROJECTS_FOLDER
from journal.model.kinds import SessionKind
from journal.model.sessions import SessionRef
from journal.model.sources import Snapshot, Unit
from journal.text import without_surrogates

_HEADER_BYTES = 4096
_SMALL_FILE_BYTES = 2**22
# Gemini renames a file that it cannot read, and starts it again.
_SET_ASIDE = r"\.unreadable-[0-9]+$"


def units(found: list[Found]) -> Iterator[Unit]:
    directory_of = cache(_directory_of)
    for one in found:
        path = Path(one.path)
        name = without_surrogates(re.sub(_SET_ASIDE, "", path.name))
        own_id, parent, chats = id_from_name(Path(name).stem), "", path.parent
        if chats.name != CHATS_FOLDER == chats.parent.name:
            name, parent = f"{id_from_name(chats.name)}/{name}", _main_session(chats)
            chats = chats.parent
        launch_dir = directory_of(chats.parent) if chats.name == CHATS_FOLDER else ""
        yield AGENT.unit(one, AGENT.session(own_id, parent), name, launch_dir)


def identify(unit: Unit, snapshot: Snapshot) -> SessionRef | None:
    """A file's name has only the start of its id. Either kind of file opens with all of it."""
    start = decoding.decode(snapshot.read(0, _HEADER_BYTES))
    named = re.search(r'"sessionId":\s*"([^"]+)"', start)
    if not (named and checked_id(named[1])):
        return None if len(start) < 64 and start[:1] in ("", "{") else unit.session
    session = unit.session._replace(id=AGENT.session_id(named[1]))
    if re.search(r'"kind":\s*"subagent"', start.partition('"messages"')[0]):
        session = session._replace(kind=SessionKind.SUBAGENT)
    return session if session.id != session.parent_id else AGENT.session(named[1])


def folder_for(home: Path, directory: str) -> Path:
    """Return where Gemini looks for a directory's sessions. It still knows the hashed name."""
    name = _registered(home).get(directory, "")
    return (
        home
        / PROJECTS_FOLDER
        / (checked_id(name) or AGENT.launch_dirs.encode(directory))
        / CHATS_FOLDER
    )


def _main_session(folder: Path) -> str:
    """A folder of subagents may be named after another subagent, whose file is in one like it."""
    line = [folder]
    while above := next(folder.parent.glob(f"*/{glob.escape(line[-1].name)}.jsonl"), None):
        if above.parent in line:
            break
        line.append(above.parent)
    return id_from_name(line[-1].name)


def _directory_of(project: Path) -> str:
    """Return the directory, or else the folder's own name, which keeps its sessions together."""
    if paths.is_absolute(root := _text_of(project / ".project_root").strip()):
        return root
    for directory, name in _registered(project.parent.parent).items():
        if project.name in (name, AGENT.launch_dirs.encode(directory)):
            return directory
    transcripts = AGENT.transcripts_in(project)
    found = path_clues.find_directory(
        transcripts, lambda one: AGENT.launch_dirs.encode(one) == project.name
    )
    return found or without_surrogates(project.name)


def _registered(home: Path) -> dict[str, str]:
    listed = object_at(lenient_json.object_in(_text_of(home / "projects.json")), "projects")
    return {directory: str(name) for directory, name in listed.items()}


def _text_of(path: Path) -> str:
    with suppress(OSError), disk.snapshot_of_file(str(path)) as snapshot:
        return decoding.decode(snapshot.read(0, _SMALL_FILE_BYTES))
    return ""
