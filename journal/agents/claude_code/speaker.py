"""Telling who wrote a record that has the `user` label. Mostly it is not the user."""

import re
from enum import Enum, auto

from journal.agents.claude_code import machine_text, paste_marks, schema
from journal.agents.common import plan_markdown
from journal.model.events import ChapterBreak, Event, Text, Title
from journal.model.kinds import Detail, MessageKind, TitleSource
from journal.text import clean

_RECAP_OPENING = "This session is being continued from a previous conversation"
_INTERRUPT = "[Request interrupted by user"
_COMMAND = ("<command-name>", "<command-message>")
_COMMAND_OUTPUT = ("<local-command-", "<bash-stdout>", "<bash-stderr>")
_OUTPUT_TAGS = re.compile(r"</?(?:local-command-[a-z]+|bash-stdout|bash-stderr)>")
# Context that the client adds to what a person typed.
_ADDED_PARTS = ("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics")
_SLASH_COMMAND = re.compile(r"/[A-Za-z][\w:-]*(?:\s|$)")
# A person may open with these words too, so a plan also needs a heading or Claude Code's footer.
_PLAN_OPENING = re.compile(r"Implement the following plan:\r?\n")
_PLAN_FOOTER = "from before exiting plan mode"


class Author(Enum):
    """Who a record says wrote it."""

    PERSON = auto()
    PROGRAM = auto()
    UNSTATED = auto()


def stated_author(origin: schema.Origin | None, prompt_source: str | None) -> Author:
    kind = origin.kind if origin else None
    if kind not in (None, "human") or prompt_source == "system":
        return Author.PROGRAM
    return Author.PERSON if kind or prompt_source == "typed" else Author.UNSTATED


def classify(
    said: Text,
    *,
    author: Author = Author.UNSTATED,
    is_recap: bool = False,
    is_meta: bool = False,
    is_sidechain: bool = False,
    plan: str | None = None,
) -> list[Event]:
    """Set the kind of `said`, and return its events. The order of the tests matters."""
    whole = said.text.strip()
    # A paste may look like anything, so only the words around it are tested.
    words, text = _words_and_text(whole)
    after: list[Event] = []
    if is_recap or words.startswith(_RECAP_OPENING):
        said.kind, said.detail, said.text = MessageKind.RECAP, Detail.COMPACTION, whole
        return [ChapterBreak(), said] if whole else [ChapterBreak()]
    if is_meta:
        said.kind, said.detail, text = MessageKind.NOTICE, Detail.CONTEXT, whole
    elif words.startswith(_INTERRUPT):
        said.kind, said.detail = MessageKind.NOTICE, Detail.INTERRUPT
    elif is_sidechain:
        said.kind = MessageKind.TASK
    elif plan is not None or (author != Author.PERSON and _is_plan(words)):
        said.kind, said.detail, text = MessageKind.NOTICE, Detail.PLAN, text or clean(plan or "")
        if heading := plan_markdown.heading(clean(plan or text)):
            after.append(Title(TitleSource.PLAN, heading))
    elif author == Author.PROGRAM:
        said.kind, said.detail = MessageKind.NOTICE, Detail.NOTIFICATION
    elif words.startswith(_COMMAND):
        name = _inside_tag(text, "command-name") or _inside_tag(text, "command-message")
        said.kind, text = (
            MessageKind.COMMAND,
            f"/{name.lstrip('/')} {_inside_tag(text, 'command-args')}".strip(),
        )
        # A compaction writes its command again, after the same record as before.
        said.can_rewind = not text.startswith("/compact")
        if name.lstrip("/") == "compact":
            after.append(ChapterBreak())
    elif words.startswith("<bash-input>"):
        said.kind, text = MessageKind.COMMAND, f"!{_inside_tag(text, 'bash-input')}"
    elif words.startswith(_COMMAND_OUTPUT):
        said.kind, text = MessageKind.COMMAND_OUTPUT, _OUTPUT_TAGS.sub("\n", text).strip()
    elif author != Author.PERSON and machine_text.is_injected(words, has_paste=words != text):
        said.kind, said.detail = MessageKind.NOTICE, Detail.NOTIFICATION
    else:
        said.kind = MessageKind.PROMPT
        said.own_words = words if words != text else None
    said.text = text
    return [said, *after] if text or said.images else after


def local_command(said: Text) -> list[Event]:
    """Classify a system record's command or its output. Untagged text there is output."""
    found = classify(said)
    if said.kind == MessageKind.PROMPT:
        said.kind = MessageKind.COMMAND_OUTPUT
    return found


def from_history(said: Text) -> Text | None:
    """Classify a line of the prompt history. Return None unless it is a prompt or a command."""
    found = _classify_untagged(said, Author.PERSON)
    return found if said.kind in (MessageKind.PROMPT, MessageKind.COMMAND) else None


def from_queue(said: Text) -> Text | None:
    """Classify what has joined the queue. Return None if it is empty."""
    if machine_text.may_be_handle(said.text.strip()):
        return _classify_untagged(said, Author.PROGRAM)
    return _classify_untagged(said, Author.UNSTATED)


def _classify_untagged(said: Text, author: Author) -> Text | None:
    """Until it is sent, a command has no tags."""
    if said not in classify(said, author=author):
        return None
    is_command = _SLASH_COMMAND.match(said.text) or re.match(r"!\s?[\w./]", said.text)
    if said.kind == MessageKind.PROMPT and is_command:
        said.kind, said.own_words = MessageKind.COMMAND, None
    return said


def _is_plan(text: str) -> bool:
    return bool(_PLAN_OPENING.match(text) and (_PLAN_FOOTER in text or plan_markdown.heading(text)))


def _inside_tag(text: str, name: str) -> str:
    inside = text.partition(f"<{name}>")[2]
    return (inside.rpartition(f"</{name}>")[0] if f"</{name}>" in inside else inside).strip()


def _words_and_text(whole: str) -> tuple[str, str]:
    """Take out what the client added. Return the rest without its pastes, and with them."""
    parts = [
        part if part.is_pasted else part._replace(text=_without_added_parts(part.text))
        for part in paste_marks.split(whole)
    ]
    words = paste_marks.join(part for part in parts if not part.is_pasted)
    return words.strip(), paste_marks.join(parts).strip()


def _without_added_parts(text: str) -> str:
    for name in _ADDED_PARTS:
        if f"<{name}>" in text:
            first, *rest = text.split(f"<{name}>")
            closing = f"</{name}>"
            # A tag that is never closed is something that the person wrote.
            text = first + "".join(
                part.partition(closing)[2] if closing in part else f"<{name}>{part}"
                for part in rest
            )
    return text
