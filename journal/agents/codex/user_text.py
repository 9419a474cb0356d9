"""Telling what Codex puts under the user's name from what a person typed."""

import re

_INJECTED = re.compile(
    r"\s*(?:# AGENTS\.md instructions|<(?:[a-z]+(?:_[a-z]+)+|skill|INSTRUCTIONS)[ >])"
)
# Some versions make an event even of these.
_NEVER_TYPED = ("<environment_context>", "<user_instructions>")
# These are the same in every session of a project, so any word in them would find them all.
_STANDING = (*_NEVER_TYPED, "# AGENTS.md instructions", "<INSTRUCTIONS>", "<recommended_plugins>")
_SHELL_COMMAND = re.compile(
    r"<user_shell_command>\s*<command>(.*?)</command>\s*<result>(.*)</result>", re.DOTALL
)
_DIRECTORY = re.compile(r"<cwd>(.+)</cwd>|^Current working directory: (.+)", re.MULTILINE)
# The editor and the desktop app put open files and comments above this.
_REQUEST = "## My request for Codex:"


def is_injected(text: str) -> bool:
    return bool(_INJECTED.match(text))


def is_never_typed(text: str) -> bool:
    return text.startswith(_NEVER_TYPED)


def is_worth_showing(injected: str) -> bool:
    """An interruption has an event of its own."""
    return not injected.lstrip().startswith((*_STANDING, "<turn_aborted>"))


def shell_command(text: str) -> tuple[str, str] | None:
    """Return a command that the person ran, and its output."""
    match = _SHELL_COMMAND.match(text)
    return (match[1], match[2].split("Output:\n", 1)[-1]) if match else None


def directory(text: str) -> str:
    match = _DIRECTORY.search(text) if text.startswith("<environment_context>") else None
    return match[1] or match[2] if match else ""


def own_words(prompt: str) -> str | None:
    _, heading, request = prompt.rpartition(_REQUEST)
    return request.strip() if heading else None
