"""Where Claude Code looks for a session, and the command that continues one."""

from pathlib import Path

from journal import paths
from journal.agents.claude_code import layout
from journal.agents.claude_code.launch_dirs import LAUNCH_DIRS
from journal.model.sessions import Launch, ResumeCommand


def restore_folder(launch: Launch, chosen: Path | None) -> Path:
    """In a `projects` folder, the files go in the folder of the session's launch directory."""
    folder = chosen or layout.config_folder() / layout.PROJECTS_FOLDER
    if folder.name != layout.PROJECTS_FOLDER:
        return folder
    if LAUNCH_DIRS.is_encoded(launch.launch_dir):
        return folder / launch.launch_dir
    return folder / LAUNCH_DIRS.encode(launch.project_path)


def command(launch: Launch) -> ResumeCommand:
    # On its own, an id that starts with a dash would be read as an option.
    if launch.session_id.startswith("-"):
        arguments = [f"--resume={launch.session_id}"]
    else:
        arguments = ["--resume", launch.session_id]
    return ResumeCommand("claude", arguments, _directory(launch))


def _directory(launch: Launch) -> str | None:
    """Claude Code finds a session only from the directory that it was launched in."""
    if LAUNCH_DIRS.is_encoded(launch.launch_dir):
        return launch.launch_path
    return launch.project_path if paths.is_absolute(launch.project_path) else None
