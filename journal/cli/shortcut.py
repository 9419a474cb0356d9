"""Running a plain command line without typer, whose import takes a quarter of a search's time.

It goes by the same declarations as typer. Whatever is not plainly right is left to typer, which
alone gives help and usage errors.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any, get_args

from journal import config
from journal.cli import exit_status, options
from journal.cli.options import Declared

# The commands whose time is mostly start-up, each with the module whose `command` it is.
COMMANDS = {
    **{name: f"commands.{name}" for name in ("search", "show", "blame", "digest", "ingest")},
    "hook": "hook_turn",
}

Values = dict[str, Any]


def run(arguments: list[str]) -> int | None:
    """Return the command's exit status, or None if typer must run it."""
    if not arguments or arguments[0] not in COMMANDS:
        return None
    command = import_module(f"journal.cli.{COMMANDS[arguments[0]]}").command
    given = parse(command, arguments[1:])
    if given is None:
        return None
    if "config" in command.__annotations__:
        status = options.call(command, config.load(given.pop("db", None)), given)
    else:
        status = command(**given)
    return status or exit_status.OK


def parse(command: Callable[..., Any], words: list[str]) -> Values | None:
    """Return the values that the words give, by parameter."""
    named: dict[str, tuple[str, object, Declared]] = {}
    positional = None
    for name, annotation in options.annotations(command).items():
        kind, declared = get_args(annotation)
        if declared.is_argument:
            positional = name, kind, declared
        else:
            flags = declared.names or [f"--{name}"]
            named |= dict.fromkeys(flags, (name, kind, declared))
    given: Values = {}
    rest = iter(words)
    for word in rest:
        target = named.get(word) if word.startswith("-") else positional
        if target is None:
            return None
        name, kind, declared = target
        if kind is bool:
            given[name] = True
            continue
        text = word if declared.is_argument else next(rest, "-")
        if text.startswith("-") or not _set(given, name, kind, declared, text):
            return None
    return given


def _set(given: Values, name: str, kind: object, declared: Declared, text: str) -> bool:
    """Return False if the value is not plainly one that the parameter takes."""
    if kind == list[str] | None:
        given.setdefault(name, []).append(text)
    elif name in given:
        return False
    elif kind == str | None:
        given[name] = text
    elif kind in (int, int | None) and text.isascii() and text.isdecimal() and len(text) < 9:
        given[name] = int(text)
        return bool(given[name] >= declared.settings["min"])
    else:
        return False
    return True
