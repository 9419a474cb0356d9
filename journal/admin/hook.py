"""Installing the hook by which an agent has each turn ingested, in each account that is read."""

import os
from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import NamedTuple

from journal import files
from journal.admin import self_invocation
from journal.agents import registry
from journal.agents.capabilities import InstalledHook, Settings
from journal.config import CONFIG_VARIABLE, Config, config_path
from journal.errors import JournalError
from journal.ingest import sources
from journal.model.sources import Source

# Enough for an ordinary ingest to finish. Only at a session's end does the person wait for it.
_WAIT_SECONDS = 10


class Outcome(Enum):
    ADDED = auto()
    UPDATED = auto()
    PRESENT = auto()
    REMOVED = auto()
    ABSENT = auto()
    SKIPPED = auto()


class Change(NamedTuple):
    file: Path
    outcome: Outcome
    warning: str | None = None  # why it was skipped, or what the earlier hook did differently


def agent_settings() -> Settings:
    settings = registry.default().settings()
    assert settings
    return settings


def settings_files(config: Config) -> list[Path]:
    """List the settings of the account in use, and then those of each other one that is read."""
    settings = agent_settings()
    others = filter(None, map(settings.path_for, sources.configured(config)))
    unique: dict[Path, Path] = {}
    for file in (settings.path(), *others):
        unique.setdefault(files.identity(file), file)
    return list(unique.values())


def install(config: Config) -> list[Change]:
    own, *others = settings_files(config)
    return [_install(config, own), *(_in_other_account(config, file, _install) for file in others)]


def remove(config: Config) -> list[Change]:
    own, *others = settings_files(config)
    return [_remove(config, own), *(_in_other_account(config, file, _remove) for file in others)]


def follow_added(config: Config, source: Source) -> list[Change]:
    """Put the hook in a new source's account, if it is in another."""
    file = agent_settings().path_for(source)
    if file is None or not any(map(partial(_own_hook, config), settings_files(config))):
        return []
    change = _in_other_account(config, file, _install)
    return [] if change.outcome == Outcome.PRESENT else [change]


def follow_removed(config: Config, source: Source) -> list[Change]:
    """Take the hook out of an account that is no longer read, unless others share its settings."""
    file = agent_settings().path_for(source)
    if file is None or any(files.is_same(file, one) for one in settings_files(config)):
        return []
    return [_in_other_account(config, file, _remove)] if _own_hook(config, file) else []


def _own_hook(config: Config, file: Path) -> InstalledHook | None:
    """Return the hook in a settings file, if it feeds this journal."""
    try:
        hook = agent_settings().installed_hook(file)
    except JournalError:
        return None
    return None if hook and self_invocation.other_journal(config, hook.command_line) else hook


def _install(config: Config, file: Path) -> Change:
    settings = agent_settings()
    before = settings.installed_hook(file)
    options = ("--config", str(_config_file(config, file)), "--wait", str(_WAIT_SECONDS))
    is_changed = settings.install_hook(file, self_invocation.arguments(config, "hook", *options))
    if before is None:
        return Change(file, Outcome.ADDED)
    after = settings.installed_hook(file) or before
    outcome = Outcome.UPDATED if is_changed else Outcome.PRESENT
    return Change(file, outcome, _difference(config, before.command_line, after.command_line))


def _config_file(config: Config, file: Path) -> Path:
    """An installed hook's `exclude` must not lapse just because this shell lacks the variable."""
    for one in () if os.environ.get(CONFIG_VARIABLE) else (file, *settings_files(config)):
        if hook := _own_hook(config, one):
            return self_invocation.other_config_file(hook.command_line) or config_path()
    return config_path()


def _difference(config: Config, before: list[str], after: list[str]) -> str | None:
    if journal := self_invocation.other_journal(config, after):
        return f"That hook's command has been edited, so it was kept. It feeds {journal}."
    if journal := self_invocation.other_journal(config, before):
        return f"That hook fed {journal}. It now feeds {config.db} instead."
    earlier = self_invocation.other_config_file(before)
    if earlier and earlier != self_invocation.config_file_in(after):
        return f"That hook no longer goes by the config file {earlier}."
    return None


def _remove(_config: Config, file: Path) -> Change:
    return Change(file, Outcome.REMOVED if agent_settings().remove_hook(file) else Outcome.ABSENT)


def _in_other_account(
    config: Config, file: Path, action: Callable[[Config, Path], Change]
) -> Change:
    """Change an account that is not in use. Its faults stop nothing, and it may have a journal."""
    try:
        hook = agent_settings().installed_hook(file)
        if journal := hook and self_invocation.other_journal(config, hook.command_line):
            reason = f"The hook in {file} feeds {journal}, so it was left as it is."
            return Change(file, Outcome.SKIPPED, reason)
        return action(config, file)
    except JournalError as error:
        return Change(file, Outcome.SKIPPED, str(error))
