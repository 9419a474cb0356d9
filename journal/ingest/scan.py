"""Comparing what the sources hold with what was seen there last time."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from journal.agents import registry
from journal.agents.common import disk
from journal.model.sources import AlreadySeen, Source, Unit, Unreadable
from journal.store.sightings import SeenUnit
from journal.text import without_surrogates


class Scan:
    def __init__(
        self,
        signatures: dict[str, str],
        signatures_by_session: Callable[[str], dict[str, str]] = lambda path: {},
    ) -> None:
        """Take last time's signatures by path, and a way to get those at a path that is shared.

        A file is known by its path alone, since only its content may say whose it is.
        """
        self._signatures = signatures
        self._signatures_by_session = signatures_by_session
        self._found: set[str] = set()
        self._folders: dict[str, set[tuple[int, int]]] = {}  # by agent
        self._shared: dict[str, _SharedPath] = {}
        self.changed: list[Unit] = []
        self.new_bytes = 0  # an estimate, for the changed units
        self.unreadable: dict[str, str] = {}
        self.foreign: dict[str, str] = {}  # other agents' folders, each with its agent's title

    @property
    def units_found(self) -> int:
        return len(self._found) + sum(len(shared.found) for shared in self._shared.values())

    def add(self, source: Source) -> None:
        for item in self._discover(source):
            path = without_surrogates(item.path)
            if isinstance(item, Unreadable):
                self.unreadable[path] = item.reason
            elif item.shares_path:
                if path not in self._shared:
                    self._shared[path] = _SharedPath(self._signatures_by_session(path))
                shared = self._shared[path]
                self._compare(item, item.session.id, shared.signatures, shared.found)
            else:
                self._compare(item, path, self._signatures, self._found)

    def gone(self) -> list[SeenUnit]:
        """List what was seen before and is not there now. What cannot be listed may still be."""
        paths = self._signatures.keys() - self._found - self._shared.keys()
        units = [SeenUnit(path) for path in paths]
        for path, shared in self._shared.items():
            units += [SeenUnit(path, id_) for id_ in shared.signatures.keys() - shared.found]
        unreadable = tuple(path + os.sep for path in self.unreadable)
        return [unit for unit in units if not (unit.path + os.sep).startswith(unreadable)]

    def _discover(self, source: Source) -> Iterator[Unit | Unreadable]:
        """One source's failure stops no other, and must not pass for damage to the journal."""
        folders = self._folders.setdefault(source.agent, set())
        seen = AlreadySeen(self._is_unchanged, folders, self._is_foreign)
        try:
            yield from registry.get(source.agent).discover(source, seen)
        except Exception as error:
            yield Unreadable(str(source.path), getattr(error, "strerror", None) or str(error))

    def _is_unchanged(self, path: str, signature: str) -> bool:
        if self._signatures.get(path) != signature:
            return False
        self._found.add(path)
        return True

    def _is_foreign(self, folder: str) -> bool:
        owner = next((agent for agent in registry.others() if agent.owns(Path(folder))), None)
        if owner:
            self.foreign[without_surrogates(folder)] = owner.title
        return owner is not None

    def _compare(self, unit: Unit, key: str, signatures: dict[str, str], found: set[str]) -> None:
        before = signatures.get(key, "")
        # Sources may overlap.
        if key not in found and before != unit.signature:
            self.changed.append(unit)
            self.new_bytes += max(unit.size - disk.size_in(before), 0)
        found.add(key)


class _SharedPath:
    """The sessions of one database, by id."""

    def __init__(self, signatures: dict[str, str]) -> None:
        self.signatures = signatures
        self.found: set[str] = set()


def is_gone(path: str) -> bool:
    """A file that cannot be reached, as for its folder's permissions, may still be there."""
    try:
        os.stat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
