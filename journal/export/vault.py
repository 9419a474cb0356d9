"""A folder of exports, kept up to date without harm to whatever else is in it."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from journal import clock, files
from journal.errors import JournalError
from journal.export import document
from journal.export.document import Export
from journal.model.keys import key_of
from journal.query.sessions import Session
from journal.text import slugify

# What follows a session's name in the path of its main file. Events get a folder.
ENDINGS = {"md": ".md", "html": ".html", "json": ".json", "events": f"{os.sep}manifest.json"}
_WINDOWS_DEVICE = r"(?i)(?:con|prn|aux|nul|com[0-9]|lpt[0-9])"
_SIGNATURE_BYTES = 4096


class Saved(NamedTuple):
    session_id: str
    path: str
    status: str  # written, renamed, unchanged, or edited: changed by hand, and so left


class Vault:
    def __init__(self, folder: Path, form: str) -> None:
        if os.path.lexists(folder) and not folder.is_dir():
            raise JournalError(f"{folder} is not a folder. Name one with --output-dir.")
        self._folder = folder
        self._ending = ENDINGS[form]
        self._is_folder_each = form == "events"
        self._ours: dict[str, list[Path]] = defaultdict(list)
        for path in sorted(self._listing()):
            if session_id := document.session_of(_read(path, _SIGNATURE_BYTES)):
                self._ours[session_id].append(path)

    def save(self, session: Session, export: Export) -> Saved:
        ours = self._ours[session.id]
        names = self._names(session)
        target = next(
            name for name in names if name in ours or not os.path.lexists(self._unit(name))
        )
        # With several copies, the others are the user's. With one, it is the export, renamed.
        old = (
            target
            if target in ours
            else next((p for p in ours if not document.is_edited(_read(p))), None)
        )
        old = old or next(iter(ours), None)
        held = _read(old) if old else None
        if old and held and document.is_edited(held):
            is_current = document.checksum_in(held) == document.checksum_in(export.text)
            return Saved(session.id, str(old), "unchanged" if is_current else "edited")
        if old and old != target:
            self._move(old, target)
        changed = [
            self._put_beside(target.parent / name, data) for name, data in export.files.items()
        ]
        if held != export.text:
            files.replace(target, export.text.encode())
        self._ours[session.id] = [target]
        status = "written" if held != export.text or any(changed) else "unchanged"
        return Saved(session.id, str(target), "renamed" if old and old != target else status)

    def _names(self, session: Session) -> Iterator[Path]:
        """The plain name, then those to use where something else has it."""
        project = slugify(session.project)
        project += "-project" * bool(re.fullmatch(_WINDOWS_DEVICE, project))
        stem = self._folder / project / f"{clock.local(session.started_at):%Y-%m-%d}-{session.slug}"
        own = f"{stem}-{key_of(session.id) % 16**6:06x}"
        names = [Path(f"{stem}{self._ending}"), Path(f"{own}{self._ending}")]
        # A session keeps its suffix even if the plain name has come free.
        yield from sorted(names, key=lambda name: name not in self._ours[session.id])
        for number in range(2, 10_000):
            yield Path(f"{own}-{number}{self._ending}")

    def _unit(self, main_file: Path) -> Path:
        return main_file.parent if self._is_folder_each else main_file

    def _move(self, old: Path, new: Path) -> None:
        try:
            self._unit(new).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._unit(old).rename(self._unit(new))
        except OSError as error:
            raise JournalError(f"Cannot rename {old} to {new}: {error.strerror}.") from error
        if self._unit(old).parent != self._folder:
            with suppress(OSError):
                self._unit(old).parent.rmdir()

    def _put_beside(self, path: Path, data: bytes) -> bool:
        # An image is named by its content, so one that is there needs no writing.
        if os.path.lexists(path) and (path.parent.name == "assets" or path.read_bytes() == data):
            return False
        files.replace(path, data)
        return True

    def _listing(self) -> Iterator[Path]:
        for folder, below, names in os.walk(self._folder):
            below[:] = [name for name in below if not name.startswith(".")]
            for path in (Path(folder, name) for name in names):
                is_manifest = str(path).endswith(ENDINGS["events"])
                is_wanted = str(path).endswith(self._ending) and is_manifest == self._is_folder_each
                if (
                    is_wanted
                    and path.is_file()
                    and not path.is_symlink()
                    and self._unit(path) != self._folder
                ):
                    yield path


def _read(path: Path, size: int = -1) -> str:
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            return file.read(size)
    except OSError:
        return ""
