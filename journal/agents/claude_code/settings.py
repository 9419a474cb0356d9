"""Claude Code's `settings.json`: our hook in it, and how long transcripts are kept."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from journal import files
from journal.agents.capabilities import HookEvent, InstalledHook, Retention
from journal.agents.claude_code import hook_entries, layout
from journal.errors import JournalError
from journal.model.sources import Source
from journal.text import without_surrogates

_RETENTION_SETTING, _DEFAULT_RETENTION_DAYS = "cleanupPeriodDays", 30

_Values = dict[str, Any]


def path() -> Path:
    return layout.config_folder() / layout.SETTINGS_FILE


def path_for(source: Source) -> Path | None:
    from journal.agents.claude_code import accounts

    folder = source.config_folder
    is_whole = source.agent == layout.AGENT_NAME and source.history_file and not source.is_file
    if folder and is_whole and folder.is_dir() and accounts.is_account(folder):
        return folder / layout.SETTINGS_FILE
    return None


def retention(file: Path) -> Retention:
    with suppress(JournalError):
        days = _read(file)[0].get(_RETENTION_SETTING)
        if isinstance(days, int | float) and not isinstance(days, bool):
            return Retention(days, _RETENTION_SETTING)
    return Retention(_DEFAULT_RETENTION_DAYS, _RETENTION_SETTING)


def plans_directory(file: Path) -> str | None:
    """Return the `plansDirectory` of any settings file, if it can be read."""
    with suppress(OSError, ValueError):
        chosen = _parse(file.read_bytes()).get("plansDirectory") if file.is_file() else None
        if isinstance(chosen, str) and "\0" not in chosen:
            return without_surrogates(chosen)
    return None


def installed_hook(file: Path) -> InstalledHook | None:
    return hook_entries.installed(_read(file)[0].get("hooks", {}))


def install_hook(file: Path, command_line: Sequence[str]) -> bool:
    values, data = _read(file)
    hooks = hook_entries.with_ours(values.get("hooks", {}), command_line)
    return _write_hooks(file, values, hooks, data)


def remove_hook(file: Path) -> bool:
    values, data = _read(file)
    return _write_hooks(file, values, hook_entries.without_ours(values.get("hooks", {})), data)


def hook_event(hook_input: bytes, sources: Sequence[Path]) -> HookEvent:
    from journal.agents.claude_code.hook_input import HookInput

    return HookInput(hook_input, sources)


def _read(file: Path) -> tuple[_Values, bytes]:
    """Return the settings, and the bytes that they were parsed from."""
    try:
        data = file.read_bytes() if file.exists() else b""
        return _parse(data), data
    except OSError as error:
        raise JournalError(f"Cannot read {file}: {error.strerror}.") from error
    except ValueError as error:
        raise JournalError(f"Cannot parse {file}, so it was not changed: {error}.") from error


def _parse(data: bytes) -> _Values:
    """Raise ValueError, with the reason, for anything that could not be written back whole."""
    try:
        values = json.loads(data) if data.strip() else {}
    except RecursionError:
        raise ValueError("it is nested too deep") from None
    if not isinstance(values, dict):
        raise ValueError("it is not a JSON object")
    hooks = values.get("hooks", {})
    if not isinstance(hooks, dict) or not all(
        isinstance(hooks.get(event, []), list) for event in hook_entries.EVENTS
    ):
        raise ValueError("its `hooks` are not laid out as Claude Code documents")
    return values


def _write_hooks(file: Path, old: _Values, hooks: hook_entries.Hooks, old_data: bytes) -> bool:
    """Keep the indentation and the line ends that the file had. Return whether it changed."""
    if hooks == old.get("hooks", {}):
        return False
    new = {**old, "hooks": hooks}
    if not hooks:
        del new["hooks"]
    indent = re.search(rb'\n([ \t]+)"', old_data)
    text = json.dumps(new, indent=indent[1].decode() if indent else 2, ensure_ascii=False)
    data = f"{text}\n".encode(errors="backslashreplace")
    if b"\r\n" in old_data:
        data = data.replace(b"\n", b"\r\n")
    # Many people keep their settings in a repository, and link to them.
    files.replace(file.resolve(), data)
    return True
