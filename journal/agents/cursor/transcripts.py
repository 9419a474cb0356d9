"""Cursor's files: whose each is, and which directory its folder stands for. No record says that."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from journal.agents.common import path_clues
from journal.agents.common.file_patterns import Found
from journal.agents.common.prefixed_agent import id_from_name
from journal.agents.cursor import AGENT, TRANSCRIPTS_FOLDER
from journal.model.sources import Unit
from journal.text import without_surrogates


def units(found: list[Found]) -> Iterator[Unit]:
    directory_of = cache(_directory_of)
    for one in found:
        path = Path(one.path)
        folder = next(above for above in path.parents if above.name == TRANSCRIPTS_FOLDER)
        name = without_surrogates(path.relative_to(folder).as_posix())
        parent = id_from_name(name.partition("/")[0]) if name.count("/") == 2 else ""
        session = AGENT.session(id_from_name(path.stem), parent)
        yield AGENT.unit(one, session, name, directory_of(folder.parent))


def _directory_of(project: Path) -> str:
    """Return the directory if a call names a path in it, and otherwise the folder's own name."""
    name = without_surrogates(project.name)
    transcripts = AGENT.transcripts_in(project)
    found = path_clues.find_directory(transcripts, lambda one: AGENT.launch_dirs.matches(one, name))
    return found or name
