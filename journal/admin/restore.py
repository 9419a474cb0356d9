"""Writing a session's files back from the archive."""

import os
import sqlite3
from collections import defaultdict
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from journal import files
from journal.admin import transcript_versions
from journal.agents import registry
from journal.errors import RUN_REPAIR, DamageError, JournalError
from journal.model.kinds import FileRole, SessionKind
from journal.model.sessions import Launch
from journal.query import resume_command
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


def restore(db: sqlite3.Connection, session: Session, to: Path | None) -> list[Restored]:
    """Write the longest generation of each file, the transcript first. Nothing is overwritten."""
    if session.kind == SessionKind.HISTORY:
        raise JournalError(
            f"Only the prompts of {session.id} are known, so there is no transcript to restore."
        )
    agent, launch = registry.get(session.agent), resume_command.launch_of(db, session)
    # Where the transcript has moved to, a second copy would keep the agent from finding either.
    copies = () if to else agent.find_transcripts(launch)
    own = (copy.path for copy in copies if copy.is_in_account and copy.is_own)
    launch = launch._replace(transcript=next(own, None))
    targets = _targets(db, session, launch, to)
    # A copy that was set aside may well be longer than the transcript that went on.
    seen = (path.name for path in (*launch.seen_here, *map(Path, launch.seen_elsewhere)))
    has_set_aside = any(agent.original_name(name) != name for name in seen)
    latest = transcript_versions.latest_in_archive(db, agent, session.id) if has_set_aside else None
    return [_restore_file(db, files, target, latest) for target, files in targets.items()]


def with_transcript(
    db: sqlite3.Connection, session: Session, launch: Launch, transcript: Generation | None
) -> list[Restored]:
    """Restore a session to its agent, with this generation of the transcript if that is sound."""
    targets = _targets(db, session, launch, None)
    return [_restore_file(db, files, target, transcript) for target, files in targets.items()]


def side_files(db: sqlite3.Connection, session: Session, launch: Launch) -> list[Restored]:
    """Restore the files that are missing beside a transcript that the agent still has."""
    return [
        _restore_file(db, generations, target)
        for target, generations in _targets(db, session, launch, None).items()
        if not os.path.lexists(target) and archive.undamaged(generations)
    ]


def _targets(
    db: sqlite3.Connection, session: Session, launch: Launch, to: Path | None
) -> dict[Path, list[Generation]]:
    agent = registry.get(session.agent)
    folder = agent.restore_folder(launch, to)
    if folder is None:
        raise JournalError(
            f"journal cannot put a session back where {agent.title} keeps it. "
            "Name a folder with --to."
        )
    archived = archive.of_family(db, session.id) or archive.of_session(db, session.id)
    archived.sort(key=lambda file: (file.name.count("/"), file.session_id != session.id))
    by_name: dict[str, list[Generation]] = defaultdict(list)
    for file in archived:
        if file.role in _RESTORED_ROLES and (to or not agent.is_excerpt(file.name)):
            by_name[file.name].append(file)
    return {_path_inside(folder, name): generations for name, generations in by_name.items()}


def _restore_file(
    db: sqlite3.Connection,
    generations: list[Generation],
    target: Path,
    preferred: Generation | None = None,
) -> Restored:
    chosen, fault = _first_sound(db, generations, preferred)
    longer = (one.describe_loss() for one in generations if (one.whole_size or 0) > chosen.size)
    loss = fault or next(longer, None)
    if os.path.lexists(target):
        is_same = _starts_with(db, target, chosen)
        status = RestoreStatus.PRESENT if is_same else RestoreStatus.DIFFERS
    elif loss and not chosen.size:
        status = RestoreStatus.LOST
    else:
        is_written = files.write(target, archive.stream(db, chosen), overwrite=False)
        status = RestoreStatus.WRITTEN if is_written else RestoreStatus.DIFFERS
    others = sum(one != chosen and bool(one.size) for one in generations)
    return Restored(str(target), status, others, loss)


def _first_sound(
    db: sqlite3.Connection, generations: list[Generation], preferred: Generation | None
) -> tuple[Generation, str | None]:
    """Return the preferred or else the longest undamaged one, and the fault of a better one."""
    ranked = sorted(
        generations,
        key=lambda file: (file == preferred, file.size, file.modified_at, file.id),
        reverse=True,
    )
    faults: list[str] = []
    for file in ranked:
        if not (fault := archive.verify(db, file)):
            return file, f"{faults[0]} {RUN_REPAIR}" if file.size != ranked[0].size else None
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
