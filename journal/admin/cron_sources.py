"""Seeing to it that a new crontab line drops no source that the earlier one read."""

import os
import re
import shlex
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from journal import files
from journal.admin import cron, self_invocation, source_list
from journal.agents import registry
from journal.config import CONFIG_VARIABLE, Config, config_path, configured_sources, load
from journal.errors import JournalError
from journal.ingest import sources
from journal.model.sources import Source
from journal.query import journal_status
from journal.store import database

# A redirection, or the start of another command.
_SHELL_OPERATOR = re.compile(r"[0-9]?[<>|&;]")


class Handover(NamedTuple):
    kept: list[Path]  # these are now added sources
    warning: str | None = None


class _Job(NamedTuple):
    journal: Path
    config_file: Path
    sources: list[Source]


def keep(config: Config, earlier_line: str) -> Handover:
    """Add the sources that only the earlier line read, or say why they will not be read.

    They are not moved to another journal, or put under another config file's `exclude`.
    """
    config = load(config.db)
    try:
        job = _parse(config, earlier_line)
        dropped = [source for source in job.sources if not source_list.is_read(config, source)]
        if not files.is_same(job.journal, config.db):
            return Handover(
                [],
                f"The earlier line fed {job.journal} from {_names(job.sources)}. "
                "Cron no longer keeps that journal current.",
            )
        if dropped and not files.is_same(job.config_file, config_path()):
            return Handover(
                [],
                f"The earlier line read {_names(dropped)}, with the config file {job.config_file}. "
                "This one does not. `journal sources add` what it should go on reading.",
            )
        for source in dropped:
            source_list.remember(load(config.db), source)
    except (JournalError, ValueError):
        return Handover([], f"Check that all that the earlier line read still is: {earlier_line}")
    lapsed = self_invocation.other_config_file(_words(earlier_line))
    warning = (
        f"Cron no longer goes by the config file {lapsed}, or its `exclude`. "
        f"To keep that, run this again with {CONFIG_VARIABLE} set to it."
    )
    return Handover([source.path for source in dropped], warning if lapsed else None)


def reads(config: Config, source: Source) -> bool:
    """Does a line in the crontab have this journal read a source?"""
    with suppress(JournalError, ValueError):
        lines = cron.all_installed()
        jobs = (_parse(config, line) for line in lines if not other_journal(config, line))
        return source_list.is_covered(source, (s for job in jobs for s in job.sources))
    return False


def other_journal(config: Config, line: str) -> Path | None:
    """Return the journal that a line feeds, if that is not this one."""
    with suppress(ValueError):
        return self_invocation.other_journal(config, _words(line))
    return None


def _words(line: str) -> list[str]:
    return shlex.split(line.removesuffix(cron.MARK))


def _parse(config: Config, line: str) -> _Job:
    """Raise ValueError for a line that has been changed beyond recognition."""
    words = _words(line)
    journal = self_invocation.journal_in(words) or config.db
    config_file = self_invocation.config_file_in(words) or config_path()
    if named := _paths_named(words[words.index("ingest") + 1 :], journal):
        return _Job(journal, config_file, list(map(sources.resolve, named)))
    variables = registry.default().environment()
    folders = filter(None, (self_invocation.path_in(words, variable=name) for name in variables))
    own = configured_sources(config_file) or folders
    theirs = load(journal, config_file)
    read = dict.fromkeys(sources.of(theirs, path) for path in [*own, *theirs.added_sources])
    # A default folder that was never used is no loss. One that is only away just now is.
    used = [one for one in read if sources.exists(one) or _was_read(config, one)]
    return _Job(journal, config_file, used)


def _paths_named(arguments: list[str], journal: Path) -> list[Path]:
    """Return the folders that the user has written into the line."""
    own = takewhile(lambda word: not _SHELL_OPERATOR.match(word), arguments)
    words = map(os.path.expandvars, own)
    named = (files.absolute(word) for word in words if word.startswith(("/", "~")))
    return [path for path in named if path != journal]


def _was_read(config: Config, source: Source) -> bool:
    if not os.path.exists(config.db):
        return False
    with database.reading(config.db) as db:
        read = journal_status.sources_read(db)
    return any(Path(path).is_relative_to(source.path) for path in read)


def _names(listed: list[Source]) -> str:
    return ", ".join(str(source.path) for source in listed) or "its sources"
