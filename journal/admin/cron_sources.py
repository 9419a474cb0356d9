"""Seeing to it that a new crontab line drops no source that the earlier one read."""

import shlex
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from journal import files
from journal.admin import cron, self_invocation, source_list
from journal.agents import registry
from journal.config import CONFIG_VARIABLE, Config, config_path, configured_sources, load
from journal.errors import JournalError
from journal.ingest import sources
from journal.model.sources import Source


class Handover(NamedTuple):
    kept: list[Path]  # these are now added sources
    warning: str | None = None


class _Job(NamedTuple):
    journal: Path
    config_file: Path
    sources: list[Source]


def keep(config: Config, earlier_line: str | None) -> Handover:
    """Add the sources that only the earlier line read, or say why they will not be read.

    They are not moved to another journal, or put under another config file's `exclude`.
    """
    if earlier_line is None:
        return Handover([])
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
    return Handover([source.path for source in dropped])


def other_journal(config: Config, line: str) -> Path | None:
    """Return the journal that a line feeds, if that is not this one."""
    with suppress(ValueError):
        return self_invocation.other_journal(config, shlex.split(line.removesuffix(cron.MARK)))
    return None


def _parse(config: Config, line: str) -> _Job:
    """Raise ValueError for a line that has been changed beyond recognition."""
    words = shlex.split(line.removesuffix(cron.MARK))
    start = words.index("ingest")
    environment = dict(word.split("=", 1) for word in words[:start] if "=" in word)
    journal = self_invocation.journal_in(words) or config.db
    config_file = files.absolute(environment.get(CONFIG_VARIABLE, config_path()))
    if named := _paths_named(words[start + 1 :], journal):
        return _Job(journal, config_file, list(map(sources.resolve, named)))
    folders = [
        environment[name] for name in registry.default().environment() if name in environment
    ]
    own = configured_sources(config_file) or map(files.absolute, folders)
    read = map(sources.resolve, [*own, *load(journal, config_file).added_sources])
    # A default folder that was never used is no loss.
    return _Job(journal, config_file, [one for one in dict.fromkeys(read) if sources.exists(one)])


def _paths_named(arguments: list[str], journal: Path) -> list[Path]:
    """Return the folders that the user has written into the line."""
    named = (files.absolute(word) for word in arguments if word.startswith(("/", "~")))
    return [path for path in named if path != journal and path.is_dir()]


def _names(listed: list[Source]) -> str:
    return ", ".join(str(source.path) for source in listed) or "its sources"
