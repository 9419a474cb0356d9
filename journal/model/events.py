"""What a transcript says, in terms that do not depend on how it was written down."""

from msgspec import Struct


class Image(Struct):
    media_type: str
    data: bytes


class Text(Struct):
    """A piece of the conversation. `kind` is one of the values of `messages.kind`."""

    kind: str
    role: str
    text: str
    detail: str | None = None
    block: int = 0
    images: list[Image] = []


class FileAccess(Struct):
    action: str  # read, edit or write
    path: str
    lines_added: int = 0
    lines_removed: int = 0


class Delegation(Struct):
    """What a call asked of a subagent."""

    task: str
    description: str | None
    agent_type: str | None


class InputText(Struct):
    """A call's input as plain text: `rest`, then the value at each path on a new line."""

    whole: str
    rest: str
    paths: list[str]


class ToolCall(Struct):
    tool_use_id: str
    name: str
    input: str  # JSON
    input_text: InputText
    subject: str  # the command, path or pattern
    touch: FileAccess | None = None
    delegation: Delegation | None = None
    commit_subject: str | None = None  # empty for a commit whose message the command does not show
    opens_pull_request: bool = False


class SubagentReport(Struct):
    agent_id: str
    tokens: int | None
    duration_ms: int | None


class ToolResult(Struct):
    tool_use_id: str
    output: str
    is_error: bool
    block: int = 0
    images: list[Image] = []
    side_file: str | None = None  # the base name of the file that holds the whole output
    agent: SubagentReport | None = None


class Usage(Struct):
    message_id: str
    model: str
    stop_reason: str | None
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    cache_write_1h_tokens: int


class Enqueued(Struct):
    """Something joined the queue mid-turn. `typed` is None unless a person typed it."""

    typed: Text | None


class Dequeued(Struct):
    operation: str  # dequeue: became a new turn; remove: joined the running one; popAll: taken back


class ChapterBreak(Struct):
    pass


class TurnEnd(Struct):
    duration_ms: int


class Title(Struct):
    source: str  # custom, ai or plan
    text: str


class Summary(Struct):
    leaf_key: int
    text: str


class PullRequest(Struct):
    url: str
    repository: str | None
    number: int | None


class Relocation(Struct):
    cwd: str


class Worktree(Struct):
    path: str
    original_cwd: str


Event = (
    Text
    | ToolCall
    | ToolResult
    | Usage
    | Enqueued
    | Dequeued
    | ChapterBreak
    | TurnEnd
    | Title
    | Summary
    | PullRequest
    | Relocation
    | Worktree
)


class Record(Struct):
    type: str
    events: list[Event]
    is_known: bool = True
    # The uuid, else a hash of the content. None for bookkeeping, which may rightly repeat.
    identity: str | None = None
    uuid: str | None = None
    parent_uuid: str | None = None
    timestamp: str | None = None
    epoch_ms: int = 0
    cwd: str | None = None
    branch: str | None = None
    session_id: str | None = None
    is_sidechain: bool = False
    is_forked: bool = False
    forked_from_uuid: str | None = None
    plan_slug: str | None = None
    team: str | None = None
    parent_tool_use_id: str | None = None


class DamagedLine(Struct):
    line: int
    reason: str
