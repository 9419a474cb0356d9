"""The small files that go with a session: its plans, its tasks and its subagents' details.

They are optional and undocumented. Every ingest lists them, so their parser is imported lazily.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from journal.agents.capabilities import KnownSessions, SubagentInfo, TaskItem
from journal.agents.claude_code import layout
from journal.agents.common import disk
from journal.model.kinds import FileRole
from journal.model.sources import Source, Unit
from journal.text import without_surrogates


def discover(source: Source, known: KnownSessions) -> Iterator[Unit]:
    """Match names against the folders' listings, so that a record cannot point anywhere else."""
    plans_folder, tasks_folder = source.attachment_folders
    plans = {
        without_surrogates(entry.name.removesuffix(".md")): entry.path
        for entry in _files(plans_folder, ".md")
    }
    if plans:
        for slug, session_id in known.for_plan_slugs(plans):
            name = f"{layout.PLANS_FOLDER}/{slug}.md"
            yield from _unit(plans[slug], session_id, FileRole.PLAN, name)

    folders = [entry for entry in _listing(tasks_folder) if entry.is_dir(follow_symlinks=False)]
    session_ids = known.ids() if folders else set()
    for folder in folders:
        if folder.name in session_ids:
            for entry in _files(folder.path, ".json"):
                name = without_surrogates(f"{layout.TASKS_FOLDER}/{folder.name}/{entry.name}")
                yield from _unit(entry.path, folder.name, FileRole.TASK, name)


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
    except OSError:
        return []


def _files(folder: str | Path, suffix: str) -> list[os.DirEntry[str]]:
    entries = _listing(folder)
    return [e for e in entries if e.name.endswith(suffix) and e.is_file(follow_symlinks=False)]
