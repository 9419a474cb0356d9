"""Running git so that it only reads, ends in time, and starts no program that a repository names.

Callers keep to commands that leave the working tree alone, since reading that runs its filters.
"""

import os
import shutil
import subprocess

from journal.errors import GitError
from journal.text import one_line

TIME_LIMIT_SECONDS = 10
_OPTIONS = ("--no-pager", "-c", "core.fsmonitor=", "-c", "core.quotePath=false")
# Git's other variables would point it at another repository, as they do inside a hook.
_INHERITED = ("GIT_CONFIG_", "GIT_EXEC_PATH", "GIT_CEILING_DIRECTORIES")
_ENVIRONMENT = {
    "LC_ALL": "C",
    "GIT_OPTIONAL_LOCKS": "0",
    # A partial clone would fetch what it lacks, through programs that its config may name.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
}


def run(directory: str, *arguments: str, stdin: bytes = b"", may_fail: bool = False) -> bytes:
    """Return what git prints. With `may_fail`, the exit status 1 only means "none"."""
    program = shutil.which("git")
    if program is None:
        raise GitError("git is not installed, or is not on PATH.")
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_INHERITED)
    }
    try:
        done = subprocess.run(
            [program, *_OPTIONS, *arguments],
            cwd=directory,
            env=inherited | _ENVIRONMENT,
            input=stdin,
            capture_output=True,
            timeout=TIME_LIMIT_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise GitError(f"git took over {TIME_LIMIT_SECONDS} s in {directory}.") from error
    except OSError as error:
        raise GitError(f"Cannot run git in {directory}: {error.strerror}.") from error
    if done.returncode not in (0, may_fail):
        raise _error(directory, done.stderr.decode(errors="replace"))
    return done.stdout


def _error(directory: str, printed: str) -> GitError:
    if "not a git repository" in printed:
        return GitError(f"{directory} is not in a git repository.")
    if "promisor remote" in printed:
        return GitError(f"{directory} is a partial clone, and lacks files that are needed.")
    reason = printed.rpartition("fatal: ")[2].strip().partition("\n")[0]
    return GitError(f"git failed in {directory}: {one_line(reason, 200).rstrip('.')}.")
