"""Continuing a session in its agent: the checks, restoring its files, and starting the agent."""

import os
import shlex
import shutil
import sqlite3
import subprocess
from typing import NamedTuple

from journal.admin import restore
from journal.admin.restore import Restored, RestoreStatus
from journal.agents import registry
from journal.errors import JournalError
from journal.model.kinds import SessionKind
from journal.model.sessions import ResumeCommand
from journal.query import resume_command, sessions
from journal.query.sessions import Session


class PreparedResume(NamedTuple):
    directory: str
    command_line: list[str]  # the program, then its arguments
    shell_command: str  # the same for a person to run, with the change of directory
    files_restored: int
    warnings: list[str]


def prepare(db: sqlite3.Connection, id_prefix: str, *, will_run: bool) -> PreparedResume:
    """Check that a session can be resumed, and restore those of its files that are missing.

    The directory and the agent's program need to exist here only if the command `will_run`.
    """
    session = sessions.find_root(db, id_prefix)
    command, agent = _command(session), registry.get(session.agent).title
    shell_command = resume_command.shell_command(session)
    if command.directory is None or shell_command is None:
        raise JournalError(
            "The directory that this session was launched in is not known, only its encoded name "
            f"{session.launch_dir}.\nRun `journal restore {session.id}`, then "
            f"`{shlex.join([command.program, *command.arguments])}` in that directory."
        )
    warnings = []
    if not os.path.isdir(command.directory):
        missing = (
            f"The session was launched in {command.directory}, which no longer exists here. "
            f"{agent} must be started there, so make that directory again."
        )
        if will_run:
            raise JournalError(missing)
        warnings.append(missing)
    program = _find_program(command.program, agent) if will_run else command.program
    files = _restore(db, session)
    warnings += _restore_warnings(files, agent)
    return PreparedResume(
        directory=command.directory,
        command_line=[program, *command.arguments],
        shell_command=shell_command,
        files_restored=sum(file.status == RestoreStatus.WRITTEN for file in files),
        warnings=warnings,
    )


def run(prepared: PreparedResume) -> int:
    """Replace this process with the agent. On Windows, wait for it and return its exit status."""
    if os.name != "nt":
        os.chdir(prepared.directory)
        environment = {**os.environ, "PWD": prepared.directory}
        os.execve(prepared.command_line[0], prepared.command_line, environment)
    return subprocess.run(prepared.command_line, cwd=prepared.directory).returncode


def _command(session: Session) -> ResumeCommand:
    if session.kind == SessionKind.HISTORY:
        raise JournalError(f"Only the prompts of {session.id} are known, so it cannot be resumed.")
    if session.kind != SessionKind.MAIN:
        raise JournalError(f"{session.id} is a subagent whose parent is not in the journal.")
    command = resume_command.of(session)
    if command is None:
        raise JournalError(
            f"{registry.get(session.agent).title} has no command to resume a session."
        )
    return command


def _restore(db: sqlite3.Connection, session: Session) -> list[Restored]:
    agent = registry.get(session.agent)
    if agent.restore_folder(session.launch, None) is None:
        if session.source_missing:
            raise JournalError(
                f"{agent.title} no longer has this session, and journal cannot put it back. "
                f"`journal export {session.id}` writes it out."
            )
        return []
    files = restore.restore(db, session)
    if files[0].status == RestoreStatus.LOST:
        raise JournalError(
            f"The archive has lost the transcript. `journal show {session.id}` has what is left."
        )
    return files


def _restore_warnings(files: list[Restored], agent: str) -> list[str]:
    warnings = [file.loss for file in files if file.loss]
    if files and files[0].status == RestoreStatus.DIFFERS:
        warnings.append(
            f"{files[0].path} is not what the archive holds, and {agent} will read it as it is. "
            "To resume the longest version, move it away first."
        )
    return warnings


def _find_program(program: str, agent: str) -> str:
    """Return an absolute path, since the program is run from another directory."""
    found = shutil.which(program)
    if not found:
        raise JournalError(
            f"There is no `{program}` on your PATH. Install {agent}, or use --print."
        )
    return os.path.abspath(found)
