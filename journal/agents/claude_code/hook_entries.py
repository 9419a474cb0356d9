"""Our entries under `hooks` in Claude Code's settings."""

import os
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from journal.agents.capabilities import InstalledHook

Hooks = dict[str, Any]

_IN_BACKGROUND = {"async": True}
# Each event, with what its entry needs besides the command.
EVENTS: dict[str, dict[str, Any]] = {
    "Stop": _IN_BACKGROUND,
    "StopFailure": _IN_BACKGROUND,  # which fires instead of Stop after an API error
    "SubagentStop": _IN_BACKGROUND,
    # One in the background would be killed as Claude Code exits. The default is 1.5 seconds.
    "SessionEnd": {"timeout": 60},
}
_OUR_COMMAND = r"""(?s)(?:^|[\s/\\'"])journal(?:\.exe)?['"]? hook(?:;.*| (?:--|[0-9]?[>|&]).*)?$"""
# The same with nothing that the user has added, as its words with a NUL after each.
_UNEDITED_COMMAND = r"""(?x)(?:\w+=[^\0]*\0)*
    (?:(?:[^\0]*[/\\])?journal(?:\.exe)?|[^\0]*\0-m\0journal)\0hook\0
    (?:--(?:db|config|wait)\0[^\0]*\0)*"""
# What sh and PowerShell both read as one word: as it is, and inside single quotes.
_BARE_WORD, _QUOTABLE_WORD = r"[\w+=:./-]+", "[^'‘’‚‛\"\n]*"


def installed(hooks: Hooks) -> InstalledHook | None:
    ours = {event: _our_entries(hooks.get(event, [])) for event in EVENTS}
    first = next((entries[0] for entries in ours.values() if entries), None)
    if first is None:
        return None
    is_current = all(
        entries and EVENTS[event].keys() <= entries[0].keys() for event, entries in ours.items()
    )
    return InstalledHook(_command_line(first), is_current)


def with_ours(hooks: Hooks, command_line: Sequence[str]) -> Hooks:
    """An entry that is there already keeps its place, and what the user has added to it."""
    changed = dict(hooks)
    for event, needs in EVENTS.items():
        groups = hooks.get(event, [])
        old = next(iter(_our_entries(groups)), None)
        kept = {key: value for key, value in (old or {}).items() if key != "args"}
        entry = {**kept, "type": "command", **_command(command_line)}
        if old and _is_edited(old):
            entry = dict(old)
        entry |= {key: value for key, value in needs.items() if key not in kept}
        changed[event] = _replace(groups, old, entry) if old else [*groups, {"hooks": [entry]}]
    return changed


def without_ours(hooks: Hooks) -> Hooks:
    """Remove our entries, and any group or event that held nothing else."""
    changed = dict(hooks)
    for event in filter(hooks.get, EVENTS):
        changed[event] = _replace(hooks[event], None, None)
        if not changed[event]:
            del changed[event]
    return changed


def _command(command_line: Sequence[str]) -> dict[str, Any]:
    """Prefer one line that both shells read alike, since Claude Code took no `args` until 2.1.139.

    PowerShell cannot start a line with a quoted path, or set a variable in front of a command.
    """
    words = [word.replace(os.sep, "/") for word in command_line]
    if re.fullmatch(_BARE_WORD, words[0]) and all(re.fullmatch(_QUOTABLE_WORD, w) for w in words):
        return {"command": " ".join(w if re.fullmatch(_BARE_WORD, w) else f"'{w}'" for w in words)}
    return {"command": command_line[0], "args": list(command_line[1:])}


def _command_line(entry: dict[str, Any]) -> list[str]:
    command, arguments = str(entry.get("command")), entry.get("args")
    if isinstance(arguments, list):
        return [command, *map(str, arguments)]
    with suppress(ValueError):
        return shlex.split(command)
    return [command]


def _is_ours(entry: Any) -> bool:
    if not isinstance(entry, dict):
        return False
    return re.search(_OUR_COMMAND, " ".join(_command_line(entry))) is not None


def _is_edited(entry: dict[str, Any]) -> bool:
    words = "".join(f"{word}\0" for word in _command_line(entry))
    return re.fullmatch(_UNEDITED_COMMAND, words) is None


def _entries(group: Any) -> list[Any]:
    entries = group.get("hooks") if isinstance(group, dict) else None
    return entries if isinstance(entries, list) else []


def _our_entries(groups: list[Any]) -> list[dict[str, Any]]:
    return [entry for group in groups for entry in _entries(group) if _is_ours(entry)]


def _replace(groups: list[Any], old: Any, new: Any) -> list[Any]:
    """Put `new` in the place of our entry `old`, and drop our others."""
    changed = []
    for group in groups:
        entries = _entries(group)
        if not any(map(_is_ours, entries)):
            changed.append(group)
        elif kept := [
            new if entry is old else entry
            for entry in entries
            if entry is old or not _is_ours(entry)
        ]:
            changed.append({**group, "hooks": kept})
    return changed
