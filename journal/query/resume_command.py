"""The command that continues a session in its agent."""

import shlex

from journal import paths
from journal.agents import registry
from journal.model.kinds import SessionKind
from journal.model.sessions import ResumeCommand
from journal.query.sessions import Session


def of(session: Session) -> ResumeCommand | None:
    """Return None for a session that its agent cannot resume."""
    if session.kind != SessionKind.MAIN:
        return None
    return registry.get(session.agent).resume(session.launch)


def shell_command(session: Session) -> str | None:
    """Return the command for a POSIX shell, or for PowerShell if its directory is a Windows one."""
    command = of(session)
    if command is None or command.directory is None:
        return None
    words = [command.program, *command.arguments]
    if paths.is_windows(command.directory):
        line = " ".join(map(_quote_for_powershell, words))
        return f"Set-Location -LiteralPath {_quote_for_powershell(command.directory)}; {line}"
    return f"cd {shlex.quote(command.directory)} && {shlex.join(words)}"


def _quote_for_powershell(text: str) -> str:
    if text.isascii() and text.replace("-", "").isalnum():
        return text
    # PowerShell takes typographic quotes for the plain one.
    return "'" + "".join(char * 2 if char in "'‘’‚‛" else char for char in text) + "'"
