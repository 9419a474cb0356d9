"""Asking git about a repository's commits and files.

What a person typed, and any path, goes to git on its input or after `--`, never as an option.
"""

import codecs
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from journal import clock, decoding
from journal.errors import GitError
from journal.projects import git_process
from journal.text import clean, without_surrogates

_COMMIT_FORMAT = "--format=%x00%H%x00%P%x00%at%x00%ct%x00%an%x00%s%x00%b%x00"
_COMMIT_FIELDS = 8
_NO_PROGRAMS = ("--no-ext-diff", "--no-textconv")
# A file may have grown several times over in the commit that renames it.
_RENAMES = "--find-renames=10%"
# Longer lists would overflow a command line on Windows.
_MAX_PATH_CHARS = 20_000
_MAX_BLAMED_RANGES = 200


class Commit(NamedTuple):
    sha: str
    parents: tuple[str, ...]
    authored_at: str  # which a rebase or an amend keeps
    committed_at: str
    author: str
    subject: str
    body: str


class ChangedFile(NamedTuple):
    path: str
    old_path: str  # another one if it was renamed
    blob: str | None  # None if it was deleted
    old_blob: str | None  # None if it is new
    lines_added: int = 0
    lines_removed: int = 0


class Version(NamedTuple):
    """A file as one commit has it."""

    sha: str
    path: str

    @property
    def name(self) -> str:
        return f"{self.sha}:{self.path}"


class LineOrigin(NamedTuple):
    """Where a line stood in the commit that last changed it."""

    version: Version
    line: int  # counted from 0
    previous: Version | None


class Repository:
    def __init__(self, directory: str) -> None:
        """Raise GitError unless the directory is in a working tree."""
        printed = git_process.run(
            directory, "rev-parse", "--is-shallow-repository", "--show-toplevel"
        )
        is_shallow, _, root = os.fsdecode(printed).removesuffix("\n").partition("\n")
        self.root = os.path.normpath(root)
        self._is_shallow = is_shallow == "true"

    def commit(self, revision: str) -> Commit:
        is_one_line = revision and not re.search(r"[\0\n\r]", revision)
        answer = self._ask("cat-file", "--batch-check", lines=[revision]) if is_one_line else b""
        named = re.fullmatch(rb"([0-9a-f]+) (?:commit|tag) \d+\n", answer)
        if found := self.commits([named[1].decode()]) if named else []:
            return found[0]
        shown = without_surrogates(revision)
        if answer.endswith(b" ambiguous\n"):
            raise GitError(f"{shown} is the start of several hashes in {self.root}.")
        hint = " Name one commit, not a range." if ".." in revision else ""
        raise GitError(f"{self.root} has no commit {shown!r}.{hint}")

    def commits(self, hashes: Iterable[str]) -> list[Commit]:
        """Return those that the repository has."""
        listed = [one for one in hashes if re.fullmatch("[0-9a-f]+", one)]
        return self._list("--no-walk", "--stdin", lines=listed) if listed else []

    def commits_since(self, moment: str, tip: str | None = None) -> list[Commit]:
        """List all but merges, on every branch and tag or else up to `tip`."""
        tips = [tip] if tip else ["HEAD", "--branches", "--remotes", "--tags"]
        return self._list("--no-merges", f"--since={moment[:19]}Z", *tips)

    def head(self) -> Commit | None:
        """Return None if there is no commit yet."""
        return next(iter(self._list("--no-walk", "HEAD")), None)

    def tips(self) -> list[Commit]:
        """List the last commit of each branch, the latest first."""
        return self._list("--no-walk", "--branches", "--remotes")

    def lacks_parents_of(self, commit: Commit) -> bool:
        """At the edge of a shallow clone, a commit seems to add every file."""
        return self._is_shallow and not commit.parents

    def changed_files(
        self, commits: Sequence[Commit], paths: Collection[str] = ()
    ) -> dict[str, list[ChangedFile]]:
        """Compare each commit with its first parent. Lines are counted only without `paths`."""
        options = [_RENAMES] if paths else [_RENAMES, "--numstat"]
        named = paths if sum(map(len, paths)) < _MAX_PATH_CHARS else ()
        printed = self._ask(
            *("--literal-pathspecs", "diff-tree", "--stdin", "--root", "-r", "-z", "--raw"),
            *(*_NO_PROGRAMS, *options, "--", *named),
            lines=[" ".join([one.sha, *one.parents[:1]]) for one in commits],
        )
        return _parse_changes(iter(os.fsdecode(printed).split("\0")[:-1]))

    def texts(self, names: Iterable[str]) -> dict[str, str]:
        """Read blobs, by their hashes or by `Version.name`. Those that are missing are left out."""
        wanted = [name for name in dict.fromkeys(names) if "\n" not in name]
        printed = self._ask("cat-file", "--batch", lines=wanted) if wanted else b""
        found, at = {}, 0
        for name in wanted:
            end = printed.index(b"\n", at) + 1
            header, at = re.fullmatch(rb"[0-9a-f]+ (\w+) (\d+)\n", printed[at:end]), end
            if header:
                at += int(header[2]) + 1
                if header[1] == b"blob":
                    found[name] = decoding.decode(printed[end : at - 1])
        return found

    def files(self, sha: str) -> list[str]:
        return os.fsdecode(self._ask("ls-tree", "-r", "-z", "--name-only", sha)).split("\0")[:-1]

    def is_on_disk(self, path: str) -> bool:
        return os.path.lexists(os.path.join(self.root, path))

    def ignored(self, paths: Iterable[str]) -> set[str]:
        listed = os.fsencode("".join(f"./{path}\0" for path in paths))
        arguments = ("check-ignore", "--no-index", "--stdin", "-z")
        printed = git_process.run(self.root, *arguments, stdin=listed, may_fail=True)
        return {path.removeprefix("./") for path in os.fsdecode(printed).split("\0")[:-1]}

    def blame(self, version: Version, indexes: Collection[int]) -> dict[int, LineOrigin]:
        """Follow lines, counted from 0, past renames."""
        ranges = runs(indexes)
        if len(ranges) > _MAX_BLAMED_RANGES:
            ranges = [(min(indexes), max(indexes))]
        printed = self._ask(
            *("blame", "--incremental", "--no-ignore-revs-file", *_NO_PROGRAMS),
            *(f"-L{first + 1},{last + 1}" for first, last in ranges),
            *(version.sha, "--", version.path),
        )
        return dict(_parse_blame(printed))

    def _list(self, *arguments: str, lines: Sequence[str] = ()) -> list[Commit]:
        options = ("--ignore-missing", "--encoding=UTF-8", _COMMIT_FORMAT)
        printed = self._ask("rev-list", *options, *arguments, "--", lines=lines)
        fields = printed.decode(errors="replace").split("\0")
        starts = range(1, len(fields) - 1, _COMMIT_FIELDS)
        return [_commit(*fields[at : at + _COMMIT_FIELDS - 1]) for at in starts]

    def _ask(self, *arguments: str, lines: Sequence[str] = ()) -> bytes:
        stdin = os.fsencode("".join(f"{line}\n" for line in lines))
        return git_process.run(self.root, *arguments, stdin=stdin)


