"""Keeping a folder of exports up to date, without touching any other file in it."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from enum import StrEnum
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from journal import clock, files
from journal.errors import JournalError
from journal.export import recognition
from journal.export.document import ASSETS_FOLDER, Export
from journal.export.formats import ExportFormat
from journal.model.keys import key_of
from journal.query.sessions import Session
from journal.text import slugify

# What follows a session's name in the path of its main file. An events export is a folder.
_ENDINGS = {
    ExportFormat.MARKDOWN: ".md",
    ExportFormat.HTML: ".html",
    ExportFormat.JSON: ".json",
    ExportFormat.EVENTS: f"{os.sep}manifest.json",
}
# Windows cannot make a folder with one of these names.
_WINDOWS_DEVICE = r"(?i)(?:con|prn|aux|nul|com[0-9]|lpt[0-9])"
# This much of a file's start is enough to find its session id.
_HEADER_CHARS = 4096


class SaveStatus(StrEnum):
    WRITTEN = "written"
    RENAMED = "renamed"
    UNCHANGED = "unchanged"
    EDITED = "edited"  # it is out of date, but was left alone because the user has edited it


class Saved(NamedTuple):
    session_id: str  # for a daily note, `day-` and its date
    path: str
    status: SaveStatus


class Vault:
    def __init__(self, folder: Path, form: ExportFormat) -> None:
        if os.path.lexists(folder) and not folder.is_dir():
            raise JournalError(f"{folder} is not a folder. Name one with --output-dir.")
        self._folder = folder
        self._ending = _ENDINGS[form]
        self._has_folder_per_session = form == ExportFormat.EVENTS
        # The main files of earlier exports, by session id.
        self._exported: dict[str, list[Path]] = defaultdict(list)
        for path in sorted(self._possible_exports()):
            if session_id := recognition.session_id_in(_read(path, _HEADER_CHARS)):
                self._exported[session_id].append(path)

    def save_session(self, session: Session, export: Export) -> Saved:
        project = slugify(session.project)
        if re.fullmatch(_WINDOWS_DEVICE, project):
            project += "-project"
        name = f"{clock.local(session.started_at):%Y-%m-%d}-{session.slug}"
        return self.save(session.id, Path(project, name), export)

    def paths(self) -> dict[str, PurePosixPath]:
        """Return where each export is, from the top of the folder, by its id."""
        return {
            id_: PurePosixPath(*paths[0].relative_to(self._folder).parts)
            for id_, paths in self._exported.items()
            if paths
        }

    def save(self, id_: str, stem: Path, export: Export) -> Saved:
        """Write the export, renaming an earlier one with its id if that has another name."""
        target = self._target(id_, self._folder / stem)
        previous = self._previous_export(id_, target)
        previous_text = _read(previous) if previous else None
        if previous_text and recognition.is_edited(previous_text):
            is_current = recognition.checksum_in(previous_text) == recognition.checksum_in(
                export.text
            )
            status = SaveStatus.UNCHANGED if is_current else SaveStatus.EDITED
            return Saved(id_, str(previous), status)
        is_renamed = previous is not None and previous != target
        if previous and is_renamed:
            self._move(previous, target)
        is_written = False
        for name, data in export.files.items():
            is_written |= _write_if_changed(target.parent / name, data)
        if previous_text != export.text:
            files.replace(target, export.text.encode())
            is_written = True
        self._exported[id_] = [target]
        if is_renamed:
            return Saved(id_, str(target), SaveStatus.RENAMED)
        status = SaveStatus.WRITTEN if is_written else SaveStatus.UNCHANGED
        return Saved(id_, str(target), status)

    def _target(self, id_: str, stem: Path) -> Path:
        """Return the first candidate path that is free or is already this session's."""
        return next(
            path
            for path in self._candidate_paths(id_, stem)
            if path in self._exported[id_] or not os.path.lexists(self._file_or_folder(path))
        )

    def _candidate_paths(self, id_: str, stem: Path) -> Iterator[Path]:
        """Yield the session's plain path, and then paths with suffixes in case that is taken."""
        suffixed = f"{stem}-{key_of(id_) % 16**6:06x}"
        paths = [Path(f"{stem}{self._ending}"), Path(f"{suffixed}{self._ending}")]
        # A session keeps its suffix even if the plain name has become free.
        yield from sorted(paths, key=lambda path: path not in self._exported[id_])
        for number in range(2, 10_000):
            yield Path(f"{suffixed}-{number}{self._ending}")

    def _previous_export(self, id_: str, target: Path) -> Path | None:
        """Return the file to update. Other files that name the session are the user's copies."""
        paths = self._exported[id_]
        if not paths:
            return None
        if target in paths:
            return target
        return next((path for path in paths if not recognition.is_edited(_read(path))), paths[0])

    def _file_or_folder(self, main_file: Path) -> Path:
        """Return the path that carries the export's name."""
        return main_file.parent if self._has_folder_per_session else main_file

    def _move(self, old: Path, new: Path) -> None:
        source, destination = self._file_or_folder(old), self._file_or_folder(new)
        try:
            destination.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            source.rename(destination)
        except OSError as error:
            raise JournalError(f"Cannot rename {old} to {new}: {error.strerror}.") from error
        if source.parent != self._folder:
            # This removes the old project's folder only if it is now empty.
            with suppress(OSError):
                source.parent.rmdir()

    def _possible_exports(self) -> Iterator[Path]:
        """Yield the files that are named like this format's main file, outside hidden folders."""
        for folder, subfolders, names in os.walk(self._folder):
            subfolders[:] = [name for name in subfolders if not name.startswith(".")]
            for path in (Path(folder, name) for name in names):
                is_manifest = str(path).endswith(_ENDINGS[ExportFormat.EVENTS])
                if (
                    str(path).endswith(self._ending)
                    and is_manifest == self._has_folder_per_session
                    and path.is_file()
                    and not path.is_symlink()
                    and self._file_or_folder(path) != self._folder
                ):
                    yield path


def _write_if_changed(path: Path, data: bytes) -> bool:
    """Return whether the file was written."""
    # An image is named after its content, so one that exists is up to date.
    if os.path.lexists(path) and (path.parent.name == ASSETS_FOLDER or path.read_bytes() == data):
        return False
    files.replace(path, data)
    return True


def _read(path: Path, size: int = -1) -> str:
    """Return the file's text, or "" if it cannot be read."""
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            return file.read(size)
    except OSError:
        return ""
