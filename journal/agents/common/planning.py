"""Questions and to-do lists, whose inputs are much alike in all agents."""

import re
from collections.abc import Sequence

from journal.agents.common.fields import list_at, objects_at, text_at
from journal.model.calls import Option, TodoStatus, ToolInput

# What follows an answer in a question's result, which reads `"question"="answer", "question"=…`.
_AFTER_ANSWER = r'"(?: selected preview:| user notes:|\. You can now continue|(?:, |\.)?\Z)'


def options_by_question(tool_input: ToolInput) -> dict[str, list[Option]]:
    return {
        text_at(asked, "question"): [
            *(
                Option(text_at(option, "label"), text_at(option, "description"))
                for option in objects_at(asked, "options")
            ),
            *map(Option, filter(text_at, list_at(asked, "choices"))),
        ]
        for asked in objects_at(tool_input, "questions") or [tool_input]
    }


def todo_status(word: str) -> TodoStatus | None:
    if word in ("deleted", "cancelled"):
        return TodoStatus.DROPPED
    return TodoStatus(word) if word in list(TodoStatus) else None


def quoted_answers(questions: Sequence[str], output: str) -> dict[str, str]:
    """Quotes in an answer are not escaped, so it runs up to the next question."""
    found = {}
    for question in sorted(questions, key=lambda one: -output.find(f'"{one}"="')):
        before, opening, answer = output.partition(f'"{question}"="')
        if opening:
            found[question], output = re.split(_AFTER_ANSWER, answer)[0], before
    return found