def runs(numbers: Iterable[int]) -> list[tuple[int, int]]:
    """Return the first and the last of each run of consecutive numbers."""
    found: list[tuple[int, int]] = []
    for number in sorted(set(numbers)):
        first = found.pop()[0] if found and found[-1][1] == number - 1 else number
        found.append((first, number))
    return found


def _commit(
    sha: str, parents: str, authored: str, committed: str, author: str, subject: str, body: str
) -> Commit:
    authored_at, committed_at = (clock.from_epoch(int(one or 0)) for one in (authored, committed))
    return Commit(
        sha, tuple(parents.split()), authored_at, committed_at, author, clean(subject), body
    )


def _parse_changes(fields: Iterator[str]) -> dict[str, list[ChangedFile]]:
    """Each commit's hash is followed by a record for each file, and then by the line counts."""
    found: dict[str, dict[str, ChangedFile]] = {}
    files: dict[str, ChangedFile] = {}
    for field in fields:
        if field.startswith(":"):
            _, _, old_blob, blob, status = field.split()
            old_path = next(fields)
            path = next(fields) if status.startswith("R") else old_path
            new, old = (one if one.strip("0") else None for one in (blob, old_blob))
            files[path] = ChangedFile(path, old_path, new, old)
        elif "\t" in field:
            added, removed, path = field.split("\t", 2)
            path = path or [next(fields), next(fields)][1]
            if added.isdecimal():
                files[path] = files[path]._replace(
                    lines_added=int(added), lines_removed=int(removed)
                )
        else:
            files = found[field] = {}
    return {sha: list(files.values()) for sha, files in found.items()}


def _parse_blame(printed: bytes) -> Iterator[tuple[int, LineOrigin]]:
    """Each stretch of lines has a header, some fields, and last its file's name."""
    stretch = rb"(?m)^([0-9a-f]{40,}) (\d+) (\d+) (\d+)\n(?:.*\n)*?"
    stretch += rb"(?:previous ([0-9a-f]+) (.*)\n)?filename (.*)\n"
    for sha, source, first, size, parent, old_path, path in re.findall(stretch, printed):
        version = Version(sha.decode(), _unquoted(path))
        previous = Version(parent.decode(), _unquoted(old_path)) if parent else None
        for offset in range(int(size)):
            yield int(first) - 1 + offset, LineOrigin(version, int(source) - 1 + offset, previous)


def _unquoted(path: bytes) -> str:
    if path.startswith(b'"'):
        path = codecs.decode(path[1:-1], "unicode_escape").encode("latin-1")
    return os.fsdecode(path)
