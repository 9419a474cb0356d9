"""The rows that a stretch of one transcript adds, and what it changes about earlier ones.

Fields are named as the columns that they fill. A `position` is within the session.
"""

from collections.abc import Iterable
from enum import StrEnum

from msgspec import Struct

from journal.model.calls import CallKind
from journal.model.kinds import Detail, FileAction, MessageKind, Role


class Row(Struct, array_like=True, gc=False):
    """Rows travel from a worker to the writer, where arrays are quicker than maps."""


class MessageRow(Row):
    position: int
    timestamp: str | None
    role: Role
    kind: MessageKind
    detail: Detail | None
    chapter: int
    is_sidechain: bool
    active_ms: int
    anchor: str
    uuid: str | None
    parent_uuid: str | None
    cwd: str | None
    text: str
    terms: str
    is_truncated: bool


class CallRow(Row):
    position: int
    timestamp: str | None
    name: str
    summary: str
    is_sidechain: bool
    chapter: int
    active_ms: int
    tool_use_id: str
    input: str
    input_rest: str
    input_path_1: str | None
    input_path_2: str | None
    terms: str
    output: str | None = None
    is_error: bool = False
    is_declined: bool = False
    is_truncated: bool = False


class LateResult(Row):
    """The result of a call that an earlier batch stored."""

    position: int
    output: str
    is_error: bool
    is_declined: bool
    is_truncated: bool
    terms: str


class UsageRow(Row):
    message_id: str
    position: int
    timestamp: str | None
    claim: int  # a `Claim`. SQLite takes twice as long to bind an enum
    model: str
    stop_reason: str | None
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    cache_write_1h_tokens: int
    speed: str | None
    inference_geo: str | None
    web_searches: int
    extra_requests: str | None  # JSON


class RecordKeyRow(Row):
    """Says that a session holds a record, and which of its entries came from that."""

    key: int
    sequence: int
    claim: int  # a `Claim`. SQLite takes twice as long to bind an enum
    position: int
    row_count: int
    fingerprint: int


class FileRow(Row):
    position: int
    timestamp: str | None
    action: FileAction
    lines_added: int
    lines_removed: int
    path: str


class PatchFileRow(Row):
    position: int
    part: int
    action: FileAction
    lines_added: int
    lines_removed: int
    path: str


class SubagentCallRow(Row):
    position: int
    description: str | None
    agent_type: str | None
    task_key: int


class SubagentResult(Row):
    position: int
    agent_id: str
    tokens: int | None
    duration_ms: int | None


class TurnRow(Row):
    position: int
    timestamp: str | None
    duration_ms: int


class CommitRow(Row):
    position: int
    timestamp: str | None
    sha: str | None
    subject: str
    branch: str | None


class PullRequestRow(Row):
    position: int
    timestamp: str | None
    url: str
    repository: str | None
    number: int | None
    title: str | None
    branch: str | None


class BranchChangeRow(Row):
    position: int
    branch: str


class PlanningCallRow(Row):
    position: int
    kind: CallKind


class ImageRow(Row):
    position: int
    sha256: str
    media_type: str
    data: bytes


class SecretField(StrEnum):
    TEXT = "text"
    INPUT = "input"
    OUTPUT = "output"


class SecretRow(Row):
    position: int
    field: SecretField
    kind: str
    masked: str
    start: int


class Batch(Struct):
    session_id: str
    number: int
    replaces_all: bool = False  # the session's earlier rows go first
    follows: int = 0  # the entries up to this position are in the session's totals already
    messages: dict[int, MessageRow] = {}
    calls: dict[int, CallRow] = {}
    late_results: list[LateResult] = []
    dropped_messages: list[int] = []
    failed_file_calls: list[int] = []  # their rows of `files` go
    rewound: list[tuple[int, int]] = []  # first and last position
    usage: dict[str, UsageRow] = {}
    keys: list[RecordKeyRow] = []
    files: list[FileRow] = []
    patch_files: list[PatchFileRow] = []
    subagent_calls: list[SubagentCallRow] = []
    subagent_results: list[SubagentResult] = []
    turns: list[TurnRow] = []
    commits: list[CommitRow] = []
    amended_commits: list[tuple[int, str]] = []  # the position and subject of each that goes
    pull_requests: list[PullRequestRow] = []
    branch_changes: list[BranchChangeRow] = []
    planning_calls: list[PlanningCallRow] = []
    images: list[ImageRow] = []
    secrets: list[SecretRow] = []
    summaries: dict[int, str] = {}
    record_types: dict[str, int] = {}
    unknown_types: set[str] = set()
    damaged_lines: dict[int, str] = {}

    def drop_commit(self, position: int, subject: str) -> None:
        kept = [one for one in self.commits if (one.position, one.subject) != (position, subject)]
        if len(kept) == len(self.commits):
            self.amended_commits.append((position, subject))
        self.commits = kept

    def new_rows(self) -> dict[str, Iterable[Row]]:
        """Return the rows that are simply inserted, by table."""
        return {
            "messages": self.messages.values(),
            "tool_calls": self.calls.values(),
            "files": self.files,
            "patch_files": self.patch_files,
            "subagent_calls": self.subagent_calls,
            "turns": self.turns,
            "commits": self.commits,
            "pull_requests": self.pull_requests,
            "branch_changes": self.branch_changes,
            "planning_calls": self.planning_calls,
            "images": self.images,
            "secrets": self.secrets,
        }
