"""Telling who wrote a record that has the `user` label. Mostly it is not the user."""

import re

from journal.agents.claude_code import schema
from journal.agents.common.tool_calls import plain_text
from journal.model.events import ChapterBreak, Event, Text, Title, ToolResult
from journal.model.kinds import Detail, MessageKind, Role, TitleSource
from journal.text import clean

_RECAP_OPENING = "This session is being continued from a previous conversation"
_INTERRUPT = "[Request interrupted by user"
_INJECTED = ("<task-notification>", "<teammate-message", "<session-start-hook>", "<tick>", "<goal>")
_COMMAND = ("<command-name>", "<command-message>")
_COMMAND_OUTPUT = ("<local-command-", "<bash-stdout>", "<bash-stderr>")
_OUTPUT_TAGS = re.compile(r"</?(?:local-command-[a-z]+|bash-stdout|bash-stderr)>")
# Context that the client adds to what a person typed.
_ADDED_PARTS = ("system-reminder", "ide_opened_file", "ide_selection")
_SLASH_COMMAND = re.compile(r"/[A-Za-z][\w:-]*(?:\s|$)")
_REJECTION_OPENING = "The user doesn't want to"
_REJECTION_REASON = "the user said:"
_REJECTION_FOOTER = "\n\nNote: The user's next message"


def classify(
    said: Text,
    *,
    is_recap: bool = False,
    is_meta: bool = False,
    is_sidechain: bool = False,
    origin: schema.Origin | None = None,
    plan: str | None = None,
) -> list[Event]:
    """Set the kind of `said`, and return its events. The order of the tests matters."""
    whole = said.text.strip()
    text = _without_added_parts(whole)
    after: list[Event] = []
    if is_recap or text.startswith(_RECAP_OPENING):
        said.kind, said.detail, said.text = MessageKind.RECAP, Detail.COMPACTION, whole
        return [ChapterBreak(), said] if whole else [ChapterBreak()]
    if is_meta:
        said.kind, said.detail, text = MessageKind.NOTICE, Detail.CONTEXT, whole
    elif text.startswith(_INTERRUPT):
        said.kind, said.detail = MessageKind.NOTICE, Detail.INTERRUPT
    elif is_sidechain:
        said.kind = MessageKind.TASK
    elif (origin and origin.kind not in (None, "human")) or text.startswith(_INJECTED):
        said.kind, said.detail = MessageKind.NOTICE, Detail.NOTIFICATION
    elif text.startswith(_COMMAND):
        name = _inside_tag(text, "command-name") or _inside_tag(text, "command-message")
        said.kind, text = (
            MessageKind.COMMAND,
            f"/{name.lstrip('/')} {_inside_tag(text, 'command-args')}".strip(),
        )
        # A compaction writes its command again, after the same record as before.
        said.can_rewind = not text.startswith("/compact")
        if name.lstrip("/") == "compact":
            after.append(ChapterBreak())
    elif text.startswith("<bash-input>"):
        said.kind, text = MessageKind.COMMAND, f"!{_inside_tag(text, 'bash-input')}"
    elif text.startswith(_COMMAND_OUTPUT):
        said.kind, text = MessageKind.COMMAND_OUTPUT, _OUTPUT_TAGS.sub("\n", text).strip()
    elif plan is not None:
        said.kind, said.detail, text = MessageKind.NOTICE, Detail.PLAN, text or clean(plan)
        if heading := re.search(r"^#+ +(?:Plan: *)?(\S.*)", clean(plan), re.MULTILINE):
            after.append(Title(TitleSource.PLAN, heading[1]))
    else:
        said.kind = MessageKind.PROMPT
    said.text = text
    return [said, *after] if text or said.images else after


def local_command(said: Text) -> list[Event]:
    """Classify a system record's command or its output. Untagged text there is output."""
    found = classify(said)
    if said.kind == MessageKind.PROMPT:
        said.kind = MessageKind.COMMAND_OUTPUT
    return found


def as_typed(said: Text) -> Text | None:
    """Classify text from the queue or the history, where a command has no tags yet.

    Return None unless a person typed it.
    """
    if not classify(said) or said.kind not in (MessageKind.PROMPT, MessageKind.COMMAND):
        return None
    if _SLASH_COMMAND.match(said.text) or re.match(r"!\s?[\w./]", said.text):
        said.kind = MessageKind.COMMAND
    return said


def answer_in(result: ToolResult, extra: schema.ToolUseResult | None) -> Text | None:
    """Return a person's reply to a question, or their reason for rejecting a call."""
    text, detail = "", Detail.QUESTION
    if extra and extra.answers:
        text = clean(plain_text(extra.answers))
    elif result.output.startswith(_REJECTION_OPENING) or (
        result.is_error and _REJECTION_REASON in result.output[:400]
    ):
        reason = result.output.partition(_REJECTION_REASON)[2]
        text, detail = reason.partition(_REJECTION_FOOTER)[0], Detail.REJECTION
    return (
        Text(MessageKind.ANSWER, Role.USER, text.strip(), detail, result.block)
        if text.strip()
        else None
    )


def _inside_tag(text: str, name: str) -> str:
    inside = text.partition(f"<{name}>")[2]
    return (inside.rpartition(f"</{name}>")[0] if f"</{name}>" in inside else inside).strip()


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
    return text.strip()
