"""What a session's records say about the session as a whole."""

from msgspec import Struct


class Facts(Struct):
    is_history: bool = False
    has_rows: bool = False
    has_conversation: bool = False
    started_at: str | None = None
    ended_at: str | None = None
    active_ms: int = 0
    user_messages: int = 0
    assistant_text_chars: int = 0
    tool_calls: int = 0

    cwds: dict[str, int] = {}  # records in each, in order of appearance
    worktrees: dict[str, str] = {}  # each with the directory it was entered from
    relocated_to: str | None = None
    branches: list[str] = []
    last_branch: str | None = None
    plan_slugs: list[str] = []
    origins: set[str] = set()  # the other sessions that its records name
    side_files: set[str] = set()  # the names in the archive of those that its records point at
    team: str | None = None

    titles: dict[str, str] = {}  # by source: custom, ai or plan
    opening: tuple[str, str] | None = None  # kind and text of the first words that say something
    first_words: tuple[str, str] | None = None

    # What ties a subagent to the call that started it.
    parent_tool_use_id: str | None = None
    task_key: int | None = None
