"""Where sessions are read from, and what is found there."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from journal.model.kinds import DirectoryKind, FileRole
from journal.model.sessions import SessionRef

# Takes an offset and a size. It gives fewer bytes than that only at the end.
ReadBytes = Callable[[int, int], bytes]

_PIECE_BYTES = 4 * 2**20


class Source(NamedTuple):
    """A folder or file that an agent's sessions are read from."""

    agent: str
    path: Path
    is_file: bool = False
    # For a source that is one session's transcript: its id, and the folder of its other files.
    family_id: str | None = None
    side_folder: Path | None = None
    copies_prefix: str | None = None  # what the paths of its set-aside copies start with
    # The agent's own folder above the source, and the places in it that are read too.
    config_folder: Path | None = None
    history_file: Path | None = None
    attachment_folders: tuple[Path, ...] = ()
    # Where `path` holds much else: the folders and files in it that are worth watching.
    watched: tuple[Path, ...] = ()
    was_default: bool = False  # when it was added, going by the environment then


class Place(NamedTuple):
    """A folder on this machine that could be a source."""

    path: Path
    description: str  # goes after "is": "the desktop app's sessions"


class AlreadySeen(NamedTuple):
    """What an agent may leave out when it lists a source."""

    # Takes a file's path and its signature, and says whether the journal has it so already.
    is_unchanged: Callable[[str, str], bool]
    # The device and inode of each folder listed in this scan. A link may lead to one again.
    folders: set[tuple[int, int]]
    # Takes a folder, and says whether it is another agent's.
    is_foreign: Callable[[str], bool]


class FileKey(NamedTuple):
    """Which file of the archive this is. Its generations share one key."""

    session: SessionRef
    role: FileRole
    name: str


class Unit(NamedTuple):
    """One thing to archive: a file, or one session's rows in a database."""

    path: str
    session: SessionRef
    role: FileRole
    name: str  # in the archive and below the restore folder; the same even if the file moves
    signature: str  # cheap to get, and different whenever the content is
    size: int = 0  # an estimate will do
    launch_dir: str = ""  # see `LaunchDirs`
    shares_path: bool = False  # with other sessions, as in a database
    former_id: str | None = None  # by which an earlier release knew it, and may have forgotten it

    @property
    def key(self) -> FileKey:
        return FileKey(self.session, self.role, self.name)


class Unreadable(NamedTuple):
    """A file or folder that could not be listed. What was seen in it before is not called gone."""

    path: str
    reason: str


class Snapshot(NamedTuple):
    """The content of a unit at one moment."""

    size: int
    modified_at: str
    signature: str  # as the unit's would be now
    read: ReadBytes
    # For a file. If it is the same one and has grown, only the ends of its old bytes are compared.
    inode: int | None = None

    @classmethod
    def of_bytes(cls, data: bytes, modified_at: str, signature: str = "") -> "Snapshot":
        return cls(len(data), modified_at, signature, lambda at, size: data[at : at + size])

    def stream(self, start: int = 0) -> Iterator[bytes]:
        while piece := self.read(start, min(_PIECE_BYTES, max(self.size - start, 0))):
            yield piece
            start += len(piece)


class Directory(NamedTuple):
    """What the disk said about a working directory, or about a launch folder's encoded name."""

    kind: DirectoryKind
    path: str | None = None  # the main repository, or the directory that the name stands for
    checkout: str | None = None  # the repository or linked worktree that holds the directory


UNKNOWN_DIRECTORY = Directory(DirectoryKind.UNKNOWN)


class Remote(NamedTuple):
    origin: str  # empty if the repository has none
    created_at: str | None  # of the repository, which tells it from an earlier one in its folder


class SeenRepository(NamedTuple):
    """What one machine's disk last said about a git repository."""

    path: str
    origin: str | None  # empty if it has none, and None if that is not known
    is_here: bool  # on this machine
    is_gone: bool
    since: str  # empty, or when it took the place of another repository


class Clone(NamedTuple):
    path: str
    origin: str
    project_path: str
    since: str
