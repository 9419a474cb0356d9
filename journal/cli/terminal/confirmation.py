"""Asking the user before something that cannot be undone."""

import sys
from pathlib import Path

from journal.cli.terminal import output
from journal.errors import JournalError
from journal.query import sessions
from journal.store import database

_SESSIONS_SHOWN = 15


def ask(question: str) -> bool | None:
    """Ask a yes-or-no question. Return None if stdin has no answer to give."""
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline() if sys.stdin else ""
    # Only an answer typed on a terminal has ended the line.
    if not (sys.stdin and sys.stdin.isatty() and answer):
        print(file=sys.stderr)
    return answer.strip().lower() in ("y", "yes") if answer else None


def may_proceed(answer: bool | None, done: str) -> bool:
    """Return whether the answer was yes. Otherwise say that nothing was `done`, as in "erased"."""
    if answer is None:
        raise JournalError(
            f"Nobody answered, so nothing was {done}. Pass --yes to skip the question."
        )
    if not answer:
        output.note(f"Nothing was {done}.")
    return answer


def list_sessions(journal: Path, session_ids: list[str]) -> None:
    """Print the sessions that a question is about."""
    with database.reading(journal) as db:
        known = sessions.by_ids(db, session_ids)
    for session_id in session_ids[:_SESSIONS_SHOWN]:
        session = known.get(session_id)
        only_copy = " (the only copy)" if session and session.source_missing else ""
        output.note(f"  {session_id}  {session.title if session else ''}{only_copy}", style=None)
    if len(session_ids) > _SESSIONS_SHOWN:
        output.note(f"  and {len(session_ids) - _SESSIONS_SHOWN:,} more", style=None)
