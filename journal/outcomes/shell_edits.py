"""What a shell command may have done to files, going by its words."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from journal.outcomes import shell

# A command with a `sweep` has one of these words.
SWEEP_WORDS = ("sed", "gsed", "perl", "add", "install", "i", "get", "require", "update", "upgrade")
# These change files with a script that is in the command itself.
_INTERPRETER = re.compile(r"python[\d.]*|node|ruby|perl|uv|bun|deno|php|ed|patch|g?sed")
_STREAM_EDITORS = frozenset(["sed", "gsed", "perl"])
_IN_PLACE = re.compile(r"-[a-zA-Z0]*i.*|--in-place.*")
_SUBSTITUTION = re.compile(r"\bs([/|#@,!:~%])((?:\\.|(?!\1).)+)\1((?:\\.|(?!\1).)*)\1")
_WILDCARD = re.compile(r"(?<!\\)[*+\[]|\\[dswDSW(|]")
_REDIRECTION = re.compile(r"1?>>?(?!&)(.*)")
_PACKAGE = re.compile(r"(@?[A-Za-z][\w./-]{2,})(?:[@=~^><]+v?(\d+\.[\w.-]+))?")
_PACKAGE_MANAGERS = frozenset("go npm pnpm yarn bun cargo uv poetry pdm bundle composer".split())


class Effect(Enum):
    SCRIPT = auto()  # `new` holds what was written, perhaps among other things
    DELETE = auto()
    SUBSTITUTE = auto()  # `old` is empty where it is a pattern
    PACKAGE = auto()  # `new` names one that was added or upgraded, and on a second line any version


class ShellEdit(NamedTuple):
    effect: Effect
    old: str = ""
    new: str = ""


def of_file(command: str, name: str) -> Iterator[ShellEdit]:
    """`name` is the file's path in its repository. A call does not say where it ran."""
    for program in shell.programs(command, ""):
        tool, *arguments = program.words
        tool, written = tool.rpartition("/")[2], ""
        is_named = any(_may_be(word, name) for word in arguments)
        if is_named and (tool == "rm" or (tool, arguments[0]) == ("git", "rm")):
            yield ShellEdit(Effect.DELETE)
        elif (is_named and tool == "tee") or any(_may_be(to, name) for to in _targets(arguments)):
            written = "\n".join(arguments) if tool in ("echo", "printf") else program.stdin
        elif _INTERPRETER.fullmatch(tool) and ("sed" not in tool or _edits_in_place(program.words)):
            script = "\n".join([*arguments, program.stdin])
            if any(_may_be(word, name) for word in re.findall(r"[^\s'\"`(),=]+", script)):
                written = script
        if written:
            yield ShellEdit(Effect.SCRIPT, new=written)


def sweeps(command: str) -> Iterator[ShellEdit]:
    """Yield the changes that reach files which the command need not name."""
    for program in shell.programs(command, ""):
        tool, *arguments = program.words
        if _edits_in_place(program.words):
            for _, old, new in _SUBSTITUTION.findall("\n".join(arguments)):
                # A group's text is not known, so the longest literal part has to stand for all.
                literal = max(re.split(r"\\\d|\$\{?\d\}?|(?<!\\)&", new), key=len)
                old = re.sub(r"\\[b<>]|\[\[:[<>]:\]\]|^\^|\$$", "", old)
                yield ShellEdit(Effect.SUBSTITUTE, "" if _WILDCARD.search(old) else old, literal)
        elif tool in _PACKAGE_MANAGERS and arguments[:1] and arguments[0] in SWEEP_WORDS:
            for word in arguments[1:]:
                if package := _PACKAGE.match(word):
                    yield ShellEdit(Effect.PACKAGE, new="\n".join(filter(None, package.groups())))


def _edits_in_place(words: list[str]) -> bool:
    """The editor may be run by `find` or `xargs`."""
    return not _STREAM_EDITORS.isdisjoint(words) and any(map(_IN_PLACE.fullmatch, words))


def _targets(arguments: list[str]) -> list[str]:
    pairs = zip(arguments, [*arguments[1:], ""], strict=False)
    return [found[1] or after for word, after in pairs if (found := _REDIRECTION.fullmatch(word))]


def _may_be(word: str, name: str) -> bool:
    word = re.sub(r"^(?:\.\.?/)+", "", word)
    return bool(word) and (f"/{word}".endswith(f"/{name}") or name.endswith(f"/{word}"))
