"""Finding Claude Code's transcripts and their side files, without opening any."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from journal.agents.claude_code import layout
from journal.agents.claude_code.layout import SESSION_FOLDERS, SUBAGENT_PREFIX, TRANSCRIPT_SUFFIX
from journal.agents.common import disk
from journal.errors import JournalError
from journal.model.kinds import FileRole
from journal.model.sources import AlreadySeen, Source, Unit, Unreadable
from journal.text import without_surrogates

# Claude Code's notes on a project. They are no part of a session.
_SKIPPED_FOLDER = "memory"
_SUBAGENT_FILES = ((TRANSCRIPT_SUFFIX, FileRole.TRANSCRIPT), (".meta.json", FileRole.META))

_Parts = tuple[str, ...]


def source_at(path: Path) -> Source:
    """Tell a config folder, a projects folder, one project's folder and one file apart."""
    if os.path.isfile(path):
        if path.name == layout.HISTORY_FILE:
            return _source(path, path.parent, has_history=True)
        if not _is_transcript(path.name):
            raise JournalError(f"{path} is not a transcript: those end in {TRANSCRIPT_SUFFIX}.")
    elif path.name == layout.PROJECTS_FOLDER:
        return _source(path, path.parent, has_history=True)
    elif _is_config_folder(path):
        return _source(path / layout.PROJECTS_FOLDER, path, has_history=True)
    # The history holds the prompts of all projects, so it is not read for one of them.
    projects = next((p for p in path.parents[:2] if p.name == layout.PROJECTS_FOLDER), None)
    return _source(path, projects.parent if projects else None, has_history=False)


def _source(path: Path, config_folder: Path | None, *, has_history: bool) -> Source:
    source = Source(layout.AGENT_NAME, path)
    if _is_transcript(path.name):
        original = path.with_name(layout.original_name(path.name))
        source = source._replace(is_file=True, family_id=original.stem)
        if original == path:
            stem = path.with_suffix("")
            source = source._replace(
                side_folder=stem, copies_prefix=f"{stem}{layout.ORPHANED_MARK}"
            )
    if config_folder is None:
        # Each of Cowork's tasks has a config folder of its own.
        has_tasks = layout.COWORK_FOLDER in path.parts and not source.is_file
        return source._replace(attachment_folders=(path,)) if has_tasks else source
    return source._replace(
        config_folder=config_folder,
        history_file=config_folder / layout.HISTORY_FILE if has_history else None,
        attachment_folders=(
            config_folder / layout.PLANS_FOLDER,
            config_folder / layout.TASKS_FOLDER,
            config_folder / layout.PASTES_FOLDER,
        ),
    )


def _is_transcript(file_name: str) -> bool:
    return layout.original_name(file_name).endswith(TRANSCRIPT_SUFFIX)


def _is_config_folder(path: Path) -> bool:
    signs = (layout.PROJECTS_FOLDER, layout.HISTORY_FILE, layout.SETTINGS_FILE)
    if path.name == layout.DEFAULT_CONFIG_FOLDER or any(os.path.exists(path / n) for n in signs):
        return True
    # A new account has only its login. A home folder has one too, beside the config folder.
    has_login = os.path.exists(path / layout.LOGIN_FILE)
    return has_login and not os.path.exists(path / layout.DEFAULT_CONFIG_FOLDER)


def discover(source: Source, seen: AlreadySeen) -> Iterator[Unit | Unreadable]:
    path = source.path
    walk = _Walk(_first_own_part(path), seen)
    if path.is_dir():
        walk.add_folder(str(path), _parts(path), path.name in SESSION_FOLDERS)
    else:
        walk.add_file(str(path), _parts(path.parent), is_link=False)
        for copy in set_aside_copies(path) if source.copies_prefix else ():
            walk.add_file(str(copy), _parts(path.parent), is_link=False)
        if source.side_folder and os.path.isdir(source.side_folder):
            walk.add_folder(str(source.side_folder), _parts(source.side_folder), False)
    return iter(walk.found)


def set_aside_copies(transcript: Path) -> list[Path]:
    with suppress(OSError):
        name, siblings = transcript.name, os.listdir(transcript.parent)
        copies = (one for one in siblings if one != name and layout.original_name(one) == name)
        return list(map(transcript.with_name, copies))
    return []


def _parts(path: Path) -> _Parts:
    return tuple(map(without_surrogates, path.parts))


def _below(folder_parts: _Parts, path: str) -> _Parts:
    return *folder_parts, without_surrogates(os.path.basename(path))


def _first_own_part(path: Path) -> int:
    """Return the index in a source's path from which a folder may be one of `SESSION_FOLDERS`.

    The folders before it are the user's own, whatever they are called.
    """
    if path.name.startswith(SUBAGENT_PREFIX) and _is_transcript(path.name):
        index = len(path.parts) - 4
    elif path.name in SESSION_FOLDERS:
        index = len(path.parts) - 1
    else:
        index = len(path.parts)
    # A project's folder and a session's come before it.
    return max(index, 2)


