"""The closed sets of names that rows and events use.

Each value is the text that is stored, so none may change. A value read from SQLite is a plain
string that equals its member: compare with `==`, not `is`.
"""

from enum import IntEnum, StrEnum


class SessionKind(StrEnum):
    MAIN = "main"
    SUBAGENT = "subagent"
    RECAP = "recap"  # a compaction that has a transcript of its own
    HISTORY = "history"  # only its prompts are known


class FileRole(StrEnum):
    """What an archived file is to its session."""

    TRANSCRIPT = "transcript"
    META = "meta"  # describes a subagent, or holds a title
    SIDE = "side"  # any other file of the session, such as a long tool output
    HISTORY = "history"  # the session's lines of the prompt history
    PLAN = "plan"
    TASK = "task"
    PASTE = "paste"  # long pasted text, which a line of the prompt history only names
    RETIRED = "retired"  # replaced, and kept only for the bytes that later generations share


class Role(StrEnum):
    USER = "user"
    ASSISTANT = "assistant"
    SYSTEM = "system"


class MessageKind(StrEnum):
    PROMPT = "prompt"
    ANSWER = "answer"  # a person's reply to a question, or reason for rejecting a call
    COMMAND = "command"  # `/name arguments`, or `!shell command`
    COMMAND_OUTPUT = "command_output"
    REPLY = "reply"
    THINKING = "thinking"
    RECAP = "recap"
    TASK = "task"  # what a subagent was asked
    NOTICE = "notice"  # anything else that a program wrote


class Detail(StrEnum):
    """Narrows a message's kind."""

    MID_TURN = "mid_turn"  # a prompt or command typed while the agent was working
    # Answers
    QUESTION = "question"
    REJECTION = "rejection"
    # Recaps
    COMPACTION = "compaction"
    AWAY = "away"
    # Notices
    CONTEXT = "context"
    INTERRUPT = "interrupt"
    NOTIFICATION = "notification"
    PLAN = "plan"
    TOOL_RESULT = "tool_result"  # one whose call is missing
    API_ERROR = "api_error"
    HOOK = "hook"
    SYSTEM_PROMPT = "system_prompt"
    CLIENT = "client"  # a reply that the client made up


class RequestKind(StrEnum):
    """What a model was paid for."""

    REPLY = "reply"
    ADVISOR = "advisor"  # another model was consulted for a reply
    COMPACTION = "compaction"  # the API summarised the conversation before a reply
    SUM = "sum"  # of many requests, which the agent does not record one by one


class Gap(StrEnum):
    """What an agent did not record of a session. It is unknown, and not zero."""

    TOKENS = "tokens"
    INPUT_TOKENS = "input_tokens"  # with those of the cache
    RESULTS = "results"  # of tool calls, and so whether they failed
    TIMES = "times"


class FileAction(StrEnum):
    READ = "read"
    EDIT = "edit"
    WRITE = "write"


class DocumentKind(StrEnum):
    PLAN = "plan"
    TASKS = "tasks"
    NOTE = "note"
    PASTE = "paste"  # one that the session's prompts lack


class TopicKind(StrEnum):
    BRANCH = "branch"
    COMMIT = "commit"  # its hash, if git printed one, and its subject
    FILE = "file"  # the path of one that was changed
    SUBTITLE = "subtitle"  # the title of a pull request, a commit or a plan in it


class TitleSource(StrEnum):
    CUSTOM = "custom"
    AI = "ai"
    SUMMARY = "summary"
    DESCRIPTION = "description"  # what a parent called its subagent's job
    PLAN = "plan"
    PROMPT = "prompt"
    COMMAND = "command"
    TASK = "task"
    DATE = "date"


class MarkKind(StrEnum):
    STAR = "star"
    TAG = "tag"
    NOTE = "note"
    FORGET = "forget"
    DISMISSED_SECRET = "dismissed_secret"  # its value is a hash of what was found


class LabelKind(StrEnum):
    """Things that a session's records name, by which the session can be looked up."""

    BRANCH = "branch"
    CWD = "cwd"
    PLAN = "plan"
    ORIGIN = "origin"  # an earlier session that it continues
    SIDE = "side"  # a side file
    PASTE = "paste"


class DirectoryKind(StrEnum):
    REPOSITORY = "repository"
    HOME = "home"
    LAUNCH = "launch"  # an encoded folder name whose directory was found
    UNKNOWN = "unknown"


class ProblemKind(StrEnum):
    UNREADABLE = "unreadable"
    MISSING_SOURCE = "missing_source"
    OTHER_AGENT = "other_agent"  # a source holds another agent's folder, which is not read
    DAMAGED_LINE = "damaged_line"
    UNKNOWN_TYPE = "unknown_type"
    UNKNOWN_SHAPE = "unknown_shape"
    FAILED_SESSION = "failed_session"
    DAMAGED_ARCHIVE = "damaged_archive"
    MENDED_ARCHIVE = "mended_archive"
    DAMAGED_DATABASE = "damaged_database"
    UNSCRUBBED = "unscrubbed"  # forgotten text is still in the journal's files
    NO_MODEL = "no_model"  # search by meaning is on, and its model cannot be run


class Claim(IntEnum):
    """A session's claim to a record that several sessions hold. The lowest owns it."""

    NAMED = 0  # the record names this session
    HELD = 1
    FORKED = 2  # the session has only a fork's copy, which names the original
