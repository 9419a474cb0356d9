"""Continuing a session in its agent: finding or restoring its files, and starting the agent."""

import os
import shutil
import sqlite3
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from journal.admin import restore, transcript_versions
from journal.admin.restore import RestoreStatus
from journal.agents import registry
from journal.agents.base import Agent
from journal.errors import JournalError
from journal.model.kinds import SessionKind
from journal.model.sessions import Launch, ResumeCommand, TranscriptCopy
from journal.query import resume_command, sessions
from journal.query.sessions import Session
from journal.store.archive import Generation


class PreparedResume(NamedTuple):
    directory: str
    command_line: list[str]  # the program, then its arguments
    environment: Mapping[str, str | None]  # see `ResumeCommand`
    shell_command: str  # all of that, for a person to run
    files_restored: int
    warnings: list[str]


class _Files(NamedTuple):
    transcript: Path | None = None  # None if only the agent knows where it is
    restored: int = 0
    warnings: tuple[str, ...] = ()


def prepare(db: sqlite3.Connection, id_prefix: str, *, will_run: bool) -> PreparedResume:
    """Check that a session can be resumed, and restore what is needed for that.

    The agent's program needs to exist here only if the command `will_run`.
    """
    session = sessions.find_root(db, id_prefix)
    agent = registry.get(session.agent)
    latest = transcript_versions.latest_in_archive(db, agent, session.id)
    launch = resume_command.launch_of(db, session, latest)
    program = _command(session, launch).program
    if will_run:
        program = _find_program(program, agent.title)
    files = _provide_files(db, session, launch, latest, will_run=will_run)
    command = _command(session, launch._replace(transcript=files.transcript))
    directory, warning = _start_directory(command, session)
    return PreparedResume(
        directory=directory,
        command_line=[program, *command.arguments],
        environment=command.environment,
        shell_command=resume_command.shell_command(command, directory),
        files_restored=files.restored,
        warnings=[*files.warnings, *filter(None, [warning])],
    )


def run(prepared: PreparedResume) -> int:
    """Replace this process with the agent. On Windows, wait for it and return its exit status."""
    variables = {**os.environ, **prepared.environment, "PWD": prepared.directory}
    environment = {name: value for name, value in variables.items() if value is not None}
    if os.name != "nt":
        os.chdir(prepared.directory)
        os.execve(prepared.command_line[0], prepared.command_line, environment)
    return subprocess.run(prepared.command_line, cwd=prepared.directory, env=environment).returncode


def _command(session: Session, launch: Launch) -> ResumeCommand:
    if session.kind == SessionKind.HISTORY:
        raise JournalError(f"Only the prompts of {session.id} are known, so it cannot be resumed.")
    if session.kind != SessionKind.MAIN:
        raise JournalError(f"{session.id} is a subagent whose parent is not in the journal.")
    agent = registry.get(session.agent)
    command = agent.resume(launch)
    if command is None:
        raise JournalError(f"{agent.title} has no command to resume a session.")
    return command


def _start_directory(command: ResumeCommand, session: Session) -> tuple[str, str | None]:
    """Return where to start, and why, if that is not where the session was launched."""
    if directory := resume_command.existing_directory(command.directory):
        return directory, None
    cause = "The directory that the session was launched in is not known"
    if command.directory:
        cause = f"The session was launched in {command.directory}, which no longer exists here"
    if project := resume_command.existing_directory(session.project_path):
        return project, f"{cause}. It starts in its project, {project}."
    directory = os.getcwd() if _has_current_directory() else str(Path.home())
    return directory, f"{cause}. It starts in {directory} instead."


def _has_current_directory() -> bool:
    """One may be standing in the very worktree that has been removed."""
    try:
        return bool(os.getcwd())
    except OSError:
        return False


