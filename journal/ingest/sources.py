"""From a path that the user or the config names to the source that some agent makes of it."""

import os
from itertools import product
from pathlib import Path

from journal.agents import registry
from journal.config import Config
from journal.errors import JournalError
from journal.ingest.scan import Scan
from journal.model.sources import Source
from journal.text import without_surrogates


def configured(config: Config) -> list[Source]:
    return [of(config, path) for path in config.sources]


def of(config: Config, path: Path) -> Source:
    """Like `resolve`, except that an added source stays with the agent that it was added for."""
    added = config.added_sources.get(path)
    if added is None or added.agent == registry.DEFAULT:
        return resolve(path)
    source = registry.get(added.agent).source_at(path) or Source(added.agent, path)
    return source._replace(was_default=added.is_account)


def resolve(path: Path) -> Source:
    """Ask each agent. The default one takes any folder, so it is not given a part of another's."""
    default = registry.default()
    is_default_path = any(path.is_relative_to(own) for own in default.default_paths())
    others = [] if is_default_path else registry.others()
    for agent in others:
        if source := agent.source_at(path):
            return source
    for folder, agent in product(path.parents, others):
        if agent.owns(folder):
            raise JournalError(
                f"{path} is a part of {agent.title}'s folder that cannot be read on its own. "
                f"Name {folder} instead."
            )
    source = default.source_at(path)
    assert source
    return source


def try_resolve(path: Path) -> Source | None:
    """Return None for a path that no agent can read."""
    try:
        return resolve(path)
    except JournalError:
        return None


def exists(source: Source) -> bool:
    return os.path.exists(source.path) or has_history(source)


def require(wanted: list[Source], read_before: set[str], *, every: bool) -> None:
    """Raise unless `every` source, or else at least one, exists or has been read before.

    A source that was never there is a mistake. One that has gone is only a problem to report.
    """
    missing = [one for one in wanted if not exists(one) and str(one.path) not in read_before]
    if missing and (every or len(missing) == len(wanted)):
        raise JournalError(
            f"There are no transcripts at {missing[0].path}: it does not exist. "
            "Name another place with `journal ingest PATH`. `journal sources` suggests some."
        )


def is_default(source: Source) -> bool:
    """Is this where its agent keeps sessions, going by the environment now or when added?"""
    return source.was_default or source.path in registry.get(source.agent).default_paths()


def has_history(source: Source) -> bool:
    return source.history_file is not None and os.path.isfile(source.history_file)


def prefixes(source: Source) -> list[str]:
    """Return what the stored paths of a source's transcripts and side files start with."""
    found = [str(source.path) if source.is_file else os.path.join(source.path, "")]
    if source.side_folder:
        found.append(os.path.join(source.side_folder, ""))
    if source.copies_prefix:
        found.append(source.copies_prefix)
    return [without_surrogates(prefix) for prefix in found]


def has_transcripts(config: Config) -> bool:
    """Would a first ingest of the configured sources find anything?"""
    scan, listed = Scan({}), configured(config)
    for source in listed:
        scan.add(source)
    return bool(scan.changed) or any(map(has_history, listed))


def is_transcript(path: Path) -> bool:
    """Does some agent take this for a file of sessions, whether or not it exists?"""
    source = try_resolve(path)
    return source is not None and source.is_file
