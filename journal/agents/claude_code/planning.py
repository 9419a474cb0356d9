"""Claude Code's plans, questions and to-do lists, as its calls and their results tell them."""

import re
from collections.abc import Collection

from journal import paths
from journal.agents.common.fields import text_at
from journal.agents.common.planning import todo_status
from journal.model.calls import Todo, TodoChange, TodoStatus, ToolInput

_CREATED = r"Task #(\w+) created"
_LISTED = r"(?m)^#(\w+) \[(\w+)\] (.+?)(?: \[blocked by .*\])?$"
_EMPTY_LIST = "No tasks found"
_OWN_FILE = r"/\.claude[\w.-]*/(?:plans/[^/]+\.md|projects/[^/]+/.+|(?:tasks|todos)/.+\.json)$"
_PLAN_OPENING = "Implement the following plan:"
_PLAN_FOOTER = "If you need specific details from before exiting plan mode"


def todo_change(tool: str, tool_input: ToolInput, output: str) -> TodoChange | None:
    if tool == "TodoWrite" and isinstance(listed := tool_input.get("todos"), list):
        items = [
            Todo(None, text_at(item, "content"), todo_status(text_at(item, "status")))
            for item in listed
            if isinstance(item, dict)
        ]
        return TodoChange(items, is_whole_list=True)
    if tool == "TaskCreate" and (created := re.match(_CREATED, output)):
        return TodoChange([Todo(created[1], text_at(tool_input, "subject"), TodoStatus.PENDING)])
    if tool == "TaskUpdate":
        key, status = str(tool_input.get("taskId")), todo_status(text_at(tool_input, "status"))
        return TodoChange([Todo(key, text_at(tool_input, "subject"), status)])
    if tool == "TaskList":
        items = [
            Todo(key, text, todo_status(word)) for key, word, text in re.findall(_LISTED, output)
        ]
        if items or output.startswith(_EMPTY_LIST):
            return TodoChange(items, is_whole_list=True)
    return None


def plan_in(notice: str) -> str:
    return notice.removeprefix(_PLAN_OPENING).partition(_PLAN_FOOTER)[0].strip()


def is_own_file(path: str, plan_slugs: Collection[str]) -> bool:
    """Plans may be kept in any folder, so they are also told by their names."""
    path = paths.slashed(path)
    name = path.rpartition("/")[2]
    return any(name == f"{slug}.md" for slug in plan_slugs) or bool(re.search(_OWN_FILE, path))
