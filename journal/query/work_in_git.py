"""What git says about a session's edits, or about those of some days, ready to be shown."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from journal import secrets
from journal.query.session_details import Commit
from journal.query.sessions import Session
from journal.store.work_done import Work

if TYPE_CHECKING:
    from journal.tracing.landings import Landings


class InGit(NamedTuple):
    """All of it is empty or False where git was not asked, or could not say."""

    other_commits: list[Commit]  # hold its edits, and were made by hand or by another session
    uncommitted_files: list[str]
    is_never_committed: bool


def of(
    landings: "Landings | None",
    session: Session,
    work: Work,
    is_wanted: Callable[[str], bool] = bool,
) -> InGit:
    """`work` is all of the session's. `is_wanted` picks its edits by their times."""
    if landings is None or not session.tool_call_count:
        return InGit([], [], is_never_committed=False)
    fate = landings.of(session.id, session.project_path, work.commits)
    files = [name for name, times in fate.uncommitted.items() if any(map(is_wanted, times))]
    return InGit(
        other_commits=[
            Commit(commit.sha, secrets.mask(commit.subject))
            for commit, edit_times in fate.landings
            if any(map(is_wanted, edit_times))
        ],
        uncommitted_files=list(map(secrets.mask, files)),
        is_never_committed=fate.is_never_committed and bool(files),
    )
