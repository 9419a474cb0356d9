"""Finding the plans and task lists of known sessions, in Claude Code's config folder."""

import os
import sqlite3
from pathlib import Path

from journal.agents.claude_code import layout
from journal.agents.claude_code.layout import Placement
from journal.ingest.scan import Found, signature
from journal.store import derivations, observations
from journal.text import without_surrogates


def changed_files(db: sqlite3.Connection, machine_id: str, config_folder: Path) -> list[Found]:
    """Names are matched against the folders' listings, so a record cannot point anywhere else."""
    plans_folder, tasks_folder = (
        config_folder / layout.PLANS_FOLDER,
        config_folder / layout.TASKS_FOLDER,
    )
    wanted: list[tuple[os.DirEntry[str], Placement]] = []
    plans = {without_surrogates(entry.name[:-3]): entry for entry in _files(plans_folder, ".md")}
    for slug, session_id in derivations.labelled(db, "plan", plans) if plans else ():
        name = f"{layout.PLANS_FOLDER}/{slug}.md"
        wanted.append((plans[slug], Placement(session_id, "plan", name, "")))
    folders = [entry for entry in _listing(tasks_folder) if entry.is_dir(follow_symlinks=False)]
    known = derivations.session_ids(db) if folders else set()
    for folder in folders:
        for entry in _files(folder.path, ".json") if folder.name in known else ():
            name = without_surrogates(f"{layout.TASKS_FOLDER}/{folder.name}/{entry.name}")
            wanted.append((entry, Placement(folder.name, "task", name, "")))
    seen: set[tuple[str, ...]] = set()
    for place in (plans_folder, tasks_folder) if wanted else ():
        seen |= observations.sidecar_signatures(db, machine_id, without_surrogates(str(place)))
    changed = []
    for entry, placement in wanted:
        try:
            status = os.stat(entry.path)
        except OSError:
            continue
        if (without_surrogates(entry.path), placement.session_id, signature(status)) not in seen:
            changed.append(Found(entry.path, placement, status.st_size))
    return changed


def _listing(folder: str | Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []


def _files(folder: str | Path, suffix: str) -> list[os.DirEntry[str]]:
    entries = _listing(folder)
    return [e for e in entries if e.name.endswith(suffix) and e.is_file(follow_symlinks=False)]
