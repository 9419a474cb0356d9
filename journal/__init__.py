"""A searchable, lasting journal of Claude Code sessions.

The names in `__all__` are the public Python API: see docs/python.md. All else is private.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from journal.api import (
        Blame,
        Blames,
        Evidence,
        Failure,
        Fix,
        FixStep,
        Hit,
        Journal,
        JournalError,
        Message,
        NotFoundError,
        Result,
        Results,
        Session,
        ToolCall,
        Touch,
        open,
    )

__all__ = [
    "Blame",
    "Blames",
    "Evidence",
    "Failure",
    "Fix",
    "FixStep",
    "Hit",
    "Journal",
    "JournalError",
    "Message",
    "NotFoundError",
    "Result",
    "Results",
    "Session",
    "ToolCall",
    "Touch",
    "open",
]


def __getattr__(name: str) -> object:
    # Every command imports this package, and few of them need the API.
    if name not in __all__:
        raise AttributeError(f"module 'journal' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module("journal.api"), name)
