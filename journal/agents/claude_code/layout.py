"""What each file in Claude Code's folder is, going by its path."""

import re
from collections.abc import Sequence
from typing import NamedTuple

HISTORY_FILE = "history.jsonl"
SETTINGS_FILE = "settings.json"
PROJECTS_FOLDER = "projects"
PLANS_FOLDER = "plans"
TASKS_FOLDER = "tasks"
TOOL_RESULTS_FOLDER = "tool-results"
# The folders that a session keeps under a folder named by its id.
SESSION_FOLDERS = ("subagents", TOOL_RESULTS_FOLDER, "workflows")
# Prompts in history.jsonl that name no session are grouped under ids that start with this.
UNNAMED_HISTORY_PREFIX = "history-"
# So are its lines that are not understood.
UNKNOWN_HISTORY_PREFIX = "history-unknown-"

# Longer launch directories are cut here and given a hash.
_FOLDER_NAME_LENGTH = 200


class Placement(NamedTuple):
    session_id: str
    role: str  # transcript, meta or side; history, plan or task for what lies beside `projects`
    name: str  # the path below the project's folder
    launch_dir: str


def place(parts: Sequence[str], known_from: int) -> Placement | None:
    """Say what a file is, or None if it is no part of a session.

    `parts` is its whole path. Folders before index `known_from` are the user's own, whatever they
    are called. A subagent in the old layout comes back without a parent: only its records name it.
    """
    name = parts[-1]
    for index in range(max(known_from, 2), len(parts) - 1):
        if parts[index] in SESSION_FOLDERS:
            parent, relative = parts[index - 1], "/".join(parts[index - 1 :])
            if parts[index] != TOOL_RESULTS_FOLDER and name.startswith("agent-"):
                for suffix, role in ((".jsonl", "transcript"), (".meta.json", "meta")):
                    if name.endswith(suffix):
                        session_id = subagent_id(name.removesuffix(suffix), parent)
                        return Placement(session_id, role, relative, parts[index - 2])
            return Placement(parent, "side", relative, parts[index - 2])
    if name.endswith(".jsonl") and not name.startswith(".") and name != HISTORY_FILE:
        return Placement(name.removesuffix(".jsonl"), "transcript", name, parts[-2])
    return None


def subagent_id(stem: str, parent_id: str) -> str:
    return f"{stem}@{parent_id}"


def parent_of(session_id: str) -> str | None:
    return (session_id.partition("@")[2] or None) if session_id.startswith("agent-") else None


def family_of(session_id: str) -> str:
    return parent_of(session_id) or session_id


def transcript_name(session_id: str) -> str:
    """Where below its project's folder a session's transcript is written today."""
    if parent := parent_of(session_id):
        return f"{parent}/subagents/{session_id.partition('@')[0]}.jsonl"
    return f"{session_id}.jsonl"


def kind_of(session_id: str) -> str:
    if session_id.startswith("agent-acompact-"):
        return "recap"
    return "subagent" if session_id.startswith("agent-") else "main"


def encode(directory: str) -> str:
    """The name of the project folder for a launch directory, short of any hash."""
    # Claude Code counts UTF-16 units, so a character beyond them gives two dashes.
    name = re.sub("[^A-Za-z0-9]", lambda match: "--" if match[0] > "\uffff" else "-", directory)
    return name[:_FOLDER_NAME_LENGTH]


def looks_encoded(folder: str) -> bool:
    """False for the folder of a transcript that someone has moved out of Claude Code's own."""
    return re.fullmatch("(?:-|[A-Za-z]--)[A-Za-z0-9-]*", folder) is not None


def encodes_to(directory: str, launch_dir: str) -> bool:
    # A Windows drive letter comes in either case.
    name, folder = encode(directory), launch_dir[:_FOLDER_NAME_LENGTH]
    return name[1:] == folder[1:] and name[:1].lower() == folder[:1].lower()
