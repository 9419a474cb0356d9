"""What a call of one of Codex's shell tools runs. It may be a patch, or a script of such calls."""

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

from journal.agents.common import patch_format, tool_table
from journal.agents.common.fields import first_text, list_at, text_at
from journal.model.calls import CallKind, CallView, ToolInput
from journal.text import without_surrogates

# The reader adds this to the input of a call that polls a command, which names only a number.
POLLED_COMMAND = "polled_command"
_SHELL_FLAGS = ("-c", "-lc", "-Command", "/c")
_PATCH_COMMAND = re.compile(r"(?:cd +(\S+) *&& *)?apply_?patch\b")
_STRING = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\.)*`""", re.DOTALL)
_KEY_BEFORE = re.compile(r"""\b(cmd|command|workdir)["']?\s*[:=]\s*(?:String\.raw)?\Z""")
_KEY_CHARS = 40
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}


def describe(tool: str, given: ToolInput) -> CallView:
    if tool in ("write_stdin", "wait") or POLLED_COMMAND in given:
        view = tool_table.command(text_at(given, POLLED_COMMAND), {})
        view = view._replace(may_outlast_result=True, is_poll=True)
        return view if view.command or not given else CallView(CallKind.OTHER, is_everyday=True)
    if tool == "exec":
        return _describe_script(first_text(given, ("input", "code")))
    command = first_text(given, ("cmd", "command")) or _joined(list_at(given, "command"))
    if patch_format.BEGIN in command and (start := _PATCH_COMMAND.match(command)):
        view = tool_table.patch(command, given)
        words = list(map(text_at, list_at(given, "command")))
        return view._replace(directory=start[1] or view.directory, drawn_from=[command, *words])
    return tool_table.command(command, given)._replace(may_outlast_result=tool == "exec_command")


def _joined(listed: list[object]) -> str:
    """Return a list of arguments as one would type it, without the shell that it is handed to."""
    words = list(map(text_at, listed))
    if len(words) >= 3 and words[-2] in _SHELL_FLAGS and re.search(r"(?i)sh|cmd", words[0]):
        return words[-1]
    return "\n".join(words) if _PATCH_COMMAND.match("".join(words[:1])) else shlex.join(words)


def _describe_script(script: str) -> CallView:
    """A script is JavaScript that calls the real tools. Its string literals say what it runs."""
    commands, patches, directory = [], [], ""
    for key, text in _literals(script):
        if text.lstrip().startswith(patch_format.BEGIN):
            patches += patch_format.parse(text)
        elif key == "workdir":
            directory = directory or text
        elif key:
            commands.append(text)
    if patches and not commands:
        subject = ", ".join(file.path for file in patches)
        return CallView(
            CallKind.EDIT, subject, is_everyday=True, patch=patches, drawn_from=[script]
        )
    if script and not commands:
        called = dict.fromkeys(re.findall(r"\btools\.(\w+)", script))
        return CallView(CallKind.OTHER, ", ".join(called) or script, is_everyday=True)
    view = tool_table.command("\n".join(commands), {})
    return view._replace(directory=directory, patch=patches, may_outlast_result=True)


def _literals(script: str) -> Iterator[tuple[str, str]]:
    """Yield each string's value, after the key that it is given to, if that is one of ours."""
    for literal in _STRING.finditer(script):
        before = script[max(literal.start() - _KEY_CHARS, 0) : literal.start()]
        key = _KEY_BEFORE.search(before)
        if key or patch_format.BEGIN in literal[0]:
            is_raw = before.endswith("String.raw")
            yield key[1] if key else "", literal[0][1:-1] if is_raw else _value(literal[0])


def _value(literal: str) -> str:
    with suppress(ValueError):
        return without_surrogates(json.loads(literal))

    def unescaped(escape: re.Match[str]) -> str:
        code = escape[1]
        return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, code)

    return without_surrogates(_ESCAPE.sub(unescaped, literal[1:-1]))
