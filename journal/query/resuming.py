"""Where and how Claude Code can take a session up again."""

import shlex

from journal import paths
from journal.query.sessions import Session
from journal.transcript import layout


def directory(session: Session) -> str | None:
    """Claude Code finds a session only from the directory that it was launched in."""
    if layout.looks_encoded(session.launch_dir):
        return session.launch_path
    return session.project_path if paths.is_absolute(session.project_path) else None


def folder_name(session: Session) -> str:
    if layout.looks_encoded(session.launch_dir):
        return session.launch_dir
    return layout.encode(session.project_path)


def arguments(session: Session) -> list[str]:
    if session.id.startswith("-"):
        return [f"--resume={session.id}"]
    return ["--resume", session.id]


def shell_command(session: Session) -> str | None:
    """For a POSIX shell, or for PowerShell where the directory is a Windows one."""
    where = directory(session)
    if where is None or session.kind != "main":
        return None
    if paths.is_windows(where):
        given = " ".join(map(_for_powershell, arguments(session)))
        return f"Set-Location -LiteralPath {_for_powershell(where)}; claude {given}"
    return f"cd {shlex.quote(where)} && claude {shlex.join(arguments(session))}"


def _for_powershell(text: str) -> str:
    if text.isascii() and text.replace("-", "").isalnum():
        return text
    # PowerShell takes typographic quotes for the plain one.
    return "'" + "".join(char * 2 if char in "'‘’‚‛" else char for char in text) + "'"
