"""The command line by which another program runs this journal, whatever its environment."""

import os
import shlex
import subprocess
import sys

from journal.agents import registry
from journal.config import Config, config_path


def program() -> list[str]:
    script = os.path.join(
        os.path.dirname(sys.executable), "journal.exe" if os.name == "nt" else "journal"
    )
    return [script] if os.path.isfile(script) else [sys.executable, "-m", "journal"]


def arguments(config: Config, *command: str) -> list[str]:
    return [*program(), *command, "--db", str(config.db)]


def environment() -> dict[str, str]:
    return {**registry.default().environment(), "JOURNAL_CONFIG": str(config_path())}


def shell_line(config: Config, *command: str) -> str:
    if os.name == "nt":
        return subprocess.list2cmdline(
            [word.replace("\\", "/") for word in arguments(config, *command)]
        )
    settings = [f"{name}={shlex.quote(value)}" for name, value in environment().items()]
    return " ".join([*settings, shlex.join(arguments(config, *command))])
