"""One repository on this disk, with the journal's edits of it."""

import re
import sqlite3
from collections.abc import Iterable, Mapping
from functools import cache

from journal.clock import END_OF_TIME
from journal.projects.repository import ChangedFile, Commit, Repository
from journal.tracing.checkouts import Checkouts
from journal.tracing.edit_log import EditLog
from journal.tracing.period import Period
from journal.tracing.text import Text

_TEXTS_KEPT = 500
_REVERTED = r"(?m)^This reverts commit ([0-9a-f]{7,64})"


class Workspace:
    """`until` is the end of the latest period that it will be asked about."""

    def __init__(
        self,
        db: sqlite3.Connection,
        aliases: Mapping[str, str],
        repository: Repository,
        until: str = END_OF_TIME,
    ) -> None:
        self.db = db
        self.repository = repository
        self.checkouts = Checkouts(db, aliases, repository.root, repository)
        self.edits = EditLog(db, self.checkouts, until)
        self._texts: dict[str | None, Text] = {}
        self._listed: dict[str, Commit] = {}
        self._listed_since = END_OF_TIME
        self.changed_files = cache(self._changed_files)
        self.tips = cache(repository.tips)
        self.period = cache(self._period)
        self.unseen_names = cache(self._unseen_names)

    def texts(self, names: Iterable[str | None]) -> dict[str | None, Text]:
        """Read blobs. None, and a name that git lacks, give an empty text."""
        if len(self._texts) > _TEXTS_KEPT:
            self._texts = {}
        wanted = set(names) - self._texts.keys()
        read = self.repository.texts(filter(None, wanted))
        self._texts |= {name: Text(read.get(name or "", "")) for name in wanted}
        return self._texts

    def texts_of(self, files: Iterable[ChangedFile]) -> dict[str | None, Text]:
        """Read the blobs of these files from before and after their change."""
        return self.texts(blob for file in files for blob in (file.old_blob, file.blob))

    def commits_since(self, moment: str) -> list[Commit]:
        """List all but merges, on every branch and tag, the latest first."""
        if moment < self._listed_since:
            self._listed_since = moment
            self._listed = {one.sha: one for one in self.repository.commits_since(moment)}
        return [one for one in self._listed.values() if one.committed_at >= moment]

    def _changed_files(self, commit: Commit) -> list[ChangedFile]:
        if self.repository.lacks_parents_of(commit):
            return []
        return self.repository.changed_files([commit]).get(commit.sha, [])

    def _period(self, commit: Commit) -> Period:
        parents = [self._listed[sha] for sha in commit.parents[:1] if sha in self._listed]
        parents = parents or self.repository.commits(commit.parents[:1])
        previous_at = parents[0].authored_at if parents else ""
        period = Period.of(commit.authored_at, commit.committed_at, previous_at)
        # A revert brings back lines that an earlier commit has had already.
        reverted = self.repository.commits(re.findall(_REVERTED, commit.body))
        return period._replace(start=max([period.start, *(one.authored_at for one in reverted)]))

    def _unseen_names(self, commit: Commit) -> set[str]:
        """Name the files that sessions had just written, and that git never saw by those names."""
        written = self.edits.written_lately(self.period(commit))
        for sha in (commit.sha, *commit.parents[:1]):
            written -= set(self.repository.files(sha) if written else ())
        return written
