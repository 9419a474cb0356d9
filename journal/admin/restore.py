"""Writing a session's files back from the archive."""

import os
import sqlite3
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from journal.agents.claude_code import layout
from journal.config import claude_folder
from journal.errors import RUN_REPAIR, DamageError, JournalError
from journal.query.sessions import Session
from journal.store import archive
from journal.store.archive import Generation

_RESTORED_ROLES = ("transcript", "meta", "side")


class Restored(NamedTuple):
    path: str
    # written; present: there already; differs: another file is there, and is left; lost: no bytes
    status: str
    other_generations: int
    loss: str | None = None  # what the archive no longer has of it


def restore(db: sqlite3.Connection, session: Session, to: Path | None = None) -> list[Restored]:
    """The transcript comes first. Of a file with several generations, the longest is written."""
    if session.kind == "history":
        raise JournalError(
            f"Only the prompts of {session.id} are known, so there is no transcript to restore."
        )
    folder = to or claude_folder() / layout.PROJECTS_FOLDER
    if folder.name == layout.PROJECTS_FOLDER:
        folder = folder / (
            session.launch_dir
            if layout.looks_encoded(session.launch_dir)
            else layout.encode(session.project_path)
        )
    held = archive.of_family(db, session.id) or archive.of_session(db, session.id)
    generations: dict[str, list[Generation]] = defaultdict(list)
    for file in sorted(
        held, key=lambda file: (file.name.count("/"), file.session_id != session.id)
    ):
        if file.role in _RESTORED_ROLES:
            generations[file.name].append(file)
    targets = {name: _inside(folder, name) for name in generations}
    restored = []
    for name, files in generations.items():
        longest, fault = _longest_sound(db, files)
        longer = (file.loss() for file in files if (file.whole_size or 0) > longest.size)
        loss = fault or next(longer, None)
        try:
            is_lost = loss and not (longest.size or os.path.lexists(targets[name]))
            status = "lost" if is_lost else _write(db, longest, targets[name])
        except OSError as error:
            raise JournalError(f"Cannot write {targets[name]}: {error.strerror}.") from error
        others = sum(file != longest and bool(file.size) for file in files)
        restored.append(Restored(str(targets[name]), status, others, loss))
    return restored


def _longest_sound(
    db: sqlite3.Connection, files: list[Generation]
) -> tuple[Generation, str | None]:
    """Also returns what is wrong with a longer one, if it had to pass over any."""
    by_size = sorted(files, key=lambda file: (file.size, file.modified_at, file.id), reverse=True)
    faults: list[str] = []
    for file in by_size:
        if not (fault := archive.fault_in(db, file)):
            return file, f"{faults[0]} {RUN_REPAIR}" if file.size < by_size[0].size else None
        faults.append(fault)
    raise DamageError(f"{faults[0]} {RUN_REPAIR}")


def _inside(folder: Path, name: str) -> Path:
    """A name may come from a merged journal, and a folder on the way may be a link."""
    target = folder / name
    is_plain = "\0" not in name and ".." not in target.parts[len(folder.parts) :]
    if not (is_plain and target.parent.resolve().is_relative_to(folder.resolve())):
        raise JournalError(f"{name!r} would be written outside {folder}, so nothing was restored.")
    return target


def _write(db: sqlite3.Connection, file: Generation, target: Path) -> str:
    if os.path.lexists(target):
        return "present" if _starts_with(db, target, file) else "differs"
    for folder in reversed([target.parent, *target.parent.parents]):
        if not folder.exists():
            folder.mkdir(mode=0o700, exist_ok=True)
    handle, draft = tempfile.mkstemp(dir=target.parent, prefix=".restoring-")
    try:
        with open(handle, "wb") as out:
            out.writelines(archive.stream(db, file))
        try:
            # Unlike a rename, a link fails where something has taken the name meanwhile.
            os.link(draft, target)
        except FileExistsError:
            return "differs"
        except OSError:
            os.close(os.open(target, os.O_CREAT | os.O_EXCL, 0o600))
            os.replace(draft, target)
    finally:
        Path(draft).unlink(missing_ok=True)
    return "written"


def _starts_with(db: sqlite3.Connection, target: Path, file: Generation) -> bool:
    if not target.is_file():
        return False
    with target.open("rb") as there:
        return all(there.read(len(chunk)) == chunk for chunk in archive.stream(db, file))
