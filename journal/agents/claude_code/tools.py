"""What Claude Code's own tools do, going by their names and inputs."""

import re

from journal.agents.common.fields import first_text, objects_at, text_at
from journal.agents.common.planning import options_by_question
from journal.model.calls import CallKind, CallView, Edit, ToolInput
from journal.model.kinds import FileAction

_FILE_TOOLS = {
    "Read": FileAction.READ,
    "NotebookRead": FileAction.READ,
    "Edit": FileAction.EDIT,
    "MultiEdit": FileAction.EDIT,
    "NotebookEdit": FileAction.EDIT,
    "Write": FileAction.WRITE,
}
_SUBAGENT_TOOLS = ("Task", "Agent")
_SHELL_TOOLS = ("Bash", "PowerShell")
_TODO_TOOLS = ("TodoWrite", "TaskCreate", "TaskUpdate", "TaskList")
_EVERYDAY_TOOLS = frozenset(
    [*_FILE_TOOLS, *_SUBAGENT_TOOLS, *_SHELL_TOOLS, "Glob", "Grep", "TodoWrite"]
)

_PATH_KEYS = ("file_path", "notebook_path")
# The first of these that an input has says best what the call was about.
_SUBJECT_KEYS = (
    *("command", *_PATH_KEYS, "pattern", "url", "query"),
    *("skill", "subject", "description", "path"),
)
_ROUTINE_RESULT = (
    r"The file .*has been updated|File created successfully|Applied \d+ edits? to "
    r"|Todos have been modified|Task #\w+ created|Updated task #|#\w+ \[\w+\] "
)


def describe(tool: str, tool_input: ToolInput) -> CallView:
    subject, is_everyday = first_text(tool_input, _SUBJECT_KEYS), tool in _EVERYDAY_TOOLS
    if tool in _SHELL_TOOLS:
        return CallView(
            CallKind.COMMAND,
            subject,
            is_everyday,
            command=text_at(tool_input, "command"),
            is_background=tool_input.get("run_in_background") is True,
        )
    if action := _FILE_TOOLS.get(tool):
        return CallView(
            CallKind.READ if action == FileAction.READ else CallKind.EDIT,
            subject,
            is_everyday,
            action=action,
            path=first_text(tool_input, _PATH_KEYS),
            edits=_edits(tool, tool_input),
        )
    if tool in _SUBAGENT_TOOLS:
        return CallView(
            CallKind.SUBAGENT,
            subject,
            is_everyday,
            task=text_at(tool_input, "prompt"),
            description=text_at(tool_input, "description"),
            agent_type=text_at(tool_input, "subagent_type"),
        )
    if tool == "ExitPlanMode":
        return CallView(CallKind.PLAN, subject, plan=text_at(tool_input, "plan"))
    if tool == "AskUserQuestion":
        options = options_by_question(tool_input)
        return CallView(CallKind.QUESTION, subject, questions=list(options), options=options)
    return CallView(CallKind.TODOS if tool in _TODO_TOOLS else CallKind.OTHER, subject, is_everyday)


def is_routine_result(output: str) -> bool:
    # An editor's or a hook's remarks may follow the confirmation, each in an element.
    return bool(re.match(_ROUTINE_RESULT, output)) and not re.search(r"\n<[a-z_-]+>", output)


def _edits(tool: str, tool_input: ToolInput) -> list[Edit]:
    if tool == "Write":
        return [Edit("", text_at(tool_input, "content"))]
    if tool == "NotebookEdit":
        return [Edit("", text_at(tool_input, "new_source"))]
    if tool == "Edit":
        return [_replacement(tool_input)]
    if tool == "MultiEdit":
        return list(map(_replacement, objects_at(tool_input, "edits")))
    return []


def _replacement(fields: ToolInput) -> Edit:
    return Edit(text_at(fields, "old_string"), text_at(fields, "new_string"))
