"""The small files that go with a session: its plans, tasks and pastes, and its subagents' details.

They are optional and undocumented. Every ingest lists them, so their parser is imported lazily.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from journal import files
from journal.agents.capabilities import KnownSessions, SubagentInfo, TaskItem
from journal.agents.claude_code import layout, settings, task_lists
from journal.agents.common import disk
from journal.model.kinds import FileRole, LabelKind
from journal.model.sources import Source, Unit
from journal.text import without_surrogates

# A subagent's plan is `<slug>-agent-<id>.md`.
_SUBAGENT_PLAN_MARK = f"-{layout.SUBAGENT_PREFIX}"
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
    owners = task_lists.Owners(lists, known)
    for list_name, folder in sorted(lists.items()):
        named = owners.of_list(list_name)
        for entry in _files(folder, ".json") if named or owners.is_team(list_name) else ():
            name = without_surrogates(f"{layout.TASKS_FOLDER}/{list_name}/{entry.name}")
            with suppress(OSError):
                for session_id in named or owners.of_team_task(list_name, entry.stat().st_mtime):
                    yield from _unit(entry.path, session_id, FileRole.TASK, name)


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


def _unit(path: str, session_id: str, role: FileRole, name: str) -> Iterator[Unit]:
    """Yield the file's unit, unless it has gone since it was listed."""
    with suppress(OSError):
        status = os.stat(path)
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
