"""Writing a session's files back from the archive."""

import os
import sqlite3
from collections import defaultdict
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from journal import files
from journal.agents import registry
from journal.errors import RUN_REPAIR, DamageError, JournalError
from journal.model.kinds import FileRole, SessionKind
from journal.query.sessions import Session
from journal.store import archive
from journal.store.archive import Generation

_RESTORED_ROLES = (FileRole.TRANSCRIPT, FileRole.META, FileRole.SIDE)


class RestoreStatus(StrEnum):
    WRITTEN = "written"
    PRESENT = "present"  # it was there already
    DIFFERS = "differs"  # another file is there, and is left
    LOST = "lost"  # the archive has none of its bytes


class Restored(NamedTuple):
    path: str
    status: RestoreStatus
    other_generations: int
    loss: str | None = None  # what the archive no longer has of it


def restore(db: sqlite3.Connection, session: Session, to: Path | None = None) -> list[Restored]:
    """Write the longest generation of each file, the transcript first. Nothing is overwritten."""
    if session.kind == SessionKind.HISTORY:
        raise JournalError(
            f"Only the prompts of {session.id} are known, so there is no transcript to restore."
        )
    agent = registry.get(session.agent)
    folder = agent.restore_folder(session.launch, to)
    if folder is None:
        raise JournalError(
            f"journal cannot put a session back where {agent.title} keeps it. "
            "Name a folder with --to."
        )
    archived = archive.of_family(db, session.id) or archive.of_session(db, session.id)
    archived.sort(key=lambda file: (file.name.count("/"), file.session_id != session.id))
    by_name: dict[str, list[Generation]] = defaultdict(list)
    for file in archived:
        if file.role in _RESTORED_ROLES:
            by_name[file.name].append(file)
    targets = {name: _path_inside(folder, name) for name in by_name}
    return [_restore_file(db, by_name[name], target) for name, target in targets.items()]


def _restore_file(db: sqlite3.Connection, generations: list[Generation], target: Path) -> Restored:
    longest, fault = _longest_sound(db, generations)
    longer = (one.describe_loss() for one in generations if (one.whole_size or 0) > longest.size)
    loss = fault or next(longer, None)
    if os.path.lexists(target):
        is_same = _starts_with(db, target, longest)
        status = RestoreStatus.PRESENT if is_same else RestoreStatus.DIFFERS
    elif loss and not longest.size:
        status = RestoreStatus.LOST
    else:
        is_written = files.write(target, archive.stream(db, longest), overwrite=False)
        status = RestoreStatus.WRITTEN if is_written else RestoreStatus.DIFFERS
    others = sum(one != longest and bool(one.size) for one in generations)
    return Restored(str(target), status, others, loss)


def _longest_sound(
    db: sqlite3.Connection, generations: list[Generation]
) -> tuple[Generation, str | None]:
    """Return the longest undamaged one, and what is wrong with a longer one, if there is any."""
    by_size = sorted(
        generations, key=lambda file: (file.size, file.modified_at, file.id), reverse=True
    )
    faults: list[str] = []
    for file in by_size:
        if not (fault := archive.verify(db, file)):
            return file, f"{faults[0]} {RUN_REPAIR}" if file.size < by_size[0].size else None
        faults.append(fault)
    raise DamageError(f"{faults[0]} {RUN_REPAIR}")


def _path_inside(folder: Path, name: str) -> Path:
    """A name may come from a merged journal, and a folder on the way may be a link."""
    target = folder / name
    is_plain = "\0" not in name and ".." not in target.parts[len(folder.parts) :]
    if not (is_plain and target.parent.resolve().is_relative_to(folder.resolve())):
        raise JournalError(f"{name!r} would be written outside {folder}, so nothing was restored.")
    return target


def _starts_with(db: sqlite3.Connection, target: Path, file: Generation) -> bool:
    if not target.is_file():
        return False
    with target.open("rb") as there:
        return all(there.read(len(chunk)) == chunk for chunk in archive.stream(db, file))
