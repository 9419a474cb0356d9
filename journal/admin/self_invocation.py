"""The command line by which another program runs this journal, whatever its environment."""

import os
import shlex
import sys
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from journal import files
from journal.agents import registry
from journal.config import CONFIG_VARIABLE, Config, config_path


def program() -> list[str]:
    script = os.path.join(
        os.path.dirname(sys.executable), "journal.exe" if os.name == "nt" else "journal"
    )
    return [script] if os.path.isfile(script) else [sys.executable, "-m", "journal"]


def arguments(config: Config, *command: str) -> list[str]:
    return [*program(), *command, "--db", str(config.db)]


def environment() -> dict[str, str]:
    return {**registry.default().environment(), CONFIG_VARIABLE: str(config_path())}


def shell_line(config: Config, *command: str) -> str:
    settings = [f"{name}={shlex.quote(value)}" for name, value in environment().items()]
    return " ".join([*settings, shlex.join(arguments(config, *command))])


def journal_in(command_line: Sequence[str]) -> Path | None:
    """Return the journal that such a command line names."""
    return path_in(command_line, option="--db")


def config_file_in(command_line: Sequence[str]) -> Path | None:
    return path_in(command_line, option="--config", variable=CONFIG_VARIABLE)


def path_in(
    command_line: Sequence[str], *, option: str | None = None, variable: str | None = None
) -> Path | None:
    """Return the path that a variable is set to in a command line, or that an option is given."""
    settings = (word.partition("=") for word in command_line)
    named = [value for name, _, value in settings if name == variable]
    named += [value for name, value in pairwise(command_line) if name == option]
    return files.absolute(os.path.expandvars(named[-1])) if named else None


def other_journal(config: Config, command_line: Sequence[str]) -> Path | None:
    """Return the journal that a command line feeds, if that is not this one."""
    journal = journal_in(command_line)
    return journal if journal and not files.is_same(journal, config.db) else None


def other_config_file(command_line: Sequence[str]) -> Path | None:
    """Return the config file that a command line names, if it exists and is not the one in use."""
    file = config_file_in(command_line)
    return file if file and file.is_file() and not files.is_same(file, config_path()) else None
