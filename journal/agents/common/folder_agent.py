"""What agents share that keep a file for each session, below a folder that has their login too."""

import os
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from journal import files, paths
from journal.agents.common import disk, file_patterns
from journal.agents.common.file_patterns import Found
from journal.agents.common.prefixed_agent import PrefixedAgent
from journal.model.kinds import FileRole
from journal.model.sessions import Launch, ResumeCommand, SessionRef, TranscriptCopy
from journal.model.sources import AlreadySeen, Place, Source, Unit, Unreadable


class FolderAgent(PrefixedAgent):
    usual_home: str  # its folder, below the user's
    variable: str  # which moves that
    login_file: str  # tells a folder in use from a backup. It is never opened
    patterns: tuple[str, ...]  # of its transcripts, below its folder
    loose_name: str = ""  # of a transcript that can be told by its name, wherever it lies
    program: str

    @abstractmethod
    def units(self, found: list[Found], source: Source) -> Iterator[Unit]:
        """Say what each transcript is. These are the ones that have changed."""

    @abstractmethod
    def resume_arguments(self, launch: Launch) -> list[str]: ...

    # Sources --------------------------------------------------------------------------------------

    def home(self) -> Path:
        chosen = os.environ.get(self.variable)
        return files.absolute(chosen) if chosen else Path.home() / self.usual_home

    def default_paths(self) -> list[Path]:
        return [self.home()]

    def places(self) -> Iterator[Place]:
        yield from super().places()
        yield Place(Path.home() / self.usual_home, f"{self.title}'s sessions")

    def owns(self, folder: Path) -> bool:
        return folder.name == Path(self.usual_home).parts[0]

    def source_at(self, path: Path) -> Source | None:
        """Take its folder, a part of that, a transcript, or a folder of nothing but transcripts."""
        if self.owns(path) and len(inner := Path(self.usual_home).parts) > 1:
            path = path.joinpath(*inner[1:])
        is_home = path.match(self.usual_home) or path == self.home()
        for top, rest, name in self._ways(path):
            is_known = is_home and top == path
            if is_known or any(isinstance(one, Found) for one in _walk(path, rest, name)):
                tops = dict.fromkeys(path / one.partition("/")[0] for one in self.patterns)
                watched = tuple(tops) if top == path else ()
                return Source(self.name, path, is_file=not rest, watched=watched)
        if self._is_loose(path) or path in self.default_paths():
            return Source(self.name, path, is_file=os.path.isfile(path))
        return None

    def discover(self, source: Source, seen: AlreadySeen) -> Iterator[Unit | Unreadable]:
        listed = list(self.transcripts_in(source.path))
        yield from (one for one in listed if isinstance(one, Unreadable))
        found = [one for one in listed if isinstance(one, Found)]
        changed = [one for one in found if not seen.is_unchanged(one.path, _signature(one))]
        yield from self.units(changed, source)
        yield from self.title_units(found, source)

    def title_units(self, found: list[Found], source: Source) -> Iterator[Unit | Unreadable]:
        """List what names the sessions of these transcripts, where that is outside them."""
        return iter(())

    def transcripts_in(self, path: Path) -> Iterator[Found | Unreadable]:
        ways = [(rest, name) for _, rest, name in self._ways(path)]
        if self.loose_name:
            ways.append(([] if os.path.isfile(path) else [self.loose_name], self.loose_name))
        every = (one for rest, name in ways for one in _walk(path, rest, name))
        return iter({one.path: one for one in every}.values())

    def unit(self, found: Found, session: SessionRef, name: str, launch_dir: str = "") -> Unit:
        size, role = found.status.st_size, FileRole.TRANSCRIPT
        return Unit(found.path, session, role, name, _signature(found), size, launch_dir)

    def _ways(self, path: Path) -> Iterator[tuple[Path, list[str], str]]:
        for pattern in self.patterns:
            for top, rest in file_patterns.rest_after(path, pattern):
                yield top, rest, pattern.rpartition("/")[2]

    def _is_loose(self, path: Path) -> bool:
        names = [path.name] if os.path.isfile(path) else []
        with suppress(OSError):
            names = [name for name in os.listdir(path) if not name.startswith(".")]
        return bool(names) and all(fnmatchcase(name, self.loose_name) for name in names)

    # Restore and resume ---------------------------------------------------------------------------

    def find_transcripts(self, launch: Launch) -> list[TranscriptCopy]:
        account = self.account(launch)
        seen = (path for path in launch.seen_here if os.path.isfile(path))
        moved = (Path(one.path) for one in self.transcripts_in(account) if isinstance(one, Found))
        copies = dict.fromkeys([*seen, *(path for path in moved if self.holds(path, launch))])
        return [
            TranscriptCopy(path, is_own := self.is_in_account(path, launch), is_own)
            for path in copies
        ]

    def holds(self, transcript: Path, launch: Launch) -> bool:
        """Is this file the session's, going by its path?"""
        return self.own_id(launch.session_id) in transcript.name

    def account(self, launch: Launch) -> Path:
        """Return the folder that the session belongs to, or else the one in use."""
        known = [self.home(), Path.home() / self.usual_home, *launch.default_sources]
        homes = filter(None, map(self._home_of, launch.seen_here))
        own = (home for home in homes if home in known or os.path.exists(home / self.login_file))
        return next(own, self.home())

    def is_in_account(self, transcript: Path, launch: Launch) -> bool:
        return self._home_of(transcript) == self.account(launch)

    def folder_in_account(self, launch: Launch) -> Path | None:
        """Return the folder of the account in which the session's transcript was seen."""
        seen = filter(None, [launch.transcript, *launch.seen_here])
        return next((path.parent for path in seen if self.is_in_account(path, launch)), None)

    def resume(self, launch: Launch) -> ResumeCommand:
        account = self.account(launch)
        is_usual = account == self.home() == Path.home() / self.usual_home
        return ResumeCommand(
            self.program,
            self.resume_arguments(launch),
            launch.directory if paths.is_absolute(launch.directory) else None,
            {} if is_usual else {self.variable: self.variable_for(account)},
        )

    def variable_for(self, home: Path) -> str:
        return str(home)

    def _home_of(self, transcript: Path) -> Path | None:
        return next((top for top, rest, _ in self._ways(transcript) if not rest), None)


def _walk(path: Path, rest: list[str], name: str) -> Iterator[Found | Unreadable]:
    return file_patterns.walk(str(path), rest, name)


def _signature(found: Found) -> str:
    return disk.signature(found.status)
