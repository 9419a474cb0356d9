"""Where the journal reads from, where it could, and adding and removing a source."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from journal import clock, files, paths
from journal.agents import registry
from journal.config import AddedSource, Config, config_path, save_added_sources
from journal.errors import JournalError
from journal.ingest import sources
from journal.ingest.scan import Scan
from journal.model.kinds import FileRole, ProblemKind
from journal.model.sources import Place, Source
from journal.query import journal_status
from journal.store import database, known_sources, machines, problems
from journal.store.transactions import transaction


class Origin(StrEnum):
    DEFAULT = "default"  # where the agent keeps its sessions, going by the environment
    CONFIG = "config"
    ADDED = "added"


class Contents(NamedTuple):
    transcripts: int  # subagents' too
    last_change: str | None
    unreadable: dict[str, str]  # the reason, by path


class ReadSource(NamedTuple):
    path: str
    agent: str
    origin: Origin
    exists: bool
    transcripts: int
    sessions: int  # that the journal has from it
    last_change: str | None
    unreadable: dict[str, str]


class UnreadPlace(NamedTuple):
    path: str
    agent: str
    description: str
    transcripts: int
    last_change: str | None


class Listing(NamedTuple):
    sources: list[ReadSource]
    noticed: list[UnreadPlace]


def listing(config: Config) -> Listing:
    with database.reading(config.db) if os.path.exists(config.db) else nullcontext() as db:
        read = {source.path: source for source in sources.configured(config)}
        described = [_describe(db, one, _origin(config, one)) for one in read.values()]
        return Listing(described, unread_places(db, config))


def contents(source: Source) -> Contents:
    scan = Scan({})
    scan.add(source)
    transcripts = [unit.path for unit in scan.changed if unit.role == FileRole.TRANSCRIPT]
    times = []
    for path in set(transcripts):
        with suppress(OSError):
            times.append(os.path.getmtime(path))
    last_change = clock.from_epoch(max(times)) if times else None
    return Contents(len(transcripts), last_change, scan.unreadable)


def unread_places(db: sqlite3.Connection | None, config: Config) -> list[UnreadPlace]:
    """List the places with transcripts that an ingest does not read."""
    read = sources.configured(config)
    found = []
    for place in _places(db):
        source = None if place.path in config.added_sources else sources.try_resolve(place.path)
        is_place = source and (not source.is_file or sources.is_default(source))
        if source and is_place and not is_covered(source, read):
            read.append(source)
            transcripts, last_change, _ = contents(source)
            path, description = str(source.path), place.description
            found.append(UnreadPlace(path, source.agent, description, transcripts, last_change))
    return [place for place in found if place.transcripts]


def is_read(config: Config, source: Source) -> bool:
    return is_covered(source, sources.configured(config))


def is_covered(source: Source, others: Iterable[Source]) -> bool:
    return any(one.agent == source.agent and _is_inside(source.path, one.path) for one in others)


def _is_inside(path: Path, folder: Path) -> bool:
    return files.identity(path).is_relative_to(files.identity(folder))


def paths_meant(typed: str) -> list[Path]:
    """Take an agent's name for the places that it has here. Anything else is a path."""
    agent, path = registry.find(typed), files.absolute(typed)
    own = agent.default_paths() if agent else []
    if existing := list(filter(os.path.exists, own)):
        return existing
    if agent and not os.path.exists(path):
        raise JournalError(
            f"{agent.title} has no sessions here: {own[0]} does not exist. "
            "If they are elsewhere, name that place."
        )
    if typed.isalnum() and not os.path.exists(path):
        known = ", ".join(registry.names())
        raise JournalError(f"Cannot add {path}: it does not exist. The agents are {known}.")
    return [path]


def paths_of_other_agents() -> list[Path]:
    """List the places where they keep sessions here, going by the environment."""
    places = (path for agent in registry.others() for path in agent.default_paths())
    held = {path: contents(sources.resolve(path)) for path in places}
    return [path for path, found in held.items() if found.transcripts or found.unreadable]


