"""What a tool call does, in terms that hold for every agent."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from types import MappingProxyType
from typing import Any, NamedTuple

from journal.model.kinds import FileAction

# The most characters in `tool_calls.summary`.
SUMMARY_LENGTH = 200

ToolInput = Mapping[str, Any]


class CallKind(StrEnum):
    COMMAND = "command"
    EDIT = "edit"
    READ = "read"
    PLAN = "plan"
    QUESTION = "question"
    TODOS = "todos"
    SUBAGENT = "subagent"
    OTHER = "other"


class Edit(NamedTuple):
    old: str
    new: str


class FileEdits(NamedTuple):
    """What a call does to one file."""

    action: FileAction
    path: str
    edits: Sequence[Edit] = ()


class TodoStatus(StrEnum):
    PENDING = "pending"
    IN_PROGRESS = "in_progress"
    COMPLETED = "completed"
    DROPPED = "dropped"


class Todo(NamedTuple):
    key: str | None  # its id in a list that subagents share. None in a session's private list
    text: str  # in a change, empty if it stays as it was
    status: TodoStatus | None  # in a change, None if it stays as it was


class TodoChange(NamedTuple):
    items: Sequence[Todo]
    is_whole_list: bool = False


class Option(NamedTuple):
    """An answer that a question offers."""

    label: str
    description: str = ""


class CallView(NamedTuple):
    """Pages, diffs, blame and digests work from this, and never from a tool's name or keys."""

    kind: CallKind
    subject: str = ""  # the command, path or pattern that says best what the call is about
    # The tool is in nearly every session, so its name and keys are left out of the search index.
    is_everyday: bool = False
    # For COMMAND
    command: str = ""
    is_background: bool = False  # its result says only that it was started
    may_outlast_result: bool = False  # only `Agent.has_succeeded` can tell how it ended
    is_poll: bool = False  # it only asks after a command that an earlier call started
    directory: str = ""  # where it runs, if the call names a place
    # For EDIT and READ
    action: FileAction | None = None
    path: str = ""
    edits: Sequence[Edit] = ()
    patch: Sequence[FileEdits] = ()  # instead of those three, where there may be several files
    drawn_from: Sequence[str] = ()  # the input's values that `patch` was read from
    # For SUBAGENT
    task: str = ""
    description: str = ""
    agent_type: str = ""
    # For PLAN, as Markdown
    plan: str = ""
    # For QUESTION
    questions: Sequence[str] = ()
    options: Mapping[str, Sequence[Option]] = MappingProxyType({})  # by question

    @property
    def files(self) -> Sequence[FileEdits]:
        return [FileEdits(self.action, self.path, self.edits)] if self.action else self.patch


def as_tool_input(value: object) -> ToolInput:
    """Return a call's decoded input as an object, wrapping any other JSON value in one."""
    return value if isinstance(value, dict) else {"input": value}
