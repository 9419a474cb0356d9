"""What Claude Code's own tools and commands take and print."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from journal.model.calls import CallKind, CallView, Edit, ToolInput
from journal.model.kinds import FileAction

FILE_TOOLS = {
    "Read": "read",
    "NotebookRead": "read",
    "Edit": "edit",
    "MultiEdit": "edit",
    "NotebookEdit": "edit",
    "Write": "write",
}
AGENT_TOOLS = ("Task", "Agent")
SHELL_TOOLS = ("Bash", "PowerShell")
# Of the one line that says what a call does.
SUMMARY_LENGTH = 200

# Their names and keys are everyday words in nearly every session, so only their values are indexed.
EVERYDAY_TOOLS = frozenset([*FILE_TOOLS, *AGENT_TOOLS, *SHELL_TOOLS, "Glob", "Grep", "TodoWrite"])
# These commands set up the client, and are not about the work.
_HOUSEKEEPING = frozenset(
    """add-dir agents cd clear color compact config context cost effort export fast help hooks ide
    login logout mcp memory model output-style permissions plugin plugins rename resume rewind
    sandbox status statusline theme usage vim""".split()
)
_PATH_KEYS = ("file_path", "notebook_path")
# The first of these that an input has says best what the call was about.
_SUBJECT_KEYS = (
    *("command", *_PATH_KEYS, "pattern", "url", "query"),
    *("skill", "subject", "description", "path"),
)
_GIT_COMMIT = r"(?:^|[\n;&|(] *)git (?:-[Cc] \S+ )*commit\b(?![^\n]{0,200}--dry-run)"
_COMMIT_MESSAGES = (
    r"[^\n]{0,200}?<<-? ?['\"]?\w+['\"]?[^\n]{0,200}\n\s{0,40}([^\n]+)",
    r"[^\n]{0,200}?(?:-\w?m|--message)[ =]?(?:\"([^\"\n]+)|'([^'\n]+))",
)
_COMMIT_REPORT = r"(?m)^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] (.+)$"
_PULL_REQUEST_URL = r"(?m)^https://[\w.-]+/([\w.-]+/[\w.-]+)/pull/([0-9]{1,9})$"


def is_housekeeping(typed: str) -> bool:
    return typed.startswith("/") and typed[1:].partition(" ")[0] in _HOUSEKEEPING


def parse_input(stored: str) -> Mapping[str, Any]:
    """The fields of `tool_calls.input`."""
    value = json.loads(stored)
    return value if isinstance(value, dict) else {"input": value}


def text(fields: Mapping[str, Any], key: str) -> str:
    value = fields.get(key)
    return value if isinstance(value, str) else ""


def _first(fields: Mapping[str, Any], keys: Iterable[str]) -> str:
    for key in keys:
        if key in fields and (value := text(fields, key)):
            return value
    return ""


def path(fields: Mapping[str, Any]) -> str:
    return _first(fields, _PATH_KEYS)


def subject(fields: Mapping[str, Any]) -> str:
    return _first(fields, _SUBJECT_KEYS)


def command(name: str, fields: Mapping[str, Any]) -> str:
    return text(fields, "command") if name in SHELL_TOOLS else ""


def edits(name: str, fields: Mapping[str, Any]) -> list[Edit]:
    """The replacements that a call makes in a file."""
    if name == "Write":
        return [Edit("", text(fields, "content"))]
    if name == "NotebookEdit":
        return [Edit("", text(fields, "new_source"))]
    steps = [fields] if name == "Edit" else fields.get("edits") if name == "MultiEdit" else None
    return [
        Edit(text(step, "old_string"), text(step, "new_string"))
        for step in (steps if isinstance(steps, list) else [])
        if isinstance(step, Mapping)
    ]


def changed_lines(changes: Iterable[Edit]) -> tuple[int, int]:
    """Lines added and removed. A line that is on both sides of an edit is neither."""
    added = removed = 0
    for edit in changes:
        old, new = edit.old.splitlines(), edit.new.splitlines()
        kept = 0
        if old and new:
            unmatched = Counter(old)
            for line in new:
                if unmatched.get(line):
                    unmatched[line] -= 1
                    kept += 1
        added += len(new) - kept
        removed += len(old) - kept
    return added, removed


def commit_subject(shell_command: str) -> str | None:
    """The subject that a `git commit` gives, or empty; None if the command does not commit."""
    if " commit" not in shell_command or not (start := re.search(_GIT_COMMIT, shell_command)):
        return None
    for pattern in _COMMIT_MESSAGES:
        if message := re.match(pattern, shell_command[start.end() :]):
            return next(filter(None, message.groups())).strip()
    return ""


def reported_commits(output: str) -> list[tuple[str, str]]:
    """The hash and subject of each commit that git says it made."""
    return re.findall(_COMMIT_REPORT, output)


def opened_pull_requests(output: str) -> list[tuple[str, str, int]]:
    """The address, repository and number of each pull request that `gh pr create` printed."""
    return [(match[0], match[1], int(match[2])) for match in re.finditer(_PULL_REQUEST_URL, output)]


def describe(name: str, given: ToolInput) -> CallView:
    about, is_everyday = subject(given), name in EVERYDAY_TOOLS
    if name in SHELL_TOOLS:
        return CallView(CallKind.COMMAND, about, is_everyday, command=text(given, "command"))
    if name in FILE_TOOLS:
        action = FileAction(FILE_TOOLS[name])
        kind = CallKind.READ if action == FileAction.READ else CallKind.EDIT
        return CallView(
            kind, about, is_everyday, action=action, path=path(given), edits=edits(name, given)
        )
    if name in AGENT_TOOLS:
        return CallView(CallKind.SUBAGENT, about, is_everyday, task=text(given, "prompt"))
    return CallView(CallKind.OTHER, about, is_everyday)
