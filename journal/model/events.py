"""What a transcript says, in terms that hold for every agent. An agent's reader gives these.

Their strings must have no lone surrogate, which `lenient_json` sees to. The parser takes ANSI codes
and NULs out of messages and tool output, and `text.clean` does that for any other string.
"""

from enum import StrEnum
from typing import Any

from msgspec import Struct

from journal.model.calls import CallKind
from journal.model.kinds import Detail, FileAction, MessageKind, RequestKind, Role, TitleSource


class ImageData(Struct):
    media_type: str
    data: bytes


class Text(Struct):
    """A piece of the conversation, which becomes a row of `messages`."""

    kind: MessageKind
    role: Role
    text: str
    detail: Detail | None = None
    block: int = 0  # its index in the record, which makes its anchor unique
    images: list[ImageData] = []
    # False for a command that may follow the same record twice without a rewind.
    can_rewind: bool = True
    own_words: str | None = None  # for a prompt with pasted text: what was typed around that
    # For a reply that may be written again once it has grown: what it is known by throughout.
    draft_of: str | None = None


class FileAccess(Struct):
    action: FileAction
    path: str
    lines_added: int = 0
    lines_removed: int = 0


class SubagentTask(Struct):
    """What a call asked of a subagent."""

    task: str
    description: str | None
    agent_type: str | None


class InputText(Struct):
    """A call's input as plain text: `rest`, then the value at each JSON path on a new line."""

    whole: str
    rest: str
    paths: list[str]


class ToolUse(Struct):
    """A tool call. Make one with `agents.common.tool_calls.tool_use`."""

    tool_use_id: str
    name: str
    input: str  # JSON
    input_text: InputText
    subject: str  # the command, path or pattern
    command: str = ""  # for a shell tool
    directory: str = ""  # where it runs, if the call names a place
    files: list[FileAccess] = []
    subagent: SubagentTask | None = None
    kind: CallKind = CallKind.OTHER


class SubagentReport(Struct):
    """What a call's result says about the subagent that the call started."""

    agent_id: str  # see `Agent.subagent_id`
    tokens: int | None
    duration_ms: int | None


class ToolResult(Struct):
    tool_use_id: str
    output: str
    is_error: bool
    block: int = 0
    images: list[ImageData] = []
    # The file that holds the whole output. Its name in the archive is `<family id>/<side_file>`.
    side_file: str | None = None
    subagent: SubagentReport | None = None
    is_declined: bool = False  # the error is that the person refused the call, or stopped it
    reply: Text | None = None  # the person's answer, if the call turns out to be a question
    is_background: bool = False  # the command was only started, and how it ended is not known
    continues: str | None = None  # the earlier call whose command this has more output of


class ExtraRequest(Struct):
    """Work for a reply that is billed, and is not in the reply's own counts."""

    kind: RequestKind
    model: str
    speed: str | None
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    cache_write_1h_tokens: int


class Usage(Struct):
    """The tokens of one reply. Of several for one `message_id`, the most output tokens win."""

    message_id: str  # unique across all sessions: a reply counts once in the whole journal
    model: str
    stop_reason: str | None  # `RequestKind.SUM` for a sum of many replies
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    cache_write_1h_tokens: int
    speed: str | None = None  # None is the standard one
    inference_geo: str | None = None  # None unless it was held to a region
    web_searches: int = 0
    extra_requests: list[ExtraRequest] = []


class Enqueued(Struct):
    """Something joined the queue while the agent was working."""

    text: Text | None  # None if it is empty


class QueueState(StrEnum):
    WAITING = "waiting"
    STARTED_TURN = "started_turn"
    JOINED_TURN = "joined_turn"
    ANSWERED = "answered"  # it joined a turn, and the agent has replied since
    WITHDRAWN = "withdrawn"  # the person took back all that was waiting
    UNKNOWN = "unknown"


class Dequeued(Struct):
    state: QueueState


class SessionStart(Struct):
    """The session is listed from here on, even if nothing is ever said in it."""


class ChapterBreak(Struct):
    """The conversation was compacted here."""


class Rewind(Struct):
    """The person went back. Any prompts after so many were dropped, with all that followed them."""

    kept_prompts: int


class TurnEnd(Struct):
    duration_ms: int


class Title(Struct):
    source: TitleSource  # custom, ai or plan
    text: str


class Summary(Struct):
    """A title for whichever session holds a record. It must be a JSON object on one line."""

    leaf_key: int  # the key of that record's identity
    text: str


class PullRequestLink(Struct):
    url: str
    repository: str | None
    number: int | None


class Relocation(Struct):
    """The person moved the session to another directory."""

    cwd: str


class WorktreeEntered(Struct):
    path: str
    original_cwd: str


Event = (
    Text
    | ToolUse
    | ToolResult
    | Usage
    | Enqueued
    | Dequeued
    | SessionStart
    | ChapterBreak
    | Rewind
    | TurnEnd
    | Title
    | Summary
    | PullRequestLink
    | Relocation
    | WorktreeEntered
)


class Record(Struct):
    """One item of a transcript, such as a line."""

    type: str  # the agent's own name for it
    events: list[Event]
    is_known: bool = True  # False has the type reported, once
    # A session takes each identity once. In two sessions, one identity with the same text is a
    # copy, so scope ids that are not unique. It is also a message's lasting anchor. None is for
    # bookkeeping, which may rightly repeat.
    identity: str | None = None
    uuid: str | None = None
    parent_uuid: str | None = None  # of two prompts with one parent, the first was rewound
    timestamp: str | None = None  # see `agents.common.times`
    epoch_ms: int = 0
    cwd: str | None = None
    branch: str | None = None
    # The session that wrote it. Where a fork has a copy, this one owns the record.
    session_id: str | None = None
    is_forked: bool = False  # it is a copy, though `session_id` names the fork
    is_never_copied: bool = False  # another session with its identity just says the same
    forked_from_uuid: str | None = None  # the original, where the copy has a new identity
    is_sidechain: bool = False  # a subagent wrote it
    plan_slug: str | None = None  # the name of the session's plan, for `Attachments.discover`
    pastes: tuple[str, ...] = ()  # the names in the archive of the pastes that it points at
    team: str | None = None  # the sessions of one team are linked to each other
    parent_tool_use_id: str | None = None  # the call that started this subagent
    unrecorded: str | None = None  # each `Gap` in the session so far, with spaces between them


class DamagedLine(Struct):
    line: int
    reason: str


class Bookmark(Struct):
    """Where a reader stopped. It is saved in a checkpoint, and may go to another process."""

    offset: int = 0
    line: int = 1
    # What the reader must remember, such as the last header or a running total, as plain JSON.
    state: dict[str, Any] = {}
