"""Which project a session belongs to, from its records' directories and what the disk said."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from itertools import chain
from typing import NamedTuple

from journal import paths
from journal.agents.claude_code import layout
from journal.derive.session_facts import Facts
from journal.store.observations import Directory

Lookup = Callable[[str], Directory]


class Place(NamedTuple):
    root: str
    checkout: str  # the root itself, a worktree of it, or the folder that is an alias for it


class Filing:
    """One session's directories, each reduced to a root."""

    def __init__(self, facts: Facts, lookup: Lookup, aliases: Mapping[str, str]) -> None:
        self._lookup = lookup
        self._aliases = aliases
        self._relocated_to = facts.relocated_to
        self._worktrees = {paths.normal(w): paths.normal(o) for w, o in facts.worktrees.items()}
        self.cwds: Counter[str] = Counter()
        for cwd, records in facts.cwds.items():
            self.cwds[paths.normal(cwd)] += records
        self._containers = sorted((c for c in self.cwds if not self._is_general(c)), key=len)
        self._places = {cwd: self.place(cwd) for cwd in self.cwds}
        inside = (place for place in self._places.values() if place.root != place.checkout)
        self._checkouts = sorted(set(inside), key=lambda place: (-len(place.checkout), place))

    def project(self, launch_dir: str) -> str:
        if self._relocated_to:
            return self.place(paths.normal(self._relocated_to)).root
        votes: Counter[str] = Counter()
        for cwd, records in self.cwds.items():
            votes[self._places[cwd].root] += records
        if votes:
            # Of equal counts, `max` gives the one that came first.
            return max(votes, key=votes.__getitem__)
        launch_path = self.launch_path(launch_dir)
        return self.place(launch_path).root if launch_path else launch_dir

    def launch_path(self, launch_dir: str) -> str | None:
        named = [*self.cwds, *self._worktrees.values(), *filter(None, [self._relocated_to])]
        for folder in chain(named, *map(paths.ancestors, named)):
            if layout.encodes_to(folder, launch_dir):
                return folder
        return self._lookup(launch_dir).root if layout.looks_encoded(launch_dir) else None

    def place(self, cwd: str) -> Place:
        place = self._unaliased(cwd)
        for folder in (cwd, place.root) if self._aliases else ():
            for above in paths.ancestors(folder):
                if above in self._aliases:
                    # An alias for a home folder or a drive stands for that folder alone.
                    if above != folder and self._is_general(above):
                        break
                    is_worktree = folder == place.root != place.checkout
                    return Place(self._follow(above), place.checkout if is_worktree else above)
        return place

    def canonical(self, path: str) -> str:
        """The path that a file in a worktree, or under an alias, has in its project."""
        path = paths.normal(path)
        shape = paths.worktree_by_shape(path)
        by_shape = [Place(self._follow(shape[0]), shape[1])] if shape else []
        aliased = [Place(self._follow(old), old) for old in sorted(self._aliases, reverse=True)]
        for place in (*self._checkouts, *by_shape, *aliased):
            if inside := paths.below(path, place.checkout):
                return paths.join(place.root, inside)
        return path

    def _follow(self, root: str) -> str:
        for _ in self._aliases:
            root = self._aliases.get(root, root)
        return root

    def _unaliased(self, cwd: str, follow_worktrees: bool = True) -> Place:
        seen, shape = self._lookup(cwd), paths.worktree_by_shape(cwd)
        if seen.kind == "repository" and seen.root and seen.checkout:
            # A worktree that was deleted before we looked leaves only its repository to be seen.
            is_deleted_worktree = shape and paths.below(shape[1], seen.checkout)
            return Place(seen.root, shape[1] if shape and is_deleted_worktree else seen.checkout)
        if shape:
            return Place(*shape)
        for worktree, origin in self._worktrees.items() if follow_worktrees else ():
            if paths.below(cwd, worktree) is not None and not self._is_general(origin):
                return Place(self._unaliased(origin, follow_worktrees=False).root, worktree)
        holder = next((c for c in self._containers if paths.below(cwd, c) is not None), cwd)
        return Place(holder, holder)

    def _is_general(self, folder: str) -> bool:
        return paths.is_general(folder) or self._lookup(folder).kind == "home"


def names(roots: list[str]) -> dict[str, str]:
    """Each root's folder name, with as many folders above it as it takes to tell it apart."""
    named: dict[str, str] = {}
    left, depth = roots, 1
    while left:
        sharing = defaultdict(list)
        for root in left:
            parts = paths.parts(root)
            sharing["/".join(parts[-depth:]) if depth <= len(parts) else root].append(root)
        named |= {group[0]: name for name, group in sharing.items() if len(group) == 1}
        left, depth = [root for root in left if root not in named], depth + 1
    return named
