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
_SUBJECT_CHARS = 200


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
    other_fields: str = ""  # those of the input that neither the subject nor a part shows
    is_dialogue: bool = False  # its parts are meant for the person to read
    has_routine_output: bool = False  # its result says no more than the parts do


def draw(call: ToolCall, session: Session, task_names: Mapping[int, str]) -> Drawing:
    agent, fields = registry.get(session.agent), as_tool_input(json.loads(call.input))
    view, output = agent.describe(call.name, fields), call.output or ""
    subject = display.call_subject(call, session.project_path)
    if view.edits or view.command or view.task:
        others = _field_lines(fields, [subject, *_texts(view)])
        return Drawing(view.kind, subject, [_code(view)], others)
    if view.plan:
        subject, parts = plans.name(view.plan), [Part(Form.MARKDOWN, view.plan)]
        is_told = view.plan.strip() in output
    elif any(view.questions):
        answers = {} if call.is_error else agent.answers(view.questions, output)
        subject, parts, is_told = view.questions[0], list(_asked(view, answers)), bool(answers)
    elif (change := agent.todo_change(call.name, fields, output)) and change.items:
        lines = _checklist(change, task_names.get(call.position))
        subject = _progress(lines) if change.is_whole_list else lines[0]
        parts = [Part(Form.LIST, "\n".join(lines))] if change.is_whole_list else []
        is_told = True
    else:
        listed = "" if list(fields.values()) == [call.summary] else _field_lines(fields, [])
        return Drawing(view.kind, subject, [Part(Form.TEXT, listed)] if listed else [])
    return Drawing(
        kind=view.kind,
        subject=one_line(clean(subject), _SUBJECT_CHARS),
        parts=[part._replace(text=clean(part.text)) for part in parts],
        other_fields=_field_lines(fields, [subject, view.plan]),
        is_dialogue=True,
        has_routine_output=is_told and not call.is_error,
    )


def _code(view: CallView) -> Part:
    if view.edits:
        return Part(Form.DIFF, clean("\n@@\n".join(map(_diff, view.edits))))
    return Part(Form.BASH if view.command else Form.TEXT, clean(view.command or view.task))


def _texts(view: CallView) -> list[str]:
    return [view.command, view.task, view.path, *(side for edit in view.edits for side in edit)]


def _field_lines(fields: ToolInput, shown: list[str]) -> str:
    """Write each field as `name: value`, but for those that are on show already."""
    lines = []
    for name, value in fields.items():
        # Edits, questions and to-dos come in lists.
        if isinstance(value, list) and shown:
            continue
        if not (isinstance(value, str) and any(text.endswith(value) for text in shown)):
            text = value if type(value) is str else json.dumps(value, indent=2, ensure_ascii=False)
            lines.append(f"{name}: {text}")
    return clean("\n".join(lines))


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
