"""What a shell command may have done to files, going by its words."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from journal.outcomes import shell

_ADDING = ("add", "install", "i", "get", "require", "update", "upgrade")
# A command that substitutes text, deletes files or adds a package has one of these words.
SWEEP_WORDS = ("sed", "gsed", "perl", "rm", *_ADDING)
ANY_FILE = "*"
# Most commands have none of these, and need not be parsed.
_WORTH_PARSING = re.compile(
    rf"(?<![2&])>(?!&| ?/dev/null)|<<|\b(?:tee|python3?|node|ruby|{'|'.join(SWEEP_WORDS)})\b"
)
# These change files with a script that is in the command itself.
_INTERPRETER = re.compile(r"python[\d.]*|node|ruby|perl|uv|bun|deno|php|ed|patch")
_WRITING = re.compile(r"(?i)write|dump|inplace|appendFile|put_contents")
_STREAM_EDITORS = frozenset(["sed", "gsed", "perl"])
_IN_PLACE = re.compile(r"-[a-zA-Z0]*i.*|--in-place.*")
_SUBSTITUTION = re.compile(
    r"\bs([/|#@,!:~%])((?:\\.|(?!\1)[^\\\n]){1,1000})\1((?:\\.|(?!\1)[^\\\n]){0,1000})\1"
)
_WILDCARD = re.compile(r"(?<!\\)[*+\[]|\\[dswDSW(|]")
_REDIRECTION = re.compile(r"1?>>?(?!&)(.*)")
_PACKAGE = re.compile(r"(@?[A-Za-z][\w./-]{2,})(?:[@=~^><]+v?(\d+\.[\w.-]+))?")
_PACKAGE_MANAGERS = frozenset("go npm pnpm yarn bun cargo uv poetry pdm bundle composer".split())


class Effect(Enum):
    SCRIPT = auto()  # `new` holds what was written, perhaps among other things
    DELETE = auto()
    SUBSTITUTE = auto()  # `old` is empty where it is a pattern
    PACKAGE = auto()  # `new` is one that was added or upgraded, and `old` its version if given


class ShellEdit(NamedTuple):
    effect: Effect
    # As paths or globs. A call does not say where it ran, so they are whole only after a `cd`.
    files: list[str]
    old: str = ""
    new: str = ""


def of(command: str) -> Iterator[ShellEdit]:
    for program in shell.programs(command, "") if _WORTH_PARSING.search(command) else ():
        for edit in _of_program(program):
            named = (ANY_FILE if re.search("[$`]|{}", one) else one for one in edit.files)
            yield edit._replace(files=[shell.resolve(program.directory, one) for one in named])


def _of_program(program: shell.Program) -> Iterator[ShellEdit]:
    tool, *arguments = program.words
    tool, operands = tool.rpartition("/")[2], [one for one in arguments if one[:1] not in "-"]
    if not _STREAM_EDITORS.isdisjoint(program.words) and any(map(_IN_PLACE.fullmatch, arguments)):
        # Where `find` or `xargs` runs the editor, they choose the files.
        files = [one for one in operands if not _SUBSTITUTION.search(one)]
        files = files if tool in _STREAM_EDITORS else [ANY_FILE]
        for _, old, new in _SUBSTITUTION.findall("\n".join(arguments)):
            yield _substitution(files, old, new)
        yield ShellEdit(Effect.SCRIPT, _named(files), new="\n".join(arguments))
    elif tool == "rm" or (tool, *arguments[:1]) == ("git", "rm"):
        named = [one for one in operands[tool == "git" :] if not re.search("[$`>]", one)]
        yield ShellEdit(Effect.DELETE, [*named, *(f"{one}/{ANY_FILE}" for one in named)])
    elif tool in _PACKAGE_MANAGERS and arguments[:1] and arguments[0] in _ADDING:
        for package in filter(None, map(_PACKAGE.match, arguments[1:])):
            yield ShellEdit(Effect.PACKAGE, [ANY_FILE], package[2] or "", package[1])
    elif _INTERPRETER.fullmatch(tool):
        script = "\n".join([*arguments, program.stdin])
        if tool in ("ed", "patch") or _WRITING.search(script):
            names = {word for word in re.findall(r"[\w~@./-]+", script) if "." in word}
            yield ShellEdit(Effect.SCRIPT, sorted(names), new=script)
    elif written := "\n".join(arguments) if tool in ("echo", "printf") else program.stdin:
        pairs = zip(arguments, [*arguments[1:], ""], strict=False)
        targets = [to[1] or after for word, after in pairs if (to := _REDIRECTION.fullmatch(word))]
        if targets := _named(operands if tool == "tee" else targets):
            yield ShellEdit(Effect.SCRIPT, targets, new=written)


def _substitution(files: list[str], old: str, new: str) -> ShellEdit:
    # A group's text is not known, so the longest literal part has to stand for all.
    literal = max(re.split(r"\\\d|\$\{?\d\}?|(?<!\\)&", new), key=len)
    old = re.sub(r"\\[b<>]|\[\[:[<>]:\]\]|^\^|\$$", "", old)
    return ShellEdit(Effect.SUBSTITUTE, files, "" if _WILDCARD.search(old) else old, literal)


def _named(words: list[str]) -> list[str]:
    """Keep a file's name where only its folder is in a variable, and drop what names none."""
    names = (re.sub(r"^.*[$`][^/]*/?", "", word) for word in words)
    return [name for name in names if name and ANY_FILE not in name and name != "/dev/null"]
