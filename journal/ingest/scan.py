"""Comparing what a source holds with what was seen there last time."""

import os
from collections.abc import Iterable
from functools import cached_property

from journal.model.sources import Unit, Unreadable
from journal.store.observations import UNSURE, SeenFile
from journal.text import without_surrogates


class Scan:
    def __init__(self, seen_before: list[SeenFile]) -> None:
        self._seen_before = seen_before
        # A file is known by its path alone, since only its content may say whose it is.
        self._by_path = {file.path: file for file in seen_before}
        self._found: set[str | tuple[str, str]] = set()
        self.changed: list[Unit] = []
        self.new_bytes = 0  # an estimate, for the changed units
        self.unreadable: dict[str, str] = {}

    @cached_property
    def _by_session(self) -> dict[tuple[str, str], SeenFile]:
        return {(file.path, file.session_id): file for file in self._seen_before}

    @property
    def units_found(self) -> int:
        return len(self._found)

    def add(self, discovered: Iterable[Unit | Unreadable]) -> None:
        for item in discovered:
            path = without_surrogates(item.path)
            if isinstance(item, Unreadable):
                self.unreadable[path] = item.reason
            elif item.shares_path:
                key = path, item.session.id
                self._compare(key, item, self._by_session.get(key))
            else:
                self._compare(path, item, self._by_path.get(path))

    def gone(self) -> list[SeenFile]:
        """List what was seen before and is not there now. What cannot be listed may still be."""
        unreadable = tuple(path + os.sep for path in self.unreadable)
        return [
            file
            for file in self._seen_before
            if file.path not in self._found
            and (file.path, file.session_id) not in self._found
            and not (file.path + os.sep).startswith(unreadable)
        ]

    def _compare(self, key: str | tuple[str, str], unit: Unit, before: SeenFile | None) -> None:
        # Sources may overlap.
        if key in self._found:
            return
        self._found.add(key)
        if before and before.signature == unit.signature:
            return
        self.changed.append(unit)
        if before is None or before.signature == UNSURE:
            self.new_bytes += unit.size
        elif not before.is_excluded:
            self.new_bytes += max(unit.size - before.size, 0)


def is_gone(file: SeenFile) -> bool:
    """A file that cannot be reached, as for its folder's permissions, may still be there."""
    try:
        os.stat(file.path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
