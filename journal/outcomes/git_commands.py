"""What a shell command sets out to do with git and with pull requests, going by its words."""

import re
from enum import StrEnum

from msgspec import Struct

from journal.outcomes import shell

# Most commands have none of these, and need not be parsed.
_WORTH_PARSING = re.compile(r" (?:commit|cherry-pick|revert|worktree add|pr create)\b")
_GIT_OPTIONS_WITH_VALUE = ("-C", "-c", "--git-dir", "--work-tree")
_QUIET = r"--quiet|-[a-ln-z]*q\w*|1?>(?:/dev/null)?"
_MAX_SUBJECT_CHARS = 1000


class Action(StrEnum):
    COMMIT = "commit"
    AMEND = "amend"
    ADD_WORKTREE = "add_worktree"
    OPEN_PULL_REQUEST = "open_pull_request"


class GitStep(Struct):
    action: Action
    directory: str
    branch: str | None = None  # None unless the command itself names it or checks it out
    subject: str = ""  # of the commit or the pull request, if the command shows it
    is_quiet: bool = False  # git will not report the commit


def steps(command: str, cwd: str) -> list[GitStep]:
    if not _WORTH_PARSING.search(command):
        return []
    found, branch = [], None
    for program in shell.programs(command, cwd):
        # Another program may run git, as in `uv run git commit`. Only git's report then counts.
        is_wrapped = program.words[0] not in ("git", "gh") and "git" in program.words
        name, *arguments = program.words[program.words.index("git") if is_wrapped else 0 :]
        name, directory = name.rpartition("/")[2].removesuffix(".exe"), program.directory
        if name == "gh" and arguments[:2] == ["pr", "create"]:
            head = _value(arguments, "-H", "--head").rpartition(":")[2] or branch
            title = _first_line(_value(arguments, "-t", "--title"))
            found.append(GitStep(Action.OPEN_PULL_REQUEST, directory, head, title))
        if name != "git":
            continue
        while arguments[1:] and arguments[0].startswith("-"):
            option = arguments.pop(0)
            value = arguments.pop(0) if option in _GIT_OPTIONS_WITH_VALUE else ""
            directory = shell.resolve(directory, value) if option == "-C" else directory
        match arguments:
            case ["checkout" | "switch", "-b" | "-B" | "-c" | "-C", new, *_] | ["switch", new]:
                branch = new
            case ["worktree", "add", *rest] if path := _worktree_path(rest):
                found.append(GitStep(Action.ADD_WORKTREE, shell.resolve(directory, path)))
            case ["cherry-pick" | "revert", *_]:
                found.append(GitStep(Action.COMMIT, directory, branch))
            case ["commit", *rest] if "--dry-run" not in rest:
                action = Action.AMEND if "--amend" in rest else Action.COMMIT
                subject = _first_line(_value(rest, "-m", "--message") or program.stdin)
                is_quiet = not is_wrapped and any(re.fullmatch(_QUIET, word) for word in rest)
                found.append(GitStep(action, directory, branch, subject, is_quiet))
    return found


def _value(arguments: list[str], short: str, long: str) -> str:
    """Return an option's first value. Flags may come before a short one, as in `-am`."""
    pattern = re.compile(rf"(?s)(?:-[adnqsv]*{short[1]}|{long}(?:=|$))(.*)")
    for word, following in zip(arguments, [*arguments[1:], ""], strict=False):
        if option := pattern.fullmatch(word):
            return option[1] or following
    return ""


def _first_line(message: str) -> str:
    """Return "" for text that the shell makes, such as `$(cat message.txt)`."""
    # PowerShell opens a here-string with an @.
    line = message.removeprefix("@\n").strip().partition("\n")[0].strip()
    return "" if line.startswith("$") else line[:_MAX_SUBJECT_CHARS]


def _worktree_path(arguments: list[str]) -> str:
    pairs = zip(["", *arguments], arguments, strict=False)
    return next((w for before, w in pairs if w[:1] != "-" and before not in ("-b", "-B")), "")