def argument_for(place: UnreadPlace) -> str:
    """Return what to give to `journal sources add` for a place."""
    agent = registry.get(place.agent)
    is_own = agent.name != registry.DEFAULT and Path(place.path) in agent.default_paths()
    return agent.name if is_own else place.path


def added_paths_meant(config: Config, typed: str) -> list[Path]:
    """Take an agent's name for its added sources. Anything else is a path."""
    agent, path = registry.find(typed), files.absolute(typed)
    if not agent or any(_refers_to(path, added) for added in config.added_sources):
        return [path]
    if own := [path for path, one in config.added_sources.items() if one.agent == agent.name]:
        return own
    raise JournalError(f"No source of {agent.title} was added. `journal sources` lists them.")


def add(config: Config, path: Path) -> tuple[Source, bool]:
    """Check a path that the user has named, and remember it. Also return whether it is new."""
    path = Path(files.as_on_disk(str(path)))
    if not os.path.exists(path):
        raise JournalError(f"Cannot add {path}: it does not exist.")
    if paths.is_general(str(path)) or _is_inside(Path.home(), path):
        raise JournalError(
            f"{path} holds much besides transcripts. Name the folder that they are in: "
            "`journal sources` lists those that it has noticed."
        )
    source = sources.resolve(path)
    return source, remember(config, source)


def remember(config: Config, source: Source) -> bool:
    """The default source can be added too, since the default changes with the environment."""
    lasting = (one for one in sources.configured(config) if _origin(config, one) != Origin.DEFAULT)
    if is_new := not is_covered(source, lasting):
        added = AddedSource(source.agent, is_account=sources.is_default(source))
        save_added_sources(config.db, {**config.added_sources, source.path: added})
    return is_new


def remove(config: Config, path: Path) -> Source:
    """Stop reading a source that was added. What was read from it stays."""
    matching = [added for added in config.added_sources if _refers_to(path, added)]
    if not matching:
        raise JournalError(_why_not_removable(config, path))
    source = sources.of(config, matching[0])
    kept = {path: one for path, one in config.added_sources.items() if path not in matching}
    save_added_sources(config.db, kept)
    if os.path.exists(config.db):
        with database.without_lock(config.db) as db, transaction(db):
            for own in filter(None, (source.path, source.history_file)):
                known_sources.remove(db, machines.own_id(db), str(own))
                problems.clear(db, ProblemKind.MISSING_SOURCE, str(own))
    return source


def _refers_to(given: Path, listed: Path) -> bool:
    """A config folder stands for the source in it, also once both have gone."""
    source = sources.resolve(listed)
    names = [listed, source.path, source.config_folder if source.history_file else None]
    return any(files.is_same(given, name) for name in names if name)


def _why_not_removable(config: Config, path: Path) -> str:
    listed = next((one for one in config.sources if _refers_to(path, one)), None)
    if listed is None:
        return f"{path} is not one of the added sources. `journal sources` lists them."
    file = config_path()
    if _origin(config, sources.resolve(listed)) == Origin.DEFAULT:
        return f"{listed} is read by default. To read only others, set `sources` in {file}."
    return f"{listed} is named by `sources` in {file}. Remove it there."


def _origin(config: Config, source: Source) -> Origin:
    if any(_refers_to(source.path, added) for added in config.added_sources):
        return Origin.ADDED
    is_default = source.agent == registry.DEFAULT and sources.is_default(source)
    return Origin.DEFAULT if is_default else Origin.CONFIG


def _describe(db: sqlite3.Connection | None, source: Source, origin: Origin) -> ReadSource:
    prefix = sources.prefixes(source)[0]
    return ReadSource(
        path=str(source.path),
        agent=source.agent,
        origin=origin,
        exists=sources.exists(source),
        sessions=journal_status.source_coverage(db, prefix).sessions if db else 0,
        **contents(source)._asdict(),
    )


def _places(db: sqlite3.Connection | None) -> Iterator[Place]:
    for agent in registry.every():
        yield from agent.places()
    for path in sorted(journal_status.sources_read(db)) if db else ():
        yield Place(Path(path), "a folder that was ingested before")
