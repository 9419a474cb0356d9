"""The names of Claude Code's folders and files, and the session ids that are made from them."""

import os
import re
from pathlib import Path

from journal import files
from journal.model.kinds import SessionKind
from journal.model.sessions import SessionRef

AGENT_NAME = "claude-code"
CONFIG_VARIABLE = "CLAUDE_CONFIG_DIR"
DEFAULT_CONFIG_FOLDER = ".claude"

# In the config folder
HISTORY_FILE = "history.jsonl"
SETTINGS_FILE = "settings.json"
LOGIN_FILE = ".claude.json"  # or beside it, where that is `~/.claude`
PROJECTS_FOLDER = "projects"
PLANS_FOLDER = "plans"
TASKS_FOLDER = "tasks"
PASTES_FOLDER = "paste-cache"

# In a project's own `.claude` folder
PROJECT_SETTINGS = (SETTINGS_FILE, "settings.local.json")

# The desktop app keeps a folder for each Cowork task below this one, each with a config folder.
COWORK_FOLDER = "local-agent-mode-sessions"
COWORK_TASK_PREFIX = "local_"

# In a folder named by a session's id, beside its transcript
TOOL_RESULTS_FOLDER = "tool-results"
SESSION_FOLDERS = ("subagents", TOOL_RESULTS_FOLDER, "workflows")

TRANSCRIPT_SUFFIX = ".jsonl"
SUBAGENT_PREFIX = "agent-"
_RECAP_PREFIX = "agent-acompact-"

# A transcript that Claude Code has set aside is `<id>.orphaned-<ms>-<suffix>.jsonl` or
# `<id>.jsonl.superseded-<ms>`.
ORPHANED_MARK = ".orphaned-"
_SET_ASIDE_MARKS = r"(?<=[^/])\.orphaned-[\w-]+|(?<=\.jsonl)\.superseded-[\w-]+"


def config_folder() -> Path:
    return files.absolute(os.environ.get(CONFIG_VARIABLE) or f"~/{DEFAULT_CONFIG_FOLDER}")


def session_ref(session_id: str) -> SessionRef:
    """Describe a session by its id. A subagent's id is `<file stem>@<parent id>`."""
    if not session_id.startswith(SUBAGENT_PREFIX):
        return SessionRef(session_id, AGENT_NAME)
    kind = SessionKind.RECAP if session_id.startswith(_RECAP_PREFIX) else SessionKind.SUBAGENT
    return SessionRef(session_id, AGENT_NAME, kind, session_id.partition("@")[2] or None)


def original_name(name: str) -> str:
    """Return what a set-aside transcript's name, or the id made of that, was before."""
    is_set_aside = ORPHANED_MARK in name or ".superseded-" in name
    return re.sub(_SET_ASIDE_MARKS, "", name) if is_set_aside else name


def transcript_name(session: SessionRef) -> str:
    """Return where, below its project's folder, a session's transcript is written today."""
    if session.parent_id:
        return f"{session.parent_id}/subagents/{session.id.partition('@')[0]}{TRANSCRIPT_SUFFIX}"
    return f"{session.id}{TRANSCRIPT_SUFFIX}"