class _Walk:
    def __init__(self, first_own_part: int, seen: AlreadySeen) -> None:
        self._is_unchanged = seen.is_unchanged
        self._is_foreign = seen.is_foreign
        self._first_own_part = first_own_part
        self._folders_seen = seen.folders
        self.found: list[Unit | Unreadable] = []

    def add_folder(self, folder: str, parts: _Parts, is_in_session: bool) -> None:
        try:
            status = os.stat(folder)
            if status.st_ino and (status.st_dev, status.st_ino) in self._folders_seen:
                return
            self._folders_seen.add((status.st_dev, status.st_ino))
            with os.scandir(folder) as listing:
                entries = list(listing)
        except FileNotFoundError:
            return
        except OSError as error:
            self.found.append(Unreadable(folder, error.strerror or str(error)))
            return
        if not is_in_session and _is_cowork_task(parts[-1], entries):
            # Its audit log and its outputs are JSON lines too.
            inside = (layout.DEFAULT_CONFIG_FOLDER, layout.PROJECTS_FOLDER)
            self.add_folder(os.path.join(folder, *inside), (*parts, *inside), False)
            return
        links = []
        for entry in entries:
            name = entry.name
            if entry.is_dir(follow_symlinks=False):
                if is_in_session or not self._is_skipped(entry):
                    self.add_folder(
                        entry.path,
                        _below(parts, entry.path),
                        is_in_session or name in SESSION_FOLDERS,
                    )
            elif name.endswith(TRANSCRIPT_SUFFIX) or is_in_session or _is_transcript(name):
                self.add_file(entry.path, parts, entry.is_symlink())
            elif entry.is_symlink() and os.path.isdir(entry.path):
                links.append(entry.path)
        # Links come last, so that a folder that has one is found under its real name.
        for link in links:
            if disk.is_safe_to_follow(link):
                self.add_folder(link, _below(parts, link), False)

    def _is_skipped(self, folder: os.DirEntry[str]) -> bool:
        is_hidden = folder.name.startswith(".")
        return folder.name == _SKIPPED_FOLDER or (is_hidden and self._is_foreign(folder.path))

    def add_file(self, path: str, folder_parts: _Parts, is_link: bool) -> None:
        try:
            status = os.stat(path)
        except OSError as error:
            if not (is_link or isinstance(error, FileNotFoundError)):
                self.found.append(Unreadable(path, error.strerror or str(error)))
            return
        if not stat.S_ISREG(status.st_mode) or self._is_unchanged(path, disk.signature(status)):
            return
        unit = self._unit(path, _below(folder_parts, path), status)
        # A side file is archived whatever it holds, so a link must not lead to other files.
        if unit and (unit.role == FileRole.TRANSCRIPT or not is_link):
            self.found.append(unit)

    def _unit(self, path: str, parts: _Parts, status: os.stat_result) -> Unit | None:
        """Say what a file is, or return None if it is no part of a session."""
        if layout.COWORK_FOLDER in parts and layout.PROJECTS_FOLDER not in parts:
            return None
        file_name = layout.original_name(parts[-1])
        for index in range(self._first_own_part, len(parts) - 1):
            if parts[index] in SESSION_FOLDERS:
                top = index - 1
                session_id, role = _owner_of(file_name, parts[index], parent_id=parts[top])
                break
        else:
            is_hidden = file_name.startswith(".") or file_name == layout.HISTORY_FILE
            if is_hidden or not file_name.endswith(TRANSCRIPT_SUFFIX):
                return None
            top = len(parts) - 1
            session_id, role = file_name.removesuffix(TRANSCRIPT_SUFFIX), FileRole.TRANSCRIPT
        is_copy = role == FileRole.TRANSCRIPT and file_name != parts[-1]
        stem = file_name.removesuffix(TRANSCRIPT_SUFFIX)
        own_stem = parts[-1].removesuffix(TRANSCRIPT_SUFFIX)
        return Unit(
            path,
            layout.session_ref(session_id),
            role,
            name="/".join((*parts[top:-1], file_name) if is_copy else parts[top:]),
            signature=disk.signature(status),
            size=status.st_size,
            launch_dir=parts[top - 1],
            former_id=session_id.replace(stem, own_stem, 1) if is_copy else None,
        )


def _is_cowork_task(name: str, entries: list[os.DirEntry[str]]) -> bool:
    signs = (layout.DEFAULT_CONFIG_FOLDER, "audit.jsonl")
    return name.startswith(layout.COWORK_TASK_PREFIX) and any(e.name in signs for e in entries)


def _owner_of(file_name: str, session_folder: str, parent_id: str) -> tuple[str, FileRole]:
    """Return the session and the role of a file below one of `SESSION_FOLDERS`."""
    if session_folder != layout.TOOL_RESULTS_FOLDER and file_name.startswith(SUBAGENT_PREFIX):
        for suffix, role in _SUBAGENT_FILES:
            if file_name.endswith(suffix):
                return f"{file_name.removesuffix(suffix)}@{parent_id}", role
    return parent_id, FileRole.SIDE
