"""The one error that reaches a user as a message rather than a traceback."""


class JournalError(Exception):
    """A failure whose message names the cause and, where there is one, the remedy."""


class NotFoundError(JournalError):
    """No session has the given id."""


class BusyError(JournalError):
    """Another process is writing to the journal."""


class ModelError(JournalError):
    """The model for search by meaning cannot be fetched or run."""


class GitError(JournalError):
    """Git cannot answer: it is missing, or there is no such repository or revision."""


class DamageError(JournalError):
    """Some of the journal's bytes are not what was stored."""


RUN_REPAIR = "Run `journal doctor --repair`, with `--from BACKUP` if you have one."
