"""Which project a session belongs to, from its records' directories and what the disk said."""

from collections import Counter
from collections.abc import Callable, Mapping
from itertools import chain
from typing import NamedTuple

from journal import paths
from journal.agents.capabilities import LaunchDirs
from journal.model.kinds import DirectoryKind
from journal.model.sources import Directory
from journal.projects import worktrees
from journal.projects.worktrees import Location


class WorkingDirs(NamedTuple):
    """The directories that a session's records name."""

    cwds: Mapping[str, int]  # with the number of records in each, in order of appearance
    worktrees: Mapping[str, str] = {}  # each with the directory that it was entered from
    relocated_to: str | None = None
    launch_dirs: LaunchDirs = LaunchDirs()  # how its agent names launch directories


class ProjectResolver:
    """For one session. `look_up` says what the disk has at a path or an encoded folder name.

    `clones` has the project of each repository that is filed under another.
    """

    def __init__(
        self,
        dirs: WorkingDirs,
        look_up: Callable[[str], Directory],
        aliases: Mapping[str, str],
        clones: Mapping[str, str],
    ) -> None:
        self._look_up = look_up
        self._aliases = aliases
        self._clones = clones
        self._launch_dirs = dirs.launch_dirs
        self._relocated_to = dirs.relocated_to and paths.normal(dirs.relocated_to)
        self._worktrees = {paths.normal(w): paths.normal(o) for w, o in dirs.worktrees.items()}
        self._cwds: Counter[str] = Counter()
        for cwd, records in dirs.cwds.items():
            self._cwds[paths.normal(cwd)] += records
        # Outside a repository, a directory belongs to the outermost of these that holds it.
        self._outermost_first = sorted((c for c in self._cwds if not self._is_general(c)), key=len)
        self._locations = {cwd: self.locate(cwd) for cwd in self._cwds}
        apart = {one for one in self._locations.values() if one.project != one.checkout}
        self._checkouts = sorted(apart, key=lambda one: (-len(one.checkout), one))

    def project(self, launch_dir: str) -> str:
        """Return the project that the session was moved to, or else that most records are in."""
        if self._relocated_to:
            return self.locate(self._relocated_to).project
        votes: Counter[str] = Counter()
        for cwd, records in self._cwds.items():
            votes[self._locations[cwd].project] += records
        if votes:
            # Of equal counts, `max` gives the one that came first.
            return max(votes, key=votes.__getitem__)
        launch_path = self.launch_path(launch_dir)
        return self.locate(launch_path).project if launch_path else launch_dir

    def launch_path(self, launch_dir: str) -> str | None:
        """Return the directory that a launch folder is named after, if it can be found."""
        named = [*self._cwds, *self._worktrees.values(), *filter(None, [self._relocated_to])]
        for folder in chain(named, *map(paths.ancestors, named)):
            if self._launch_dirs.matches(folder, launch_dir):
                return folder
        return self._look_up(launch_dir).path if self._launch_dirs.is_encoded(launch_dir) else None

    def locate(self, cwd: str) -> Location:
        found = self._locate_without_aliases(cwd)
        for folder in (cwd, found.project) if self._aliases else ():
            for above in paths.ancestors(folder):
                if above in self._aliases:
                    # An alias for a home folder or a drive stands for that folder alone.
                    if above != folder and self._is_general(above):
                        break
                    is_worktree = folder == found.project != found.checkout
                    checkout = found.checkout if is_worktree else above
                    return Location(self._follow_aliases(above), checkout)
        return found._replace(project=self._clones.get(found.project, found.project))

    def canonical_path(self, path: str) -> str:
        """Return the path that a file in a worktree, or under an alias, has in its project."""
        path = paths.normal(path)
        candidates = list(self._checkouts)
        if worktree := worktrees.guess_from_path(path):
            project = self._clones.get(worktree.project) or self._follow_aliases(worktree.project)
            candidates.append(worktree._replace(project=project))
        for old in sorted(self._aliases, reverse=True):
            candidates.append(Location(self._follow_aliases(old), old))
        for location in candidates:
            if inside := paths.below(path, location.checkout):
                return paths.join(location.project, inside)
        return path

    def _follow_aliases(self, project: str) -> str:
        # No chain is longer than the list of aliases, and a loop ends there too.
        for _ in self._aliases:
            project = self._aliases.get(project, project)
        return project

    def _locate_without_aliases(self, cwd: str, follow_worktrees: bool = True) -> Location:
        seen, guessed = self._look_up(cwd), worktrees.guess_from_path(cwd)
        if seen.kind == DirectoryKind.REPOSITORY and seen.path and seen.checkout:
            # A worktree that was deleted before we looked leaves only its repository to be seen.
            if guessed and paths.below(guessed.checkout, seen.checkout):
                return Location(seen.path, guessed.checkout)
            return Location(seen.path, seen.checkout)
        if guessed:
            return guessed
        for worktree, origin in self._worktrees.items() if follow_worktrees else ():
            if paths.below(cwd, worktree) is not None and not self._is_general(origin):
                project = self._locate_without_aliases(origin, follow_worktrees=False).project
                return Location(project, worktree)
        outer = next((c for c in self._outermost_first if paths.below(cwd, c) is not None), cwd)
        return Location(outer, outer)

    def _is_general(self, folder: str) -> bool:
        return paths.is_general(folder) or self._look_up(folder).kind == DirectoryKind.HOME
