"""The command that continues a session in its agent."""

import os
import shlex
import sqlite3
from pathlib import Path

from journal import files, paths
from journal.agents import registry
from journal.model.kinds import FileRole, SessionKind
from journal.model.sessions import Launch, ResumeCommand
from journal.query.sessions import Session
from journal.store import known_sources, machines, sightings
from journal.store.archive import Generation


def launch_of(db: sqlite3.Connection, session: Session, latest: Generation | None = None) -> Launch:
    """For a subagent, the places are those of its main session's transcript.

    `latest` is the generation with the latest turns, where that is known.
    """
    machine_id = machines.own_id(db)
    seen = sightings.of_session(db, session.parent_id or session.id, FileRole.TRANSCRIPT)[::-1]
    seen.sort(key=lambda one: one.signature == sightings.GONE)
    if latest:
        seen.sort(key=lambda one: (one.file_id, one.size) != (latest.id, latest.size))
    return Launch(
        session.id,
        session.project_path,
        session.launch_dir,
        session.launch_path,
        seen_here=[Path(one.path) for one in seen if one.machine_id == machine_id],
        seen_elsewhere=[one.path for one in seen if one.machine_id != machine_id],
        default_sources=list(map(Path, known_sources.once_default(db, machine_id))),
        sources=sorted(map(Path, known_sources.paths(db, machine_id))),
    )


def existing_directory(*directories: str | None) -> str | None:
    """Return the first that this machine has, as its disk spells it."""
    spelled = (files.as_on_disk(one) for one in directories if one and os.path.isabs(one))
    return next(filter(os.path.isdir, spelled), None)


def for_display(db: sqlite3.Connection, session: Session) -> str | None:
    """Return a command to copy, or None for a session that its agent cannot resume."""
    if session.kind != SessionKind.MAIN:
        return None
    command = registry.get(session.agent).resume(launch_of(db, session))
    if command is None:
        return None
    # The reader may be at another machine, so a directory that is not here may still be right.
    directory = existing_directory(command.directory, session.project_path) or command.directory
    return shell_command(command, directory) if directory else None


def shell_command(command: ResumeCommand, directory: str) -> str:
    """Return the command for a POSIX shell, or for PowerShell if its directory is a Windows one."""
    words, variables = [command.program, *command.arguments], command.environment.items()
    if paths.is_windows(directory):
        steps = [
            f"Set-Location -LiteralPath {_quote_for_powershell(directory)}",
            *(f"$env:{name} = {_quote_for_powershell(value or '')}" for name, value in variables),
            " ".join(map(_quote_for_powershell, words)),
        ]
        return "; ".join(steps)
    settings = [f"{name}={shlex.quote(value)}" for name, value in variables if value]
    settings += [f"env -u {name}" for name, value in variables if value is None]
    return " ".join([f"cd {shlex.quote(directory)} &&", *settings, shlex.join(words)])


def _quote_for_powershell(text: str) -> str:
    if text.isascii() and text.replace("-", "").isalnum():
        return text
    # PowerShell takes typographic quotes for the plain one.
    return "'" + "".join(char * 2 if char in "'‘’‚‛" else char for char in text) + "'"
