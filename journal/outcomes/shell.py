"""Splitting a shell command into the programs that it runs, each with its directory.

This is no shell. It knows quotes, here-documents, `cd` and plain variables, which is enough to tell
`git commit` from the same words inside a message or a script that is only written.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from journal import paths

# What follows this much of a command is not read.
_MAX_CHARS = 200_000
# A variable matters as a path or a subject, and may be made of itself again and again.
_MAX_VALUE_CHARS = 300
_HERE_DOCUMENT = re.compile(r"(?<!<)<<-? ?(?:'(\w+)'|\"(\w+)\"|\\?([A-Za-z_]\w*))")
# A here-document's number stands in its place. Stored text has no NULs.
_MARK = re.compile("\0([0-9]+)\0")
_QUOTED = r"""  "(?P<double>(?:[^"\\]++|\\.)*+)" | '(?P<single>[^']*+)' | \\(?P<escaped>.)  """
_TOKEN = re.compile(
    rf"""(?xs) \#[^\n]* | \\\n | (?P<operator>[;&|()\n])
    | (?P<word> (?: {_QUOTED} | \$\([^()]{{0,500}}\) | [<>]& | [^\s;&|()] )++ )"""
)
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_VARIABLE = re.compile(r"\$\{?(\w+)(?::-[^}]*)?\}?")
# These run the command that follows them.
_WRAPPER = re.compile(
    r"[{!]|if|then|else|do|env|export|command|exec|time|sudo|nice|timeout|[0-9]+[sm]?"
)
_TEMPORARY = "/tmp"


class Program(NamedTuple):
    words: list[str]  # its name and arguments, without quotes
    stdin: str  # its here-document
    directory: str  # with a `$` or a `~` in it where that could not be worked out


def programs(command: str, cwd: str) -> Iterator[Program]:
    line, documents = _without_here_documents(command[:_MAX_CHARS])
    variables = dict.fromkeys(("TMPDIR", "TMP", "TEMP"), _TEMPORARY)
    directories = [cwd]  # one for each subshell that is open
    words: list[str] = []
    stdin = ""
    for token in _TOKEN.finditer(f"{line}\n"):
        if word := token["word"]:
            if mark := _MARK.fullmatch(word):
                stdin = documents[int(mark[1])]
            elif mark := _MARK.search(word):
                words.append(documents[int(mark[1])])  # as in "$(cat <<EOF …)"
            elif not words and (assigned := _ASSIGNMENT.match(word)):
                value = _expanded(_unquoted(assigned[2]), variables)
                variables[assigned[1]] = value[:_MAX_VALUE_CHARS]
            elif words or not _WRAPPER.fullmatch(word):
                words.append(_unquoted(word))
        elif operator := token["operator"]:
            if words[:1] in (["cd"], ["pushd"]):
                target = _expanded(words[1], variables) if words[1:] else "~"
                directories[-1] = cwd if target == "-" else resolve(directories[-1], target)
            elif words[:1] in (["bash"], ["sh"], ["zsh"]) and words[1:2] in (["-c"], ["-lc"]):
                yield from programs(" ".join(words[2:3]), directories[-1])
            elif words:
                yield Program([_expanded(one, variables) for one in words], stdin, directories[-1])
            words, stdin = [], ""
            if operator == "(":
                directories.append(directories[-1])
            elif operator == ")" and directories[1:]:
                directories.pop()


def resolve(directory: str, path: str) -> str:
    if path.startswith(("$", "~")):
        return path
    return paths.normal(path) if paths.is_absolute(path) else paths.join(directory, path)


def _without_here_documents(command: str) -> tuple[str, list[str]]:
    kept: list[str] = []
    documents: list[str] = []
    lines = iter(command.replace("\0", " ").split("\n"))
    for line in lines:
        if start := _HERE_DOCUMENT.search(line):
            end = next(filter(None, start.groups()))
            line = f"{line[: start.start()]} \0{len(documents)}\0 {line[start.end() :]}"
            body = []
            for inner in lines:
                if inner.strip() == end or inner.strip().startswith(f'{end})"'):
                    line += inner.strip().removeprefix(end)
                    break
                body.append(inner)
            documents.append("\n".join(body))
        kept.append(line)
    return "\n".join(kept), documents


def _unquoted(word: str) -> str:
    def inside(match: re.Match[str]) -> str:
        if match["double"] is not None:
            return re.sub(r'\\(["$`\\])', r"\1", match["double"])
        return match["single"] or match["escaped"] or ""

    return re.sub(f"(?xs){_QUOTED}", inside, word)


def _expanded(word: str, variables: dict[str, str]) -> str:
    if word.startswith(("$(mktemp", "`mktemp")):
        return f"{_TEMPORARY}/mktemp"
    return _VARIABLE.sub(lambda match: variables.get(match[1], match[0]), word)
