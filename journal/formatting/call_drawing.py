"""Drawing a tool call as what it is: a diff, a command, a plan, a question or a checklist.

The web page, the exports and the terminal each lay out the same parts in their own way.
"""

import difflib
import json
from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import NamedTuple

from journal.agents import registry
from journal.formatting import display
from journal.model.calls import (
    SUMMARY_LENGTH,
    CallKind,
    CallView,
    Edit,
    TodoChange,
    ToolInput,
    as_tool_input,
)
from journal.outcomes import plans
from journal.query.entries import ToolCall
from journal.query.sessions import Session
from journal.text import clean, one_line

# Matching lines takes quadratic time at worst. A longer edit is shown as all of its old lines
# removed, and then all of its new lines added.
_MAX_MATCHED_LINES = 1500


class Form(StrEnum):
    """The first three are also the labels of Markdown's code blocks."""

    DIFF = "diff"
    BASH = "bash"
    TEXT = "text"
    MARKDOWN = "markdown"
    QUESTION = "question"
    LIST = "list"  # each line starts with a `Bullet` and a space


class Bullet(StrEnum):
    PENDING = "☐"
    IN_PROGRESS = "▶"
    COMPLETED = "☑"
    DROPPED = "☒"
    CHANGED = "✎"  # a task whose status stays as it was
    OFFERED = "○"
    CHOSEN = "◉"


class Part(NamedTuple):
    form: Form
    text: str


class Drawing(NamedTuple):
    kind: CallKind
    subject: str  # for the call's line
    parts: list[Part]
    other_fields: str  # those of the input that neither the subject nor a part shows
    status: str  # such as "failed" or "approved", or "" if there is nothing to remark
    has_routine_output: bool  # its result says no more than the rest does

    @property
    def is_dialogue(self) -> bool:
        """Are its parts meant for the person to read, as the agent's replies are?"""
        return any(part.form in (Form.MARKDOWN, Form.QUESTION, Form.LIST) for part in self.parts)


def draw(call: ToolCall, session: Session, task_names: Mapping[int, str]) -> Drawing:
    agent, fields = registry.get(session.agent), as_tool_input(json.loads(call.input))
    view, output = agent.describe(call.name, fields), call.output or ""
    subject, shown = display.call_subject(call, session.project_path), _texts(view)
    is_routine = view.kind in (CallKind.EDIT, CallKind.TODOS) and agent.is_routine_result(output)
    if view.is_poll and view.command:
        subject, parts = f"(waiting for) {view.command}", []
    elif view.edits or view.patch or view.command or view.task:
        parts = list(_code(view))
    elif view.plan:
        subject, parts = plans.name(view.plan), [Part(Form.MARKDOWN, view.plan)]
        is_routine = view.plan.strip() in output
    elif any(view.questions):
        answers = {} if call.is_error else agent.answers(view.questions, output)
        subject, parts, is_routine = view.questions[0], list(_asked(view, answers)), bool(answers)
    elif (change := agent.todo_change(call.name, fields, output)) and change.items:
        lines = _checklist(change, task_names.get(call.position))
        subject, parts = lines[0], []
        if change.is_whole_list:
            subject, parts, fields = _progress(lines), [Part(Form.LIST, "\n".join(lines))], {}
    else:
        listed = "" if list(fields.values()) == [call.summary] else _every_field(fields)
        subject = subject if view.subject else listed or subject
        parts, fields = [Part(Form.TEXT, listed)] if listed else [], {}
    return Drawing(
        kind=view.kind,
        subject=subject if call.file else one_line(clean(subject), SUMMARY_LENGTH),
        parts=[part._replace(text=clean(part.text)) for part in parts],
        other_fields=clean("\n".join(_other_fields("", fields, shown))),
        status=display.call_failure(call) or _verdict(view, call),
        has_routine_output=is_routine and not call.is_error,
    )


def _verdict(view: CallView, call: ToolCall) -> str:
    if view.kind in (CallKind.PLAN, CallKind.QUESTION) and call.output is None:
        return "unanswered"
    return "approved" if view.kind == CallKind.PLAN else ""


def _code(view: CallView) -> Iterator[Part]:
    if view.command or view.task:
        yield Part(Form.BASH if view.command else Form.TEXT, view.command or view.task)
    for file in view.files:
        is_named = len(view.files) > 1 or view.command or not file.edits
        heading = f"@@ {file.path}\n" if is_named else ""
        yield Part(Form.DIFF, (heading + "\n@@\n".join(map(_diff, file.edits))).rstrip("\n"))


def _texts(view: CallView) -> set[str]:
    """Return the strings of the input that the drawing has."""
    pairs = [*view.edits, *(option for own in view.options.values() for option in own)]
    whole = (view.subject, view.command, view.task, view.path, view.plan, *view.questions)
    whole += tuple(view.drawn_from)
    return {*whole, *(text for pair in pairs for text in pair)}


def _every_field(fields: ToolInput) -> str:
    return "\n".join(f"{name}: {_as_text(value)}" for name, value in fields.items())


def _other_fields(name: str, value: object, shown: set[str]) -> Iterator[str]:
    """Yield `name: value` for each value at any depth that is not shown, and is not just off."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _other_fields(key, item, shown)
    elif isinstance(value, list):
        for item in value:
            yield from _other_fields(name, item, shown)
    elif value is not False and value is not None and value not in shown:
        yield f"{name}: {_as_text(value)}"


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)


def _asked(view: CallView, answers: Mapping[str, str]) -> Iterator[Part]:
    for question in view.questions:
        lines, own_words = [], f", {answers.get(question, '')}, "
        for label, description in view.options.get(question, ()):
            # Where several options may be chosen, the answer lists them with commas.
            is_chosen = bool(label) and f", {label}, " in own_words
            own_words = own_words.replace(f", {label}, ", ", ")
            text = " — ".join(filter(None, [label, description]))
            lines.append(_line(Bullet.CHOSEN if is_chosen else Bullet.OFFERED, text))
        if own_words := own_words.strip(", "):
            lines.append(_line(Bullet.CHOSEN, own_words))
        yield Part(Form.QUESTION, question)
        if lines:
            yield Part(Form.LIST, "\n".join(lines))


def _checklist(change: TodoChange, known_name: str | None) -> list[str]:
    return [
        _line(
            Bullet[status.name] if status else Bullet.CHANGED,
            text or known_name or f"Task {key}",
        )
        for key, text, status in change.items
    ]


def _progress(lines: list[str]) -> str:
    done = sum(line.startswith(Bullet.COMPLETED) for line in lines)
    current = [line for line in lines if line.startswith(Bullet.IN_PROGRESS)]
    return " ".join([f"{done} of {len(lines)} done", *current[:1]])


def _line(bullet: Bullet, text: str) -> str:
    return f"{bullet} {' '.join(text.split())}"


def _diff(edit: Edit) -> str:
    old, new = edit.old.splitlines(), edit.new.splitlines()
    if not old or not new or len(old) + len(new) > _MAX_MATCHED_LINES:
        return "\n".join(_prefixed("-", old) + _prefixed("+", new))
    lines: list[str] = []
    matcher = difflib.SequenceMatcher(None, old, new)
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if change == "equal":
            lines += _prefixed(" ", old[old_start:old_end])
        else:
            lines += _prefixed("-", old[old_start:old_end]) + _prefixed("+", new[new_start:new_end])
    return "\n".join(lines)


def _prefixed(sign: str, lines: list[str]) -> list[str]:
    return [sign + line for line in lines]
