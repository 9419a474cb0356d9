"""Claude Code's `settings.json`, and what it tells a hook."""

import json
import re
from typing import Any

DEFAULT_CLEANUP_DAYS = 30
# After each turn, after each subagent, and at the end.
HOOK_EVENTS = ("Stop", "SubagentStop", "SessionEnd")

Settings = dict[str, Any]
_OUR_COMMAND = re.compile(r"""(?:^|[\s/\\'"])journal(?:\.exe)?['"]? hook(?: --db .+)?$""")


def parse(data: bytes) -> Settings:
    """Raises ValueError, with the reason, for anything that could not be written back whole."""
    try:
        settings = json.loads(data) if data.strip() else {}
    except RecursionError:
        raise ValueError("it is nested too deep") from None
    if not isinstance(settings, dict):
        raise ValueError("it is not a JSON object")
    hooks = settings.get("hooks", {})
    if not isinstance(hooks, dict) or not all(
        isinstance(hooks.get(e, []), list) for e in HOOK_EVENTS
    ):
        raise ValueError("its `hooks` are not laid out as Claude Code documents")
    return settings


def serialise(settings: Settings, before: bytes) -> bytes:
    """With the indentation and the line ends that the file had."""
    indent = re.search(rb'\n([ \t]+)"', before)
    text = json.dumps(settings, indent=indent[1].decode() if indent else 2, ensure_ascii=False)
    data = f"{text}\n".encode(errors="backslashreplace")
    return data.replace(b"\n", b"\r\n") if b"\r\n" in before else data


def cleanup_days(settings: Settings) -> float:
    days = settings.get("cleanupPeriodDays")
    return days if isinstance(days, int | float) else DEFAULT_CLEANUP_DAYS


def has_hook(settings: Settings) -> bool:
    return without_hook(settings) != settings


def with_hook(settings: Settings, command: str) -> Settings:
    hooks = dict(without_hook(settings).get("hooks", {}))
    for event in HOOK_EVENTS:
        hooks[event] = [*hooks.get(event, []), {"hooks": [{"type": "command", "command": command}]}]
    return {**settings, "hooks": hooks}


def without_hook(settings: Settings) -> Settings:
    """Whatever held only our hook goes with it."""
    before = settings.get("hooks", {})
    hooks = dict(before)
    for event in filter(before.get, HOOK_EVENTS):
        hooks[event] = [kept for group in before[event] for kept in _without_ours(group)]
        if not hooks[event]:
            del hooks[event]
    if hooks == before:
        return settings
    rest = {**settings, "hooks": hooks}
    return {key: value for key, value in rest.items() if key != "hooks" or hooks}


def transcripts_named(hook_input: bytes) -> list[str]:
    event = json.loads(hook_input)
    named = (event.get(key) for key in ("transcript_path", "agent_transcript_path"))
    return [path for path in named if isinstance(path, str) and path.endswith(".jsonl")]


def _without_ours(group: Any) -> list[Any]:
    entries = group.get("hooks") if isinstance(group, dict) else None
    if not isinstance(entries, list) or not any(map(_is_ours, entries)):
        return [group]
    others = [entry for entry in entries if not _is_ours(entry)]
    return [{**group, "hooks": others}] if others else []


def _is_ours(entry: Any) -> bool:
    return isinstance(entry, dict) and bool(_OUR_COMMAND.search(str(entry.get("command"))))
