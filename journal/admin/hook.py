"""Adding the journal's hook to Claude Code's settings, and taking it out."""

from collections.abc import Callable
from pathlib import Path

from journal import files
from journal.admin import command_line
from journal.agents.claude_code import layout, settings
from journal.agents.claude_code.settings import Settings
from journal.config import Config, absolute, claude_folder
from journal.errors import JournalError
from journal.ingest import pipeline


def settings_path() -> Path:
    return claude_folder() / layout.SETTINGS_FILE


def read_settings() -> tuple[Settings, bytes]:
    path = settings_path()
    try:
        data = path.read_bytes() if path.exists() else b""
        return settings.parse(data), data
    except OSError as error:
        raise JournalError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise JournalError(
            f"Cannot make sense of {path}, so it is left as it is: {error}."
        ) from error


def install(config: Config) -> bool:
    return _change(lambda old: settings.with_hook(old, command_line.shell_line(config, "hook")))


def remove() -> bool:
    return _change(settings.without_hook)


def _change(edit: Callable[[Settings], Settings]) -> bool:
    """Returns whether that changed anything."""
    old, data = read_settings()
    new = edit(old)
    if new != old:
        # Many keep their settings in a repository, and link to them.
        files.replace(settings_path().resolve(), settings.serialise(new, data))
    return new != old


def ingest_turn(config: Config, event: bytes) -> None:
    named = [absolute(path) for path in settings.transcripts_named(event)]
    if paths := [path for path in named if path.is_file()]:
        pipeline.ingest(config, paths, background=True)