def _provide_files(
    db: sqlite3.Connection,
    session: Session,
    launch: Launch,
    latest: Generation | None,
    *,
    will_run: bool,
) -> _Files:
    """Use the copy of the transcript that has the latest turns. Make one only if there is none."""
    agent = registry.get(session.agent)
    if agent.restore_folder(launch, None) is None:
        if session.source_missing:
            raise JournalError(
                f"{agent.title} no longer has this session, and journal cannot put it back. "
                f"`journal export {session.id}` writes it out."
            )
        return _Files()
    on_disk = {
        copy: transcript_versions.last_turn_on_disk(agent, copy.path)
        for copy in agent.find_transcripts(launch)
    }
    due = transcript_versions.last_turn_in_archive(db, agent, latest) if latest else ""
    usable = (copy for copy in on_disk if _is_usable(agent, copy, on_disk[copy], due))
    best = max(usable, key=lambda one: (on_disk[one], one.is_in_account, one.is_own), default=None)
    if best is None:
        return _restore(db, session, launch, latest)
    if transcript_versions.original_path(agent, best.path) != best.path:
        return _Files(transcript_versions.put_back(agent, best.path), restored=1)
    launch = launch._replace(transcript=best.path)
    if latest and on_disk[best] < due:
        # A session may have gone on in a second file, and only that is missing.
        if not best.path.name.startswith(Path(latest.name).name):
            return _restore(db, session, launch, latest)
        return _catch_up(db, agent, session, launch, latest)
    if not best.is_own:
        warning = f"Its own account no longer has its latest turns, so {best.path} is used."
        return _Files(best.path, warnings=(warning,))
    # Where it has moved since it was seen, its subagents' transcripts may just have stayed behind.
    if will_run and best.is_in_account and best.path in launch.seen_here[:1]:
        restored = restore.side_files(db, session, launch)
        return _Files(best.path, sum(file.status == RestoreStatus.WRITTEN for file in restored))
    return _Files(best.path)


def _is_usable(agent: Agent, copy: TranscriptCopy, last_turn: str, due: str) -> bool:
    """`due` is the archive's last turn. A backup is used only for turns that the archive lacks."""
    if copy.is_in_account and copy.is_own:
        return True
    if (original := transcript_versions.original_path(agent, copy.path)) != copy.path:
        return last_turn > due and transcript_versions.is_vacant(original)
    return last_turn >= due if copy.is_in_account or copy.is_own else last_turn > due


def _catch_up(
    db: sqlite3.Connection, agent: Agent, session: Session, launch: Launch, latest: Generation
) -> _Files:
    assert launch.transcript
    if not transcript_versions.catch_up(db, agent, launch.transcript, latest):
        warning = (
            f"{launch.transcript} lacks turns that the archive holds, and {agent.title} will read "
            "it as it is. To have those, move it away and resume again."
        )
        return _Files(launch.transcript, warnings=(warning,))
    files = _restore(db, session, launch, latest)
    return files._replace(restored=files.restored + 1)


def _restore(
    db: sqlite3.Connection, session: Session, launch: Launch, latest: Generation | None
) -> _Files:
    files = restore.with_transcript(db, session, launch, latest)
    if not files or files[0].status == RestoreStatus.LOST:
        raise JournalError(
            f"The archive has lost the transcript. `journal show {session.id}` has what is left."
        )
    warnings = [file.loss for file in files if file.loss]
    if files[0].status == RestoreStatus.DIFFERS:
        warnings.append(f"{files[0].path} is not what the archive holds, and is read as it is.")
    folder = Path(files[0].path).parent
    if launch.seen_here and folder not in (path.parent for path in launch.seen_here):
        warnings.append(f"It came from {launch.seen_here[0].parent}, and is restored to {folder}.")
    written = sum(file.status == RestoreStatus.WRITTEN for file in files)
    return _Files(Path(files[0].path), written, tuple(warnings))


def _find_program(program: str, agent: str) -> str:
    """Return an absolute path, since the program is run from another directory."""
    found = shutil.which(program)
    if not found:
        raise JournalError(
            f"There is no `{program}` on your PATH. Install {agent}, or use --print."
        )
    return os.path.abspath(found)
