"""What a session's records say about the session as a whole."""

from msgspec import Struct

from journal.model.kinds import TitleSource


class Facts(Struct):
    """Keep the fields' names. They are stored, and read back for a session that has lost bytes."""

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
    pastes: set[str] = set()  # the same for its lines of the prompt history
    team: str | None = None
    unrecorded: str | None = None

    titles: dict[TitleSource, str] = {}  # custom, ai or plan
    opening: tuple[TitleSource, str] | None = None  # the first informative words that were typed
    first_words: tuple[TitleSource, str] | None = None

    # What ties a subagent to the call that started it.
    parent_tool_use_id: str | None = None
    task_key: int | None = None
