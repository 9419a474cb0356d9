"""Who is speaking in a record that wears the `user` label. Mostly it is not the user."""

import re

from journal.agents.claude_code import blocks, schema
from journal.model.events import ChapterBreak, Event, Text, Title, ToolResult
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


def is_real_user_text(text: Text) -> bool:
    """Did a person type this as a prompt? Whether it is stored and shown is another question."""
    return text.kind == "prompt"


def classify(
    said: Text,
    *,
    is_recap: bool = False,
    is_meta: bool = False,
    is_sidechain: bool = False,
    origin: schema.Origin | None = None,
    plan: str | None = None,
) -> list[Event]:
    """Give `said` its kind. The order of the tests matters."""
    whole = said.text.strip()
    text = _without_added_parts(whole)
    after: list[Event] = []
    if is_recap or text.startswith(_RECAP_OPENING):
        said.kind, said.detail, said.text = "recap", "compaction", whole
        return [ChapterBreak(), said] if whole else [ChapterBreak()]
    if is_meta:
        said.kind, said.detail, text = "notice", "context", whole
    elif text.startswith(_INTERRUPT):
        said.kind, said.detail = "notice", "interrupt"
    elif is_sidechain:
        said.kind = "task"
    elif (origin and origin.kind not in (None, "human")) or text.startswith(_INJECTED):
        said.kind, said.detail = "notice", "notification"
    elif text.startswith(_COMMAND):
        name = _tag(text, "command-name") or _tag(text, "command-message")
        said.kind, text = "command", f"/{name.lstrip('/')} {_tag(text, 'command-args')}".strip()
        if name.lstrip("/") == "compact":
            after.append(ChapterBreak())
    elif text.startswith("<bash-input>"):
        said.kind, text = "command", f"!{_tag(text, 'bash-input')}"
    elif text.startswith(_COMMAND_OUTPUT):
        said.kind, text = "command_output", _OUTPUT_TAGS.sub("\n", text).strip()
    elif plan is not None:
        said.kind, said.detail, text = "notice", "plan", text or clean(plan)
        if heading := re.search(r"^#+ +(?:Plan: *)?(\S.*)", clean(plan), re.MULTILINE):
            after.append(Title("plan", heading[1]))
    else:
        said.kind = "prompt"
    said.text = text
    return [said, *after] if text or said.images else after


def local_command(said: Text) -> list[Event]:
    """A system record's command or its output. Untagged text there is output, never a prompt."""
    found = classify(said)
    if is_real_user_text(said):
        said.kind = "command_output"
    return found


def typed(said: Text) -> Text | None:
    """What a person typed, where commands are still as typed: in the queue and in the history."""
    if not classify(said) or said.kind not in ("prompt", "command"):
        return None
    if _SLASH_COMMAND.match(said.text) or re.match(r"!\s?[\w./]", said.text):
        said.kind = "command"
    return said


def answer_in(result: ToolResult, extra: schema.ToolUseResult | None) -> Text | None:
    """A person's reply to a question, or their reason for rejecting a call."""
    text, detail = "", "question"
    if extra and extra.answers:
        text = clean(blocks.plain_text(extra.answers))
    elif result.output.startswith(_REJECTION_OPENING) or (
        result.is_error and _REJECTION_REASON in result.output[:400]
    ):
        reason = result.output.partition(_REJECTION_REASON)[2]
        text, detail = reason.partition(_REJECTION_FOOTER)[0], "rejection"
    return Text("answer", "user", text.strip(), detail, result.block) if text.strip() else None


def _tag(text: str, name: str) -> str:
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
