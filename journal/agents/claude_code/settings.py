"""Claude Code's `settings.json`: our hook in it, and how long transcripts are kept."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from journal import files
from journal.agents.capabilities import Retention
from journal.agents.claude_code import layout
from journal.errors import JournalError

_RETENTION_SETTING, _DEFAULT_RETENTION_DAYS = "cleanupPeriodDays", 30
# After each turn, after each subagent, and at the end.
_HOOK_EVENTS = ("Stop", "SubagentStop", "SessionEnd")
_OUR_COMMAND = re.compile(r"""(?:^|[\s/\\'"])journal(?:\.exe)?['"]? hook(?: --db .+)?$""")

_Values = dict[str, Any]


def path() -> Path:
    return layout.config_folder() / layout.SETTINGS_FILE


def retention() -> Retention:
    with suppress(JournalError):
        days = _read()[0].get(_RETENTION_SETTING)
        if isinstance(days, int | float):
            return Retention(days, _RETENTION_SETTING)
    return Retention(_DEFAULT_RETENTION_DAYS, _RETENTION_SETTING)


def plans_directory(file: Path) -> str | None:
    """Return the `plansDirectory` of any settings file, if it can be read."""
    with suppress(OSError, ValueError):
        chosen = _parse(file.read_bytes()).get("plansDirectory") if file.is_file() else None
        return chosen if isinstance(chosen, str) and "\0" not in chosen else None
    return None


def has_hook() -> bool:
    values, _ = _read()
    return _without_hook(values) != values


def install_hook(command: str) -> bool:
    old, data = _read()
    hooks = dict(_without_hook(old).get("hooks", {}))
    for event in _HOOK_EVENTS:
        hooks[event] = [*hooks.get(event, []), {"hooks": [{"type": "command", "command": command}]}]
    return _write_if_changed(old, {**old, "hooks": hooks}, data)


def remove_hook() -> bool:
    old, data = _read()
    return _write_if_changed(old, _without_hook(old), data)


def transcripts_in(hook_input: bytes) -> list[str]:
    event = json.loads(hook_input)
    named = (event.get(key) for key in ("transcript_path", "agent_transcript_path"))
    return [one for one in named if isinstance(one, str) and one.endswith(layout.TRANSCRIPT_SUFFIX)]


def _read() -> tuple[_Values, bytes]:
    """Return the settings, and the bytes that they were parsed from."""
    try:
        data = path().read_bytes() if path().exists() else b""
        return _parse(data), data
    except OSError as error:
        raise JournalError(f"Cannot read {path()}: {error.strerror}.") from error
    except ValueError as error:
        raise JournalError(f"Cannot parse {path()}, so it was not changed: {error}.") from error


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
        isinstance(hooks.get(event, []), list) for event in _HOOK_EVENTS
    ):
        raise ValueError("its `hooks` are not laid out as Claude Code documents")
    return values


def _write_if_changed(old: _Values, new: _Values, old_data: bytes) -> bool:
    """Keep the indentation and the line ends that the file had."""
    if new == old:
        return False
    indent = re.search(rb'\n([ \t]+)"', old_data)
    text = json.dumps(new, indent=indent[1].decode() if indent else 2, ensure_ascii=False)
    data = f"{text}\n".encode(errors="backslashreplace")
    if b"\r\n" in old_data:
        data = data.replace(b"\n", b"\r\n")
    # Many people keep their settings in a repository, and link to them.
    files.replace(path().resolve(), data)
    return True


def _without_hook(values: _Values) -> _Values:
    """Remove our hook, and any group or list that held nothing else."""
    before = values.get("hooks", {})
    hooks = dict(before)
    for event in filter(before.get, _HOOK_EVENTS):
        hooks[event] = [kept for group in before[event] for kept in _group_without_hook(group)]
        if not hooks[event]:
            del hooks[event]
    if hooks == before:
        return values
    if not hooks:
        return {key: value for key, value in values.items() if key != "hooks"}
    return {**values, "hooks": hooks}


def _group_without_hook(group: Any) -> list[Any]:
    entries = group.get("hooks") if isinstance(group, dict) else None
    if not isinstance(entries, list) or not any(map(_is_ours, entries)):
        return [group]
    others = [entry for entry in entries if not _is_ours(entry)]
    return [{**group, "hooks": others}] if others else []


def _is_ours(entry: Any) -> bool:
    return isinstance(entry, dict) and bool(_OUR_COMMAND.search(str(entry.get("command"))))
