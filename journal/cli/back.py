"""`journal restore` and `journal resume`: the way back into Claude Code."""

import os
import shutil
import subprocess
import sys
from typing import Annotated

import typer

from journal.cli import opening, options, output
from journal.config import Config, absolute
from journal.errors import JournalError
from journal.model.sessions import ResumeCommand
from journal.query import resume_command, sessions
from journal.text import count


def restore(
    config: Config,
    session_id: options.SessionId,
    to: Annotated[
        str | None, options.text("--to", "DIR", "Write here instead of where Claude Code looks.")
    ] = None,
    as_json: options.Json = False,
) -> int:
    """Write a session's files back from the archive."""
    from journal.admin import restore as restoring

    with opening.reading(config) as db:
        files = restoring.restore(db, sessions.find(db, session_id), absolute(to) if to else None)
    if as_json:
        output.write_json(files)
    for file in files:
        if file.status == "written" and not as_json:
            output.write(output.paint(file.path))
        elif file.status == "present":
            output.note(f"{file.path} is there already.")
        elif file.status == "differs":
            output.note(
                f"{file.path} exists and differs, so it is left. Restore --to another folder.",
                "yellow",
            )
        if file.loss:
            output.note(f"warning: {file.loss}", "yellow")
        if file.other_generations:
            others = count(file.other_generations, "other generation")
            output.note(
                f"The archive has {others} of {file.path}. The longest is the one restored."
            )
    return int(any(file.status == "differs" or file.loss for file in files))


def resume(
    config: Config,
    session_id: options.SessionId,
    only_print: Annotated[bool, typer.Option("--print", help="Print the command instead.")] = False,
) -> int:
    """Take a session up again in Claude Code.

    If Claude Code has deleted its transcript, that is restored first.
    """
    from journal.admin import restore as restoring

    with opening.reading(config) as db:
        session = sessions.find_root(db, session_id)
        directory, command = _way_back(session)
        if not os.path.isdir(directory):
            missing = f"The session was launched in {directory}, which no longer exists here."
            missing += " Claude Code finds it only from there, so make that directory again."
            if not only_print:
                raise JournalError(missing)
            output.note(missing, "yellow")
        claude = shutil.which("claude")
        if not (claude or only_print):
            raise JournalError(
                "There is no `claude` on your PATH. Install Claude Code, or use --print."
            )
        files = restoring.restore(db, session)
    if files[0].status == "lost":
        raise JournalError(
            f"The archive has lost the transcript. `journal show {session.id}` has what is left."
        )
    for loss in filter(None, (file.loss for file in files)):
        output.note(f"warning: {loss}", "yellow")
    if written := [file for file in files if file.status == "written"]:
        output.note(f"Restored {count(len(written), 'file')} from the archive.")
    if files[0].status == "differs":
        output.note(
            f"{files[0].path} is not what the archive holds, and Claude Code will read it as it "
            "is. To resume the longest version, move it away first.",
            "yellow",
        )
    if only_print or not claude:
        output.write(output.paint(command) if sys.stdout.isatty() else command)
        return 0
    arguments = [os.path.abspath(claude), *_resume(session).arguments]
    if os.name != "nt":
        os.chdir(directory)
        os.execve(arguments[0], arguments, {**os.environ, "PWD": directory})
    return subprocess.run(arguments, cwd=directory).returncode


def _way_back(session: sessions.Session) -> tuple[str, str]:
    if session.kind == "history":
        raise JournalError(f"Only the prompts of {session.id} are known, so it cannot be resumed.")
    if session.kind != "main":
        raise JournalError(f"{session.id} is a subagent whose parent is not in the journal.")
    directory, command = _resume(session).directory, resume_command.shell_command(session)
    if directory is None or command is None:
        raise JournalError(
            f"The directory that this session was launched in is not known, only its encoded name "
            f"{session.launch_dir}.\nRun `journal restore {session.id}`, then `claude --resume "
            f"{session.id}` in that directory."
        )
    return directory, command


def _resume(session: sessions.Session) -> ResumeCommand:
    command = resume_command.of(session)
    if command is None:
        raise JournalError(f"The agent of {session.id} has no command to resume a session.")
    return command
