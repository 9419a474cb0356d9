"""The commits and pull requests that a shell command made, going by it and by what it printed."""

import re
from typing import NamedTuple

_GIT_COMMIT = r"(?:^|[\n;&|(] *)git (?:-[Cc] \S+ )*commit\b(?![^\n]{0,200}--dry-run)"
# A message in a here-document, and one after -m.
_COMMIT_MESSAGES = (
    r"[^\n]{0,200}?<<-? ?['\"]?\w+['\"]?[^\n]{0,200}\n\s{0,40}([^\n]+)",
    r"[^\n]{0,200}?(?:-\w?m|--message)[ =]?(?:\"([^\"\n]+)|'([^'\n]+))",
)
_COMMIT_REPORT = r"(?m)^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] (.+)$"
_PULL_REQUEST_URL = r"(?m)^https://[\w.-]+/([\w.-]+/[\w.-]+)/pull/([0-9]{1,9})$"


class MadeCommit(NamedTuple):
    sha: str | None
    subject: str


class OpenedPullRequest(NamedTuple):
    url: str
    repository: str
    number: int


def commit_subject(command: str) -> str | None:
    """Return None if the command does not commit, and empty text if it does not show a subject."""
    if " commit" not in command or not (start := re.search(_GIT_COMMIT, command)):
        return None
    for pattern in _COMMIT_MESSAGES:
        if message := re.match(pattern, command[start.end() :]):
            return next(filter(None, message.groups())).strip()
    return ""


def made_commits(subject: str, output: str, is_error: bool) -> list[MadeCommit]:
    """List the commits that git reported. If it was quiet and did not fail, go by `subject`."""
    reported = list(map(MadeCommit._make, re.findall(_COMMIT_REPORT, output)))
    if not reported and subject and not is_error:
        return [MadeCommit(None, subject)]
    return reported


def opens_pull_request(command: str) -> bool:
    return "gh pr create" in command


def opened_pull_requests(output: str) -> list[OpenedPullRequest]:
    matches = re.finditer(_PULL_REQUEST_URL, output)
    return [OpenedPullRequest(match[0], match[1], int(match[2])) for match in matches]
