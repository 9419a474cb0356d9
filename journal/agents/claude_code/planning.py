"""Claude Code's plans, questions and to-do lists, as its calls and their results tell them."""

import re
from collections.abc import Collection, Sequence

from journal import paths
from journal.agents.claude_code.tools import text_at
from journal.model.calls import Todo, TodoChange, TodoStatus, ToolInput

_CREATED = r"Task #(\w+) created"
_LISTED = r"(?m)^#(\w+) \[(\w+)\] (.+?)(?: \[blocked by .*\])?$"
_EMPTY_LIST = "No tasks found"
# What follows an answer in a question's result, which reads `"question"="answer", "question"=…`.
_AFTER_ANSWER = r'"(?: selected preview:| user notes:|\. You can now continue|(?:, |\.)?\Z)'
_OWN_FILE = r"/\.claude[\w.-]*/(?:plans/[^/]+\.md|projects/[^/]+/.+|(?:tasks|todos)/.+\.json)$"
_PLAN_OPENING = "Implement the following plan:"
_PLAN_FOOTER = "If you need specific details from before exiting plan mode"


def todo_change(tool: str, tool_input: ToolInput, output: str) -> TodoChange | None:
    if tool == "TodoWrite" and isinstance(listed := tool_input.get("todos"), list):
        items = [
            Todo(None, text_at(item, "content"), _status(text_at(item, "status")))
            for item in listed
            if isinstance(item, dict)
        ]
        return TodoChange(items, is_whole_list=True)
    if tool == "TaskCreate" and (created := re.match(_CREATED, output)):
        return TodoChange([Todo(created[1], text_at(tool_input, "subject"), TodoStatus.PENDING)])
    if tool == "TaskUpdate":
        key, status = str(tool_input.get("taskId")), _status(text_at(tool_input, "status"))
        return TodoChange([Todo(key, text_at(tool_input, "subject"), status)])
    if tool == "TaskList":
        items = [Todo(key, text, _status(word)) for key, word, text in re.findall(_LISTED, output)]
        if items or output.startswith(_EMPTY_LIST):
            return TodoChange(items, is_whole_list=True)
    return None


def _status(word: str) -> TodoStatus | None:
    if word in ("deleted", "cancelled"):
        return TodoStatus.DROPPED
    return TodoStatus(word) if word in list(TodoStatus) else None


def answers(questions: Sequence[str], output: str) -> dict[str, str]:
    """Quotes in an answer are not escaped, so it runs up to the next question."""
    found = {}
    for question in sorted(questions, key=lambda one: -output.find(f'"{one}"="')):
        before, opening, answer = output.partition(f'"{question}"="')
        if opening:
            found[question], output = re.split(_AFTER_ANSWER, answer)[0], before
    return found


def plan_in(notice: str) -> str:
    return notice.removeprefix(_PLAN_OPENING).partition(_PLAN_FOOTER)[0].strip()


def is_own_file(path: str, plan_slugs: Collection[str]) -> bool:
    """Plans may be kept in any folder, so they are also told by their names."""
    path = paths.slashed(path)
    name = path.rpartition("/")[2]
    return any(name == f"{slug}.md" for slug in plan_slugs) or bool(re.search(_OWN_FILE, path))
