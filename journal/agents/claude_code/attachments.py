"""The small files that go with a session: its plans, tasks and pastes, and its subagents' details.

They are optional and undocumented. Every ingest lists them, so their parser is imported lazily.
"""

import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from journal import files
from journal.agents.capabilities import KnownSessions, SubagentInfo, TaskItem
from journal.agents.claude_code import layout, settings
from journal.agents.common import disk
from journal.model.kinds import FileRole, LabelKind
from journal.model.sources import Source, Unit
from journal.text import without_surrogates

# A subagent's plan is `<slug>-agent-<id>.md`.
_SUBAGENT_PLAN_MARK = f"-{layout.SUBAGENT_PREFIX}"
# A task list is named by a session's id, by this and the start of that id, or by a team.
_SHORT_LIST_PREFIX, _SHORT_ID_LENGTH = "session-", 8
# The config folders of Cowork's tasks, from one of those or from a folder above it.
_COWORK_TASKS = (
    layout.DEFAULT_CONFIG_FOLDER,
    *(
        f"{'*/' * depth}{layout.COWORK_TASK_PREFIX}*/{layout.DEFAULT_CONFIG_FOLDER}"
        for depth in range(4)
    ),
)


def discover(source: Source, known: KnownSessions) -> Iterator[Unit]:
    """Match names against the folders' listings, so that a record cannot point anywhere else."""
    if source.config_folder:
        yield from _in_config_folder(source.config_folder, known)
        yield from _plans(_moved_plan_folders(source, known), known)
    else:
        for folder in (one for pattern in _COWORK_TASKS for one in source.path.glob(pattern)):
            yield from _in_config_folder(folder, known)


def _in_config_folder(folder: Path, known: KnownSessions) -> Iterator[Unit]:
    yield from _plans([folder / layout.PLANS_FOLDER], known)
    yield from _tasks(folder / layout.TASKS_FOLDER, known)
    pastes = {
        without_surrogates(f"{layout.PASTES_FOLDER}/{entry.name}"): entry.path
        for entry in _files(folder / layout.PASTES_FOLDER, ".txt")
    }
    for name, session_id in known.with_labels(LabelKind.PASTE, pastes) if pastes else ():
        yield from _unit(pastes[name], session_id, FileRole.PASTE, name)


def _moved_plan_folders(source: Source, known: KnownSessions) -> list[str]:
    """The user's settings or a project's may name another folder, from the project's root."""
    assert source.config_folder
    everywhere = settings.plans_directory(source.config_folder / layout.SETTINGS_FILE)
    folders = set()
    for root in map(files.as_on_disk, known.directories_with_plans(source.family_id)):
        own = (Path(root, layout.DEFAULT_CONFIG_FOLDER, name) for name in layout.PROJECT_SETTINGS)
        for chosen in filter(None, [everywhere, *map(settings.plans_directory, own)]):
            folders.add(files.as_on_disk(str(files.absolute(chosen, Path(root)))))
    return sorted(folders)


def _plans(folders: Iterable[str | Path], known: KnownSessions) -> Iterator[Unit]:
    by_slug = defaultdict(list)
    for entry in (entry for folder in folders for entry in _files(folder, ".md")):
        stem = without_surrogates(entry.name.removesuffix(".md"))
        for slug in {stem, stem.rpartition(_SUBAGENT_PLAN_MARK)[0] or stem}:
            by_slug[slug].append(entry)
    for slug, session_id in known.with_labels(LabelKind.PLAN, by_slug) if by_slug else ():
        for entry in by_slug[slug]:
            name = without_surrogates(f"{layout.PLANS_FOLDER}/{entry.name}")
            yield from _unit(entry.path, session_id, FileRole.PLAN, name)


def _tasks(tasks_folder: Path, known: KnownSessions) -> Iterator[Unit]:
    lists = {
        without_surrogates(entry.name): entry.path
        for entry in _listing(tasks_folder)
        if entry.is_dir(follow_symlinks=False)
    }
    for list_name, session_id, written_by in _owners(set(lists), known) if lists else ():
        for entry in _files(lists[list_name], ".json"):
            name = without_surrogates(f"{layout.TASKS_FOLDER}/{list_name}/{entry.name}")
            yield from _unit(entry.path, session_id, FileRole.TASK, name, written_by)


def _owners(list_names: set[str], known: KnownSessions) -> Iterator[tuple[str, str, float]]:
    """Yield a list, a session, and the latest time at which that can have written to it."""
    session_ids = known.ids()
    yield from ((name, name, math.inf) for name in sorted(list_names & session_ids))
    short = {name for name in list_names if name.startswith(_SHORT_LIST_PREFIX)}
    for session_id in sorted(session_ids) if short else ():
        if (name := f"{_SHORT_LIST_PREFIX}{session_id[:_SHORT_ID_LENGTH]}") in short:
            yield name, session_id, math.inf
    others = {_plain(name): name for name in list_names - session_ids - short}
    for member in known.team_members() if others else ():
        if own := others.get(_plain(member.team)):
            yield own, member.session_id, member.written_by


def _plain(team: str) -> str:
    """A list's folder may have the team's name with hyphens for other marks, and in lower case."""
    return re.sub(r"[^a-z0-9]", "-", team.lower()) if team.isascii() else team


def read_task(data: bytes) -> TaskItem | None:
    from journal.agents.claude_code.schema import RawTask
    from journal.agents.common import lenient_json

    task = lenient_json.parse(data, RawTask)
    if task is None:
        return None
    status = None if task.status in ("completed", "pending") else task.status
    return TaskItem(task.subject, task.description, task.status == "completed", status)


def read_subagent_info(data: bytes) -> SubagentInfo | None:
    from journal.agents.claude_code.schema import SubagentMeta
    from journal.agents.common import lenient_json

    meta = lenient_json.parse(data, SubagentMeta)
    return SubagentInfo(meta.agent_type, meta.description, meta.tool_use_id) if meta else None


def _unit(
    path: str, session_id: str, role: FileRole, name: str, written_by: float = math.inf
) -> Iterator[Unit]:
    """Yield the file's unit, unless it was written later, or has gone since it was listed."""
    with suppress(OSError):
        status = os.stat(path)
        if status.st_mtime <= written_by:
            session = layout.session_ref(session_id)
            yield Unit(path, session, role, name, disk.signature(status), status.st_size)


def _listing(folder: str | Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except (OSError, ValueError):
        return []


def _files(folder: str | Path, suffix: str) -> list[os.DirEntry[str]]:
    entries = _listing(folder)
    return [e for e in entries if e.name.endswith(suffix) and e.is_file(follow_symlinks=False)]
