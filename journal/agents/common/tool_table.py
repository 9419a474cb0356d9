"""Saying what a call does, from a table of an agent's tools.

Agents name their tools as they like, but spell a tool's inputs in one of a few ways.
"""

from collections.abc import Mapping
from enum import Enum

from journal.agents.common import planning
from journal.agents.common.fields import first_text, objects_at, text_at
from journal.model.calls import CallKind, CallView, Edit, Todo, TodoChange, ToolInput
from journal.model.kinds import FileAction


class Does(Enum):
    RUN = "run"
    READ = "read"
    WRITE = "write"
    REPLACE = "replace"
    PATCH = "patch"
    DELEGATE = "delegate"
    PLAN = "plan"
    ASK = "ask"
    LIST_TODOS = "list_todos"
    LOOK_AROUND = "look_around"  # an everyday tool with nothing to draw


ToolTable = Mapping[str, Does]

_COMMAND = ("command", "cmd")
_DIRECTORY = ("workdir", "working_directory", "dir_path", "directory")
_PATH = ("path", "file_path", "filePath", "absolute_path", "target_file")
_CONTENT = ("content", "contents", "file_text")
_OLD = ("old_string", "oldString", "oldText", "old_str")
_NEW = ("new_string", "newString", "newText", "new_str")
_PATCH = ("input", "patchText", "patch")
_TODO_LISTS = ("todos", "plan")
_TODO_TEXT = ("content", "description", "step")
# The first of these that an input has says best what the call was about.
_SUBJECT = (
    *(*_COMMAND, "pattern", "glob_pattern", "url", "query", "search_term", *_PATH),
    *("dir_path", "skill", "title", "intent", "description"),
)


def describe(does: Does | None, given: ToolInput) -> CallView:
    subject = first_text(given, _SUBJECT)
    match does:
        case Does.RUN:
            return command(first_text(given, _COMMAND), given)
        case Does.READ:
            return _on_file(CallKind.READ, FileAction.READ, given, [])
        case Does.WRITE:
            whole = Edit("", first_text(given, _CONTENT))
            return _on_file(CallKind.EDIT, FileAction.WRITE, given, [whole])
        case Does.REPLACE:
            listed = objects_at(given, "edits") or [given]
            edits = [Edit(first_text(one, _OLD), first_text(one, _NEW)) for one in listed]
            return _on_file(CallKind.EDIT, FileAction.EDIT, given, edits)
        case Does.PATCH:
            return patch(first_text(given, _PATCH), given)
        case Does.DELEGATE:
            task = first_text(given, ("prompt", "message", "task", "request"))
            description = first_text(given, ("description", "task_name"))
            return CallView(
                CallKind.SUBAGENT,
                description or task,
                is_everyday=True,
                task=task,
                description=description,
                agent_type=first_text(given, ("subagent_type", "agent_type", "agent_name")),
            )
        case Does.PLAN:
            return CallView(CallKind.PLAN, subject, plan=first_text(given, ("plan", "summary")))
        case Does.ASK:
            options = planning.options_by_question(given)
            return CallView(CallKind.QUESTION, subject, questions=list(options), options=options)
        case Does.LIST_TODOS:
            return CallView(CallKind.TODOS, is_everyday=True)
    return CallView(CallKind.OTHER, subject, is_everyday=does is not None)


def command(text: str, given: ToolInput) -> CallView:
    return CallView(
        CallKind.COMMAND,
        text,
        is_everyday=True,
        command=text,
        is_background=given.get("is_background") is True,
        directory=first_text(given, _DIRECTORY),
    )


def patch(text: str, given: ToolInput) -> CallView:
    from journal.agents.common import patch_format

    files = patch_format.parse(text)
    return CallView(
        CallKind.EDIT,
        ", ".join(file.path for file in files),
        is_everyday=True,
        directory=first_text(given, _DIRECTORY),
        patch=files,
        drawn_from=[text],
    )


def todo_change(given: ToolInput) -> TodoChange | None:
    """A call gives the whole list, unless it says to `merge` some items by their ids."""
    key = next((key for key in _TODO_LISTS if isinstance(given.get(key), list)), None)
    if key is None:
        return None
    items = [
        Todo(
            text_at(item, "id") or None if "merge" in given else None,
            first_text(item, _TODO_TEXT),
            planning.todo_status(text_at(item, "status")),
        )
        for item in objects_at(given, key)
    ]
    return TodoChange(items, is_whole_list=given.get("merge") is not True)


def _on_file(kind: CallKind, action: FileAction, given: ToolInput, edits: list[Edit]) -> CallView:
    path = first_text(given, _PATH)
    return CallView(kind, path, is_everyday=True, action=action, path=path, edits=edits)
